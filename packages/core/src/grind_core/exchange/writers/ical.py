"""Each quest as a to-do. A habit's past is one completed occurrence for each time it was done."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time

from icalendar import Todo, vRecur

from grind_core.actions.turn import Look
from grind_core.exchange.writers.listing import listed
from grind_core.game import facts
from grind_core.game.quests import Quest
from grind_core.game.schedules import Schedule, describe, occurrences, rule_parts
from grind_core.text import printable
from grind_core.vault import entries

_STATUSES = {"open": "NEEDS-ACTION", "completed": "COMPLETED", "abandoned": "CANCELLED"}


def write(seen: Look) -> Iterator[str]:
    yield "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Grind//Export//EN\r\n"
    for quest in listed(seen):
        todo = _described(seen, quest)
        if quest.due:
            todo.add("due", quest.due_at.astimezone(UTC) if quest.due_at else quest.due)
        past = _repeating(seen, quest, quest.schedule, todo) if quest.schedule else []
        yield from (one.to_ical().decode() for one in (todo, *past))
    yield "END:VCALENDAR\r\n"


def _named(seen: Look, quest: Quest, status: str, finished: date | None) -> Todo:
    todo = Todo()
    todo.add("uid", f"{quest.id}@grind")
    todo.add("dtstamp", seen.now.astimezone(UTC))
    todo.add("summary", printable(quest.title))
    todo.add("status", _STATUSES[status])
    if finished:
        todo.add("completed", _midday(seen, finished))
    return todo


def _described(seen: Look, quest: Quest) -> Todo:
    todo = _named(seen, quest, quest.status, quest.finished)
    properties = {
        "created": _midday(seen, quest.made),
        "description": printable(quest.note),
        "categories": list(quest.skills),
        "related-to": quest.parent and f"{quest.parent}@grind",
        "x-grind-difficulty": quest.difficulty,
        "x-grind-target": quest.target and quest.target.shown(),
        "x-grind-repeat": quest.schedule and describe(quest.schedule),
    }
    for name, value in properties.items():
        if value:
            todo.add(name, value)
    for other in quest.after:
        todo.add("related-to", f"{other}@grind", parameters={"RELTYPE": "DEPENDS-ON"})
    return todo


def _repeating(seen: Look, quest: Quest, schedule: Schedule, todo: Todo) -> list[Todo]:
    def at(day: date) -> date:
        """With no zone, so that it keeps its time on any clock, as it does here."""
        return day if schedule.at is None else datetime.combine(day, schedule.at)

    first = schedule.start
    if schedule.kind == "rule":
        first = next(occurrences(schedule, first), first)
    todo.add("dtstart", at(first))
    if rule := _rule(schedule):
        recurrence = vRecur.from_ical(rule)
        if schedule.until:
            recurrence["UNTIL"] = [at(schedule.until)]
        todo.add("rrule", recurrence)
    past = []
    for entry in entries.of_subject(seen.db, quest.id) if rule else ():
        if entry.kind == facts.SKIPPED:
            todo.add("exdate", at(entry.day))
        elif entry.kind == facts.COMPLETED:
            is_day = len(entry.occurrence or "") == len(str(entry.day))
            due = date.fromisoformat(entry.occurrence or "") if is_day else entry.day
            past.append(_named(seen, quest, "completed", entry.day))
            past[-1].add("recurrence-id", at(due))
            past[-1].add("dtstart", at(due))
    return past


def _rule(schedule: Schedule) -> str | None:
    """None where the standard has no way to say it."""
    if schedule.kind != "rule":
        return "FREQ=DAILY" if schedule.kind == "daily" else None
    parts = rule_parts(schedule.rule)
    days = [int(day) for day in parts.get("BYMONTHDAY", "0").split(",")]
    if schedule.clamp and max(days) > 28:
        if days[1:] or "," in parts.get("BYMONTH", ""):
            return None
        parts |= {"BYMONTHDAY": ",".join(map(str, range(28, days[0] + 1))), "BYSETPOS": "-1"}
    return ";".join(f"{name}={value}" for name, value in parts.items())


def _midday(seen: Look, day: date) -> datetime:
    return seen.calendar.moment(day, time(12)).astimezone(UTC)
