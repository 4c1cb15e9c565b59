"""What today asks of the player, most pressing first."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple

from grind_core.actions.finding import blockers, title_of
from grind_core.actions.player import Status, status
from grind_core.actions.turn import Look
from grind_core.actions.views import due_of, occurrence_due
from grind_core.game import facts
from grind_core.game.days import DAY, WEEK
from grind_core.game.outlook import PAUSED, Outlook
from grind_core.game.quests import GOAL_TYPES, Quest
from grind_core.vault import entries, outlooks, quests
from grind_core.vault.pauses import Pauses

WAITS_FOR = "waits for "
SECTIONS = ("overdue", "today", "week", "anytime", "soon")
SHOWN = {"overdue": 10, "today": 30, "anytime": 5, "soon": 5}  # of quests that do not repeat


class Item(NamedTuple):
    id: str
    title: str
    type: str
    section: str
    due: date | datetime | None = None
    at_risk: bool = False  # leave it today, and a streak breaks or spends a shield
    streak: int = 0
    streak_unit: str = ""
    shields: int = 0
    progress: str = ""
    goal: str = ""  # the title of the goal it is a step of


class Today(NamedTuple):
    status: Status
    items: list[Item]
    more: dict[str, int]  # how many each section leaves out
    done: list[str]  # titles
    paused: int  # habits

    def size_of(self, section: str) -> int:
        return sum(item.section == section for item in self.items) + self.more.get(section, 0)


def today(seen: Look, shown: dict[str, int] = SHOWN) -> Today:
    habits = outlooks.of_open_habits(seen.db, seen.today, seen.calendar.week_start)
    items = [_habit_item(seen, one) for one in habits.values() if one.section in SECTIONS]
    pauses, more = Pauses(seen.db, seen.today), {}
    for section, total, found in _one_offs(seen, pauses):
        unpaused = islice((quest for quest in found if not pauses.holding(quest)), total)
        pool = list(islice(_items(seen, unpaused, section), shown[section] + 1))
        items += pool[: shown[section]]
        if len(pool) > shown[section]:
            more[section] = total - shown[section]
    items.sort(key=lambda item: _rank(seen, item))
    paused = sum(one.section == PAUSED for one in habits.values())
    return Today(status(seen), items, more, _done(seen, habits), paused)


def _habit_item(seen: Look, habit: Outlook) -> Item:
    return Item(
        *(habit.short, habit.title, habit.type, habit.section),
        due=habit.due and occurrence_due(seen, habit.due, habit.at),
        at_risk=habit.at_risk,
        streak=habit.streak,
        streak_unit=habit.streak_unit,
        shields=habit.shields,
        progress=habit.progress,
    )


def _one_offs(seen: Look, pauses: Pauses) -> Iterator[tuple[str, int, Iterator[Quest]]]:
    """Each section, how many of its quests are not paused, and all of them."""
    db, day = seen.db, seen.today
    spans = {"overdue": (date.min, day - DAY), "today": (day, day), "soon": (day + DAY, day + WEEK)}
    for section, span in spans.items():
        found = quests.due_between(db, *span, latest_first=section == "overdue")
        yield section, pauses.count_due_between(*span), found
    yield "anytime", pauses.count_undated(), quests.undated(db)


def _items(seen: Look, found: Iterator[Quest], section: str) -> Iterator[Item]:
    for quest in found:
        done, total = quests.count_steps(seen.db, quest.id) if quest.type in GOAL_TYPES else (0, 0)
        waits = blockers(seen, quest)
        if section == "anytime" and (waits or done < total):
            continue  # a goal shows through the steps that can be taken
        goal = quests.get(seen.db, quest.parent) if quest.parent else None
        progress = WAITS_FOR + waits[0].title if waits else f"{done}/{total} steps" * bool(total)
        yield Item(
            *(quest.short, quest.title, quest.type, section, due_of(seen, quest)),
            progress=progress,
            goal=goal.title if goal else "",
        )


def _rank(seen: Look, item: Item) -> tuple[int, date, float, bool, int]:
    """By section, then by day and hour, then the streak with most to lose."""
    due = item.due or seen.today
    day, hour = (
        (seen.calendar.day_of(due), due.timestamp())
        if isinstance(due, datetime)
        else (due, float("inf"))
    )
    return SECTIONS.index(item.section), day, hour, not item.at_risk, -item.streak


def _done(seen: Look, habits: dict[str, Outlook]) -> list[str]:
    done = entries.facts_between(seen.db, seen.today, seen.today, (facts.COMPLETED, facts.LOGGED))
    return [habits[f.subject].title if f.subject in habits else title_of(seen, f) for f in done]
