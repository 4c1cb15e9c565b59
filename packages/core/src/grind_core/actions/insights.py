"""Findings and suggestions, worked out by code from the last twelve weeks."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from grind_core.actions.today import WAITS_FOR, Today, today
from grind_core.actions.turn import Look
from grind_core.game import insights
from grind_core.game.days import DAY, WEEK
from grind_core.game.habits import Habit
from grind_core.game.insights import Finding
from grind_core.game.totals import DAY_DONE, DAY_HOUR_DONE, DAY_SKILL_DONE, DAY_SKILL_SECONDS
from grind_core.text import counted
from grind_core.vault import entries, quests

MOST_OF_A_KIND = 3


def findings(seen: Look, habits: list[Habit] | None = None) -> list[Finding]:
    """What stands out, the most urgent first. Pass `open_habits` if they are at hand."""
    return _findings(seen, today(seen), habits or open_habits(seen))


def open_habits(seen: Look, since: date = date.max) -> list[Habit]:
    """Each with its record of the last week, or from `since` if that is earlier."""
    first = min(since, seen.today - WEEK)
    return [seen.habit(quest, first) for quest in quests.open_habits(seen.db)]


def suggestions(seen: Look) -> list[Finding]:
    """Up to three things worth doing next. Nothing is created."""
    plan = today(seen)
    found = [finding for finding in _findings(seen, plan, open_habits(seen)) if finding.advice]
    named = {finding.quest for finding in found}
    for item in plan.items:
        is_blocked = item.progress.startswith(WAITS_FOR)
        if item.id not in named and item.section != "soon" and not is_blocked:
            state = {"overdue": "overdue", "today": "due today"}.get(item.section, "open")
            found.append(Finding("next", f"{item.title} is {state}.", {}, "Do it next.", item.id))
    advice = "Start with one small habit."
    return found[:3] or [
        Finding("next", "Nothing is due.", {}, advice, new_quest="Walk daily !easy")
    ]


def _findings(seen: Look, plan: Today, habits: list[Habit]) -> list[Finding]:
    db, day = seen.db, seen.today
    window = day - DAY * insights.WINDOW_DAYS, day
    done = entries.by_day(db, DAY_DONE, *window)
    hours, practice, spent = (
        entries.tallies(db, kind, *window)
        for kind in (DAY_HOUR_DONE, DAY_SKILL_DONE, DAY_SKILL_SECONDS)
    )
    due = plan.size_of("overdue") + plan.size_of("today")
    titles = {habit.quest.title.casefold() for habit in habits}
    trends = sorted(_trends(seen, habits), key=lambda f: f.counts["now"] - f.counts["a week ago"])
    rhythm = [*insights.by_weekday(done, day), *insights.by_hour(hours)]
    groups = (
        _at_risk(plan),
        insights.overload(done, due, day),
        (trend for trend in trends if trend.kind == "fading"),
        insights.neglected_skills(practice, day),
        insights.repeated_logs(entries.logs_between(db, *window), titles),
        (trend for trend in reversed(trends) if trend.kind == "growing"),
        rhythm or [insights.TOO_LITTLE],
        insights.time_by_skill(spent),
    )
    return [finding for group in groups for finding in islice(group, MOST_OF_A_KIND)]


def _at_risk(plan: Today) -> Iterator[Finding]:
    for item in sorted(
        (item for item in plan.items if item.at_risk), key=lambda item: -item.streak
    ):
        cost = "costs a shield" if item.shields else "ends"
        length = counted(item.streak, item.streak_unit)
        text = f"{item.title}: a streak of {length} {cost} unless it is done today."
        counts = {"streak": item.streak, "shields": item.shields}
        yield Finding("at risk", text, counts, "Do it today.", item.id)


def _trends(seen: Look, habits: list[Habit]) -> Iterator[Finding]:
    for habit in habits:
        quest = habit.quest
        before, now = (
            habit.standing(day).streak.strength for day in (seen.today - WEEK, seen.today)
        )
        yield from insights.strength_trend(
            quest.short, quest.title, round(100 * before), round(100 * now)
        )
