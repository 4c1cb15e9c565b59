"""Any CSV file with a title column. Grind's own CSV export is one."""

import re

from grind_core.errors import GrindError
from grind_core.exchange.dates import read_date, settle_order
from grind_core.exchange.haul import Done, Haul, Task
from grind_core.exchange.readers.timing import past_date, set_due, set_repeat
from grind_core.exchange.sources import Source
from grind_core.exchange.tables import Header, find_header, from_text, plain, rows_of, rows_under
from grind_core.game.phrases.amounts import parse_amount
from grind_core.game.quests import QUEST_TYPES
from grind_core.game.xp import DIFFICULTIES

# Each field, and the headings that can mean it, best first.
_HEADINGS = {
    "title": "title task taskname tasktitle name quest todo summary subject item content habit"
    " habitname tasks description",
    "note": "note notes description details comment comments content",
    "due": "due duedate dueon dueby dueat deadline date when",
    "repeat": "repeat repeats recurrence recur schedule frequency rrule",
    "skills": "skills skill tags tag labels label categories category",
    "project": "project list listname",
    "status": "status state done completed complete iscompleted",
    "finished": "finished completedat completedon completeddate datecompleted completiondate"
    " doneon donedate completedtime completed",
    "made": "made created createdat createdon createddate datecreated createdtime added",
    "parent": "parent parenttask parentid",
    "id": "id taskid",
    **{name: name for name in ("type", "difficulty", "target", "after", "history")},
}
_STATUSES = {
    "done": "done completed complete finished closed x yes y true 1 ✓ ✔ ✅ ☑"
    " wahr ja vrai oui verdadero sí si",
    "abandoned": "abandoned cancelled canceled dropped deleted wontdo archived",
    "open": "open todo pending paused no n false 0 notstarted inprogress active new doing notdone"
    " incomplete needsaction ☐ missed ✗ ❌ falsch nein faux non falso",
}
_STATUS_OF = {word: status for status, words in _STATUSES.items() for word in words.split()}
_AMOUNTS = ("amount", "count", "value")
_Row = tuple[str, dict[str, str], list[str]]  # its place, its fields and its other cells


def is_header(names: set[str]) -> bool:
    return not names.isdisjoint(_HEADINGS["title"].split())


def read(source: Source, haul: Haul) -> None:
    header = find_header(source.text, is_header)
    if not header:
        raise GrindError(f"{source.name} has no title column. Head one with Title, Task or Name.")
    if header.names == ["taskname", "taskid", "tasktype", "date", "value"]:
        raise GrindError(
            "This is Habitica's history, without its tasks. Export the user data as JSON."
        )
    columns, rows = _columns(header), list[_Row]()
    is_diary = _is_diary(header, columns)
    if is_diary and (amounts := [at for at, name in enumerate(header.names) if name in _AMOUNTS]):
        columns.setdefault("status", amounts[0])
    headings = next(c for n, c in rows_of(source.text, header.separator) if n == header.line)
    unknown = [at for at in range(len(headings)) if at not in columns.values()]
    for line, cells in rows_under(source.text, header):
        if len(headings) == 1:
            cells = [", ".join(filter(None, cells))]
        if any(cells[len(headings) :]):
            why = f'it has more cells than the header. Quote any text with "{header.separator}"'
            haul.report(f"line {line}", f"left out: {why}")
            continue
        cells = [from_text(cell) for cell in cells] + [""] * len(headings)
        others = [f"{headings[at]}: {cells[at]}".removeprefix(": ") for at in unknown if cells[at]]
        rows.append((f"line {line}", {name: cells[at] for name, at in columns.items()}, others))
    dated = ("due", "finished", "made", "status")
    settle_order(haul, ((where, row.get(name, "")) for where, row, _ in rows for name in dated))
    if is_diary:
        haul.tasks += _habits(haul, rows)
        return
    tasks = [_task(haul, where, row, others) for where, row, others in rows]
    _link(haul, tasks, [row for _, row, _ in rows])
    haul.tasks += tasks


def _columns(header: Header) -> dict[str, int]:
    columns: dict[str, int] = {}
    for field, headings in _HEADINGS.items():
        places = (header.names.index(name) for name in headings.split() if name in header.names)
        if (at := next((p for p in places if p not in columns.values()), None)) is not None:
            columns[field] = at
    return columns


def _is_diary(header: Header, columns: dict[str, int]) -> bool:
    """Whether a row is one day of a habit, as habit trackers export it."""
    title, day = (header.names[columns.get(name, columns["title"])] for name in ("title", "due"))
    is_a_plan = "history" in columns or ("repeat" in columns and "status" not in columns)
    return title in ("habit", "habitname") and day == "date" and not is_a_plan


def _habits(haul: Haul, rows: list[_Row]) -> list[Task]:
    habits: dict[str, Task] = {}
    for where, row, others in rows:
        if not (task := habits.get(name := row["title"].casefold())):
            lasting = {
                k: v for k, v in row.items() if k not in ("status", "finished", "note", "id")
            }
            task = _task(haul, where, lasting | {"repeat": row.get("repeat") or "daily"}, [])
            habits[name] = task
            if not row.get("repeat"):
                haul.remark(task, "the file gives no schedule, so it is daily")
        _take_day(haul, task, row, others)
    for task in habits.values():
        if task.schedule:
            days = [task.schedule.start, *task.skips, *(done.when.day for done in task.history)]
            task.schedule = task.schedule._replace(start=min(days))
    return list(habits.values())


def _take_day(haul: Haul, task: Task, row: dict[str, str], others: list[str]) -> None:
    when, word = past_date(haul, task, "Day", row["due"]), row.get("status", "done")
    status, remarks = _status_of(word), [row.get("note", ""), *others]
    if not status and re.fullmatch(r"\d+([.,]\d+)?", word):
        status, remarks = "done" if word.strip("0.,") else "open", [word, *remarks]
    if when and status == "done":
        task.history.append(Done(when))
    elif when and plain(word) in ("skip", "skipped"):
        task.skips.append(when.day)
    elif status == "done" and not row["due"] and "status" in row:
        haul.remark(task, "a row is marked done with no date, so no day is paid")
    elif word and not status:
        haul.keep_in_note(task, row["due"], word, "Grind has no such status, so it is not done")
    if any(remarks):
        task.notes.append(f"{row['due']}: {'; '.join(filter(None, remarks))}")


def _status_of(word: str) -> str | None:
    return _STATUS_OF.get(plain(word) or word.rstrip("\ufe0f"))


def _task(haul: Haul, where: str, row: dict[str, str], others: list[str]) -> Task:
    task = Task(where, row["title"], notes=[row.get("note", ""), *others], grind_id=row.get("id"))
    task.context = row.get("parent") or row.get("project", "")
    task.skills = [row.get("project", ""), *row.get("skills", "").replace(";", ",").split(",")]
    made = past_date(haul, task, "Created", row.get("made", ""))
    task.made = made and made.day
    for name, choices in (("difficulty", DIFFICULTIES), ("type", QUEST_TYPES)):
        if (value := row.get(name, "")).lower() in choices:
            setattr(task, name, value.lower())
        elif value:
            task.notes.append(f"{name.capitalize()}: {value}")
    if row.get("due"):
        set_due(haul, task, row["due"])
    repeat = row.get("repeat") or (task.type if task.type in ("daily", "weekly") else "")
    if repeat and plain(repeat) not in ("", "no", "none", "never", "once"):
        set_repeat(haul, task, repeat)
    if target := row.get("target"):
        try:
            task.target = parse_amount(target) if task.schedule else None
        except GrindError:
            task.target = None
        if not task.target:
            haul.keep_in_note(task, "Target", target, "a target is an amount, and needs a schedule")
    days = (past_date(haul, task, "Done", day) for day in row.get("history", "").split())
    task.history = [Done(when) for when in days if when]
    _set_status(haul, task, row.get("status", ""), row.get("finished", ""))
    return task


def _set_status(haul: Haul, task: Task, word: str, finished: str) -> None:
    status = _status_of(word)
    if plain(finished) in _STATUS_OF:  # a Completed column of yes and no, beside a Status
        status, finished = "done" if _STATUS_OF[plain(finished)] == "done" else status, ""
    if word and not status and read_date(haul, word, past=True):
        finished = finished or word
    when = past_date(haul, task, "Completed", finished)
    if word and not status and word != finished:
        outcome = "its completion date counts" if when else "it is open"
        haul.keep_in_note(task, "Status", word, f"Grind has no such status, so {outcome}")
    if status == "abandoned":
        task.abandoned = when.day if when else haul.today
    elif task.schedule and when:
        task.history.append(Done(when))
    elif not task.schedule and (status == "done" or (when and status != "open")):
        task.is_done, task.finished = True, when
    elif status == "done" and task.schedule and not task.schedule.until:
        haul.remark(task, "it repeats and is marked done with no date, so no day is paid")


def _link(haul: Haul, tasks: list[Task], rows: list[dict[str, str]]) -> None:
    named = {task.title: task for task in tasks} | {t.grind_id: t for t in tasks if t.grind_id}
    for task, row in zip(tasks, rows, strict=True):
        if parent := row.get("parent"):
            task.parent = named.get(parent)
            if not task.parent:
                haul.keep_in_note(task, "Parent", parent, "its parent is not in this file")
        after = row.get("after", "")
        waits = [after] if after in named else after.split()
        task.after = [named[name] for name in waits if name in named and after]
        if after and len(task.after) < len(waits):
            haul.keep_in_note(task, "After", after, "what it waits for is not in this file")
