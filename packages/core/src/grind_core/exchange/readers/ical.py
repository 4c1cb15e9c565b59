"""iCalendar to-dos. A calendar that has none gives its repeating and coming events instead."""

import re
from collections import defaultdict
from datetime import date, datetime
from typing import Any

from icalendar import Component, Todo

from grind_core.errors import GrindError
from grind_core.exchange.haul import Done, Haul, Task
from grind_core.exchange.readers.recurrence import Series
from grind_core.exchange.readers.timing import set_repeat
from grind_core.exchange.sources import Source
from grind_core.game.phrases.amounts import parse_amount
from grind_core.game.phrases.when import When
from grind_core.game.xp import DIFFICULTIES
from grind_core.text import counted, shorten

Placed = tuple[str, Any]  # a component, and where it is
_NOTED = ("LOCATION", "URL", "PRIORITY")


def read(source: Source, haul: Haul) -> None:
    Todo.ignore_exceptions = True  # as for events: a bad value spoils one to-do, not the file
    text = re.sub(r"(?<![ \t])[ \t]+(?=\n[^ \t])", "", source.text.strip())  # but not before a fold
    try:
        # As bytes, since the library would take a short string for the name of a file.
        calendars = Component.from_ical(text.encode(), multiple=True)
        todos, events = ([c for one in calendars for c in one.walk(n)] for n in ("VTODO", "VEVENT"))
    except (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError) as error:
        raise GrindError(
            f"{source.name} is not valid iCalendar: {shorten(str(error), 200)}"
        ) from None
    if not todos and not events:
        raise GrindError(f"{source.name} has no to-dos, or is cut short. Export it again.")
    if todos and events:
        haul.report(
            counted(len(events), "event"), "left out: only the to-dos of this file are quests"
        )
    masters: list[Placed] = []
    changes: dict[str, list[Placed]] = defaultdict(list)
    for number, item in enumerate(todos or events, 1):
        placed = f"{'to-do' if todos else 'event'} {number}", item
        (changes[str(item.get("UID"))] if "RECURRENCE-ID" in item else masters).append(placed)
    tasks: list[tuple[Task, Any]] = []
    for where, item in masters:
        with haul.record(where):
            tasks.append((_task(haul, where, item, changes.pop(str(item.get("UID")), [])), item))
    for where, item in (placed for orphans in changes.values() for placed in orphans):
        with haul.record(where):
            tasks.append((_task(haul, where, item, []), item))
    by_uid = {str(item.get("UID")): task for task, item in tasks}
    for task, item in tasks:
        for link in _each(item, "RELATED-TO"):
            relation, other = link.params.get("RELTYPE", "PARENT").upper(), by_uid.get(str(link))
            if other and relation == "PARENT":
                task.parent = other
            elif other and relation == "DEPENDS-ON":
                task.after.append(other)
        haul.tasks.append(task)


def _task(haul: Haul, where: str, item: Any, changes: list[Placed]) -> Task:
    uid, is_event = str(item.get("UID", "")), item.name == "VEVENT"
    task = Task(where, str(item.get("SUMMARY", "")), key=uid or None)
    task.grind_id = uid.removesuffix("@grind") if uid.endswith("@grind") else None
    task.notes = [str(item.get("DESCRIPTION", ""))]
    task.notes += [f"{name.capitalize()}: {item[name]}" for name in _NOTED if item.get(name)]
    task.skills = [str(name) for line in _each(item, "CATEGORIES") for name in line.cats]
    if (difficulty := str(item.get("X-GRIND-DIFFICULTY"))) in DIFFICULTIES:
        task.difficulty = difficulty
    created, start, due = (_value(item, name) for name in ("CREATED", "DTSTART", "DUE"))
    if not due and start and (is_event or "DURATION" in item):
        due = start if is_event else start + item["DURATION"].dt
    task.made = haul.when(created).day if created else None
    task.due = haul.when(due) if due else None
    for name, error in item.errors:
        haul.remark(task, f"{name or 'a line'} cannot be read: {shorten(error, 80)}")
    if item.walk("VALARM"):
        haul.remark(task, "its alarm is not carried. `grind remind` sets one")
    if "X-GRIND-REPEAT" in item:
        task.due = When(haul.when(start).day) if start else task.due  # where the schedule starts
        set_repeat(haul, task, str(item["X-GRIND-REPEAT"]))
    if "RRULE" in item or task.schedule:
        _repeat(haul, task, item, start or due or haul.today, due, changes)
    elif is_event and (not task.due or task.due.day < haul.today):
        raise GrindError(f'"{shorten(task.title, 40)}" is an event that is over, and no to-do')
    elif start and start != due:
        task.notes.append(f"Starts: {haul.deadline(start).day}")
    for name in ("RDATE", "EXRULE"):
        for line in _each(item, name):
            haul.keep_in_note(task, name, line.to_ical().decode(), "Grind cannot follow this part")
    if "X-GRIND-TARGET" in item:
        task.target = parse_amount(str(item["X-GRIND-TARGET"]))
    is_done, closed = _outcome(haul, item)
    if is_done and not task.schedule:
        task.is_done, task.finished = True, closed
    elif is_done or _is_cancelled(item):
        task.abandoned = closed.day if closed else haul.today
        task.history += [Done(closed)] if is_done and closed else []
    return task


def _repeat(
    haul: Haul, task: Task, item: Any, start: date, due: date | None, changes: list[Placed]
) -> None:
    series = Series(haul, start, due or start)
    rules = [rule.to_ical().decode() for rule in _each(item, "RRULE")]
    if not task.schedule:
        try:
            task.schedule = series.schedule(task, rules[0])
        except GrindError as error:
            haul.cannot_repeat(task, rules[0], error)
    for rule in rules[1:]:
        haul.keep_in_note(task, "Also repeats", rule, "a quest has one schedule")
    if task.schedule:
        task.skips = [series.day_of(one.dt) for line in _each(item, "EXDATE") for one in line.dts]
    for where, change in changes:
        with haul.record(where):
            day, (is_done, closed) = (
                series.day_of(change["RECURRENCE-ID"].dt),
                _outcome(haul, change),
            )
            moved = _value(change, "DTSTART") or _value(change, "DUE")
            if is_done:
                task.history.append(Done(closed or When(day), day))
            elif _is_cancelled(change):
                task.skips.append(day)
            else:
                to = f" to {haul.when(moved).moment or moved}" if moved else ""
                was_moved = moved != change["RECURRENCE-ID"].dt
                what = f"was moved{to}" if was_moved else "was edited"
                haul.report(where, f"the occurrence on {day} {what}; here it follows its series")


def _outcome(haul: Haul, item: Any) -> tuple[bool, When | None]:
    status, completed = str(item.get("STATUS", "")).upper(), _value(item, "COMPLETED")
    is_done = status == "COMPLETED" or (not status and bool(completed))
    closed = completed or _value(item, "LAST-MODIFIED")
    return is_done, haul.when(closed) if closed else None


def _is_cancelled(item: Any) -> bool:
    return str(item.get("STATUS", "")).upper() == "CANCELLED"


def _value(item: Any, name: str) -> date | datetime | None:
    value: date | None = item[name].dt if name in item else None
    return value


def _each(item: Any, name: str) -> list[Any]:
    value = item.get(name, [])
    return value if isinstance(value, list) else [value]
