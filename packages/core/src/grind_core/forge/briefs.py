"""The morning brief and the evening review, computed with no model."""

from collections.abc import Sequence
from datetime import datetime

from grind_core.actions.agenda import events_on, hours_of
from grind_core.actions.insights import findings
from grind_core.actions.looking_back import review
from grind_core.actions.today import Item, Today, today
from grind_core.actions.turn import Look
from grind_core.game.days import DAY, day_name
from grind_core.text import counted, shorten
from grind_core.vault import inbox, quests

MOST_NAMED = 6


def morning_brief(seen: Look) -> str:
    plan, events = today(seen), events_on(seen, seen.today)
    advice = [one.text for one in findings(seen) if one.advice and one.kind != "at risk"]
    waiting = len(inbox.open_questions(seen.db))
    lines = [
        f"Morning brief, {day_name(seen.today, seen.today)}",
        _listed("Calendar", [f"{hours_of(event, seen.today)} {event.title}" for event in events]),
        _section("Overdue", plan, "overdue"),
        _section("Today", plan, "today") or "Nothing is due today.",
        _section("This week", plan, "week"),
        streaks_at_risk(plan),
        f"{counted(waiting, 'question')} in the inbox." if waiting else "",
        *advice[:1],
    ]
    return "\n".join(filter(None, lines))


def evening_review(seen: Look) -> str:
    day, plan, tomorrow = review(seen), today(seen), seen.today + DAY
    ahead = [f"{hours_of(event, tomorrow)} {event.title}" for event in events_on(seen, tomorrow)]
    ahead += [quest.title for quest in quests.due_between(seen.db, tomorrow, tomorrow)]
    heading = f"{sum(deed.times for deed in day.done)} done, +{day.xp:,} XP"
    lines = [
        f"Evening review, {day_name(seen.today, seen.today)}",
        _listed(heading, [deed.title for deed in day.done]) or "Nothing was marked done today.",
        _section("Still open", plan, "today"),
        streaks_at_risk(plan),
        _listed("Tomorrow", ahead),
    ]
    return "\n".join(filter(None, lines))


def streaks_at_risk(plan: Today) -> str:
    named = [
        f"{shorten(item.title, 40)} ({counted(item.streak, item.streak_unit)}"
        f"{', shielded' * bool(item.shields)})"
        for item in plan.items
        if item.at_risk
    ]
    return _listed("Streaks at risk today", named)


def _section(heading: str, plan: Today, section: str) -> str:
    items = [_named(item) for item in plan.items if item.section == section]
    return _listed(heading, items, plan.more.get(section, 0))


def _named(item: Item) -> str:
    timed = isinstance(item.due, datetime) and item.section == "today"
    return f"{item.due:%H:%M} {item.title}" if timed else item.title


def _listed(heading: str, names: Sequence[str], unlisted: int = 0) -> str:
    more = len(names[MOST_NAMED:]) + unlisted
    shown = "; ".join(shorten(name, 70) for name in names[:MOST_NAMED])
    return f"{heading}: {shown}" + f"; {more:,} more" * bool(more) if names else ""
