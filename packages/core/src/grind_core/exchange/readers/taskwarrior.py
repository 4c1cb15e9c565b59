"""`task export`. A recurring template becomes a habit, and its children that habit's history."""

import re
from collections import defaultdict
from datetime import date, datetime
from typing import Any

from grind_core.errors import GrindError
from grind_core.exchange.haul import Done, Haul, Task
from grind_core.exchange.readers.records import records_of, text_of, words
from grind_core.exchange.sources import Source
from grind_core.game.days import DAY, FOREVER
from grind_core.game.phrases.when import When
from grind_core.game.schedules import Schedule, from_rule
from grind_core.text import counted

Record = dict[str, Any]
_UNITS = {
    "d day days daily": ("DAILY", 1),
    "w wk wks week weeks weekly sennight": ("WEEKLY", 1),
    "biweekly fortnight": ("WEEKLY", 2),
    "m mo mos mth mths mnths month months monthly": ("MONTHLY", 1),
    "bimonthly": ("MONTHLY", 2),
    "q qtr qtrs qrtrs quarter quarters quarterly": ("MONTHLY", 3),
    "semiannual": ("MONTHLY", 6),
    "y yr yrs year years yearly annual": ("YEARLY", 1),
    "biannual biyearly": ("YEARLY", 2),
}
_PERIODS = {name: period for names, period in _UNITS.items() for name in names.split()}
# Anything else, such as the priority or an attribute of the user's own, goes into the note.
_PLACED = {"id", "uuid", "description", "status", "entry", "modified", "end", "due", "urgency"}
_PLACED |= {"project", "tags", "annotations", "depends", "wait", "start"}
_PLACED |= {"recur", "rtype", "mask", "imask", "parent", "template", "last"}
_MAY_BE_SOMEDAY = {"due", "wait", "scheduled", "until"}
_SOMEDAY = re.compile(r"9999\d{4}T\d{6}Z|2038011[789]T\d{6}Z")  # from 2.6 on, and before it


def read(source: Source, haul: Haul) -> None:
    tasks: dict[str, Task] = {}
    needs: dict[str, list[str]] = {}
    children: dict[str, list[tuple[str, Record]]] = defaultdict(list)

    def take(where: str, uuid: str, record: Record) -> None:
        tasks[uuid] = _task(haul, where, uuid, record)
        if "depends" in record:
            needs[uuid] = words(record["depends"])

    for number, record in enumerate(records_of(source), 1):
        with haul.record(where := f"task {number}"):
            for name in record.keys() & _MAY_BE_SOMEDAY:
                if _SOMEDAY.fullmatch(str(record[name])):
                    record[name] = "someday"
            if record.get("parent"):
                children[str(record["parent"])].append((where, record))
            else:
                take(where, str(record["uuid"]), record)
    for uuid, family in children.items():
        where, first = min(family, key=lambda child: str(child[1].get("due")))
        with haul.record(where):
            if uuid not in tasks:  # a filtered export has children without their template
                take(where, uuid, first | {"status": "recurring"})
            _take_children(haul, tasks[uuid], family)
    for uuid, needed in needs.items():
        tasks[uuid].after = [tasks[other] for other in needed if other in tasks]
        if len(tasks[uuid].after) < len(needed):
            haul.remark(tasks[uuid], "it depends on a task that repeats or is not in this file")
    haul.tasks += tasks.values()


def _task(haul: Haul, where: str, uuid: str, record: Record) -> Task:
    task = Task(where, text_of(record["description"]), key=uuid)
    status, today = str(record.get("status", "pending")).lower(), haul.today
    entered, ended = _moment(haul, record.get("entry")), _moment(haul, record.get("end"))
    task.made, task.due = entered and entered.day, _day(haul, record.get("due"))
    task.skills = [text_of(record.get("project")).replace(".", "/"), *words(record.get("tags"))]
    task.notes = [text_of(note.get("description")) for note in record.get("annotations") or ()]
    for name, value in record.items():
        is_placed = name in _PLACED or (name == "until" and "recur" in record)
        if value is not None and (not is_placed or (name == "due" and value == "someday")):
            is_date = re.fullmatch(r"\d{8}T\d{6}Z", str(value))
            shown = haul.deadline(datetime.fromisoformat(value)).day if is_date else value
            task.notes.append(f"{name.capitalize()}: {shown}")
    if record.get("recur"):
        try:
            task.schedule = _schedule(haul, record, task.due or entered or When(today))
        except GrindError as error:
            haul.cannot_repeat(task, str(record["recur"]), error)
    if status == "deleted" or (status == "completed" and task.schedule):
        task.abandoned = ended.day if ended else today
    elif status == "completed":
        task.is_done, task.finished = True, ended
    elif record.get("wait") == "someday" and not task.schedule:
        task.pause = today, FOREVER
    elif (wait := _day(haul, record.get("wait"))) and wait.day > today and not task.schedule:
        task.pause = today, wait.day - DAY
    if record.get("start") and status == "pending":
        haul.remark(task, "it is started there. `grind start` times it here")
    return task


def _schedule(haul: Haul, record: Record, first: When) -> Schedule:
    text = str(record["recur"]).lower()
    found = re.fullmatch(r"p?(\d*) ?([a-z]+)", text)
    if text == "weekdays":
        parts = {"FREQ": "WEEKLY", "BYDAY": "MO,TU,WE,TH,FR"}
    elif found and found[2] in _PERIODS:
        frequency, size = _PERIODS[found[2]]
        parts = {"FREQ": frequency, "INTERVAL": str(int(found[1] or 1) * size)}
    else:
        raise GrindError("a quest repeats by whole days, weeks, months or years")
    until = _day(haul, record.get("until"))
    return from_rule(parts, first.day, clamp=True)._replace(
        at=first.moment.time().replace(second=0) if first.moment else None,
        until=until and until.day,
    )


def _take_children(haul: Haul, task: Task, children: list[tuple[str, Record]]) -> None:
    overdue: list[date] = []
    for where, child in children:
        with haul.record(where):
            due, ended = _day(haul, child.get("due")), _moment(haul, child.get("end"))
            if child["status"] == "completed" and (when := ended or due):
                task.history.append(Done(when, due and due.day))
            elif child["status"] == "deleted" and due and task.schedule:
                task.skips.append(due.day)
            elif due and due.day < haul.today:
                overdue.append(due.day)
            notes = (text_of(note.get("description")) for note in child.get("annotations") or ())
            task.notes += [f"{due.day if due else ''}: {n}" for n in notes if n not in task.notes]
    if overdue[1:] and task.schedule:
        missed = f"{counted(len(overdue), 'overdue occurrence')} since {min(overdue)}"
        haul.remark(task, f"{missed} do not pile up here; only the nearest is due")


def _moment(haul: Haul, text: Any) -> When | None:
    return haul.when(datetime.fromisoformat(text)) if text else None


def _day(haul: Haul, text: Any) -> When | None:
    return haul.deadline(datetime.fromisoformat(text)) if text and text != "someday" else None
