"""A Todoist project, exported as CSV."""

import re

from grind_core.errors import GrindError
from grind_core.exchange.dates import settle_order
from grind_core.exchange.haul import Haul, Task
from grind_core.exchange.readers.timing import set_due, set_repeat
from grind_core.exchange.sources import Source
from grind_core.exchange.tables import Header, find_header, plain, rows_under

_LABEL = re.compile(r"(?:^|(?<=\s))@([^\s@]+)")
_REPEATS = re.compile(
    r"(ev|every|everyday|each|after|daily|weekly|monthly|yearly)\b", re.IGNORECASE
)
_NOTED = {"responsible": "Assigned to", "deadline": "Deadline"}


def is_header(names: set[str]) -> bool:
    return {"type", "content"} <= names and bool(names & {"priority", "indent"})


def read(source: Source, haul: Haul) -> None:
    header = find_header(source.text, lambda names: {"type", "content"} <= names)
    if not header:
        raise GrindError(f"{source.name} has no TYPE and CONTENT columns, as Todoist's export has.")
    rows = [(f"line {n}", _record(header, cells)) for n, cells in rows_under(source.text, header)]
    settle_order(
        haul, ((at, row.get(name, "")) for at, row in rows for name in ("date", "deadline"))
    )
    section = ""
    above: list[tuple[int, Task]] = []  # the last task at each indent
    for where, row in rows:
        kind, content = plain(row.get("type", "")), row.get("content", "")
        if kind == "section":
            section, above = content, []
        elif kind == "note" and above:
            above[-1][1].notes.append(content)
        elif kind == "task":
            task, level = _task(haul, where, row, section), _number(row.get("indent", "")) or 1
            above = [*(entry for entry in above if entry[0] < level), (level, task)]
            task.parent = above[-2][1] if above[1:] else None
            task.context = task.parent.title if task.parent else section
            haul.tasks.append(task)
        elif kind != "meta":
            what = (
                "a comment on no task"
                if kind == "note"
                else "its TYPE is not task, section or note"
            )
            haul.report(where, f"left out: {what}")


def _record(header: Header, cells: list[str]) -> dict[str, str]:
    """Templates written by hand leave commas in text unquoted, which shifts the other cells."""
    names, at = header.names, header.names.index("priority") if "priority" in header.names else 0
    while at and len(cells) > sum(map(bool, names)) and cells[at] and _number(cells[at]) is None:
        cells[at - 1 : at + 1] = [f"{cells[at - 1]}, {cells[at]}"]
    return dict(zip((name.removeprefix("due") for name in names), cells, strict=False))


def _task(haul: Haul, where: str, row: dict[str, str], section: str) -> Task:
    content = row.get("content", "").removeprefix("* ")
    task = Task(where, _LABEL.sub("", content).strip() or content)
    # A section's name without the emoji or the number in front of it.
    heading = re.sub(r"^[\W\d_]+", "", section).replace("/", " ")
    task.skills = [heading, *_LABEL.findall(content)]
    task.notes = [row.get("description", "")]
    if (priority := _number(row.get("priority", ""))) in (1, 2, 3):
        task.notes.append(f"Priority: p{priority}")
    elif priority != 4 and row.get("priority"):
        task.notes.append(f"Priority: {row['priority']}")
    phrase = row.get("date") or row.pop("deadline", "")
    task.notes += [f"{label}: {row[name]}" for name, label in _NOTED.items() if row.get(name)]
    if row.get("duration"):
        task.notes.append(f"Takes: {row['duration']} {row.get('durationunit', '')}")
    if _REPEATS.match(phrase):
        set_repeat(haul, task, _in_our_words(phrase), shown=phrase)
    elif phrase:
        set_due(haul, task, phrase)
    return task


def _in_our_words(phrase: str) -> str:
    """`every! 3 days` and `after 3 days` count from the last completion."""
    phrase = re.sub(r"\bending\b", "until", phrase.lower())
    found = re.match(
        r"(?:ev(?:ery)? ?!|after) ?(.*?)((?: at | starting | from | until ).*)?$", phrase
    )
    return f"{found[1]} after done{found[2] or ''}" if found else phrase


def _number(cell: str) -> int | None:
    found = re.fullmatch(r"p?(\d\d?)([.,]0+)?", cell, re.IGNORECASE)
    return int(found[1]) if found else None
