"""The few numbers that a shell prompt shows.

It runs before every prompt, so it imports the rules of habits only on a day's first look.
"""

from datetime import date
from typing import TypedDict

from grind_core.config import read_calendar_settings
from grind_core.game.days import DAY, Calendar
from grind_core.game.totals import PLAYER
from grind_core.game.xp import level_of
from grind_core.vault import Vault, entries, quests
from grind_core.vault.pauses import Pauses


class Glance(TypedDict):
    level: int
    due: int
    overdue: int
    timer: str | None  # the title of the quest being timed
    seconds: int


def at_a_glance(db: Vault) -> Glance:
    calendar, now = Calendar(*read_calendar_settings()), db.now()
    today = calendar.day_of(now)
    with db.read():
        habits, pauses = _habit_sections(db, today, calendar.week_start), Pauses(db, today)
        timer = entries.running_timer(db)
        return Glance(
            level=level_of(entries.total(db, PLAYER, "xp")).number,
            due=habits.count("today") + pauses.count_due_between(today, today),
            overdue=habits.count("overdue") + pauses.count_due_between(date.min, today - DAY),
            timer=quests.title_of(db, timer.subject) if timer else None,
            seconds=timer.seconds_before(now) if timer else 0,
        )


def _habit_sections(db: Vault, today: date, week_start: int) -> list[str]:
    if (kept := quests.habit_sections(db, today, week_start)) is not None:
        return kept
    from grind_core.vault.outlooks import of_open_habits

    return [outlook.section for outlook in of_open_habits(db, today, week_start).values()]
