"""The few numbers that a shell prompt shows.

Working out what is due means importing the rules, so the answer is kept until the ledger, the day
or the calendar changes.
"""

from typing import Any, TypedDict

from grind_core.config import read_calendar_settings
from grind_core.game.days import Calendar
from grind_core.vault import Vault


class Glance(TypedDict):
    level: int
    due: int
    overdue: int
    timer: str | None  # the title of the quest being timed
    seconds: int


def at_a_glance(db: Vault) -> Glance:
    calendar, now = Calendar(*read_calendar_settings()), db.now()
    newest = db.sql.execute("SELECT rowid, id FROM facts ORDER BY rowid DESC LIMIT 1").fetchone()
    key = f"{tuple(newest or ())} {calendar.day_of(now)} {calendar.week_start}"
    kept = db.local("glance", {})
    if kept.get("key") != key:
        kept = _work_out(db, calendar) | {"key": key}
        db.set_local("glance", kept)
    seconds = max(int(now.timestamp() - kept["started"]), 0) if kept["started"] else 0
    return Glance(
        level=kept["level"],
        due=kept["due"],
        overdue=kept["overdue"],
        timer=kept["timer"],
        seconds=seconds,
    )


def _work_out(db: Vault, calendar: Calendar) -> dict[str, Any]:
    from grind_core.actions.today import today
    from grind_core.actions.turn import look

    with look(db, calendar) as seen:
        plan = today(seen)
    timer = plan.status.timer
    return {
        "level": plan.status.level,
        "due": plan.size_of("today"),
        "overdue": plan.size_of("overdue"),
        "timer": timer and timer.title,
        "started": timer and timer.started.timestamp(),
    }
