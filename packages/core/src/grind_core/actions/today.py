"""What today asks of the player, most pressing first."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple

from grind_core.actions.finding import blockers, title_of
from grind_core.actions.player import Status, status
from grind_core.actions.turn import Look
from grind_core.actions.views import due_of, occurrence_due, pause_on, week_in_words
from grind_core.game import facts
from grind_core.game.days import DAY, WEEK
from grind_core.game.habits import Habit
from grind_core.game.quests import GOAL_TYPES, Quest
from grind_core.game.rests import span_holding
from grind_core.game.streaks import NEUTRAL, OPEN
from grind_core.vault import entries, quests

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
    items, titles, paused = [], {}, 0
    for quest in quests.open_habits(seen.db):
        titles[quest.id] = quest.title
        habit = seen.habit(quest)
        if span_holding(habit.pauses, seen.today):
            paused += 1
        elif item := _habit_item(seen, habit):
            items.append(item)
    more = {}
    for section, total, found in _one_offs(seen):
        pool = list(islice(found, shown[section] + 1))
        items += pool[: shown[section]]
        if len(pool) > shown[section]:
            more[section] = total - shown[section]
    items.sort(key=lambda item: _rank(seen, item))
    return Today(status(seen), items, more, _done(seen, titles), paused)


def _habit_item(seen: Look, habit: Habit) -> Item | None:
    quest, day = habit.quest, seen.today
    streak, period, outcome, done, need, _ = standing = habit.standing(day)
    # A weekly quest made late in its week asks for nothing yet, and is still on offer.
    on_offer = outcome == NEUTRAL and not span_holding(habit.rests, day) and quest.type == "weekly"
    if not period or not (outcome == OPEN or on_offer) or day in habit.done:
        return None
    target, due = quest.target, occurrence_due(seen, period.schedule, period.due)
    progress = [target.shown(habit.amount_on(day))] if target else []
    if period.schedule.kind == "weekly":
        spare = habit.days_left(period, day) - (need - done)
        section, last_chance = "today" if spare == 0 else "week", spare == 0
        progress.append(week_in_words(standing) + ", out of reach" * (spare < 0))
        due = occurrence_due(seen, period.schedule, day)
    elif period.due <= day + WEEK:
        section = "overdue" if period.due < day else "today" if period.due == day else "soon"
        last_chance = period.end == day
    else:
        return None
    if streak.missed == day.toordinal() - 1 and streak.best:
        when = "yesterday" if period.schedule.kind == "daily" else "last time"
        progress.append(f"a shield covered {when}" if streak.length else f"missed {when}")
    return Item(
        *(quest.short, quest.title, quest.type, section, due),
        at_risk=last_chance and streak.length > 0,
        streak=streak.length,
        streak_unit=streak.unit,
        shields=streak.shields,
        progress=", ".join(progress),
    )


def _one_offs(seen: Look) -> Iterator[tuple[str, int, Iterator[Item]]]:
    db, day = seen.db, seen.today
    spans = {"overdue": (date.min, day - DAY), "today": (day, day), "soon": (day + DAY, day + WEEK)}
    for section, span in spans.items():
        found = quests.due_between(db, *span, latest_first=section == "overdue")
        yield section, quests.count_due_between(db, *span), _items(seen, found, section)
    yield "anytime", quests.count_undated(db), _items(seen, quests.undated(db), "anytime")


def _items(seen: Look, found: Iterator[Quest], section: str) -> Iterator[Item]:
    for quest in found:
        done, total = quests.count_steps(seen.db, quest.id) if quest.type in GOAL_TYPES else (0, 0)
        if pause_on(seen, quest, seen.today):
            continue
        waits = blockers(seen, quest)
        if section == "anytime" and (waits or done < total):
            continue  # a goal shows through the steps that can be taken
        goal = quests.get(seen.db, quest.parent) if quest.parent else None
        progress = f"waits for {waits[0].title}" if waits else f"{done}/{total} steps" * bool(total)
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


def _done(seen: Look, known: dict[str, str]) -> list[str]:
    done = entries.facts_between(seen.db, seen.today, seen.today, (facts.COMPLETED, facts.LOGGED))
    return [known.get(fact.subject) or title_of(seen, fact) for fact in done]
