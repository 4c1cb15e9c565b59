"""Markdown checklists. Nested items are steps, and the marks of Obsidian's Tasks are understood."""

import re

from grind_core.errors import GrindError
from grind_core.exchange.haul import Done, Haul, Task
from grind_core.exchange.readers.timing import past_date, set_due, set_repeat
from grind_core.exchange.sources import CHECKBOX, Source
from grind_core.text import one_line

_ITEM = re.compile(rf"([ >]*){CHECKBOX}\s*(.*)")
_FENCE = re.compile(r"[ >]*(`{3,}|~{3,})")
_DATED = re.compile(r"(📅|✅|➕|❌|⏳|🛫|\bdue:)\ufe0f? ?(\d{4}-\d\d-\d\d)")
_REPEAT = re.compile(r"🔁\ufe0f? ?([\w ,]+)")
# The same marks in the Dataview spelling, such as [due:: 2027-01-04].
_MARKS = {"due": "📅", "completion": "✅", "created": "➕", "cancelled": "❌"}
_MARKS |= {"scheduled": "⏳", "start": "🛫", "repeat": "🔁"}
_FIELD = re.compile(rf"[\[(]({'|'.join(_MARKS)}):: ?(\d{{4}}-\d\d-\d\d|every [\w ,]+)[\])]")
_TAG = re.compile(r"(?:^|(?<=\s))#([^\W\d][\w/-]*)")


def read(source: Source, haul: Haul) -> None:
    heading, fence = "", ""
    above: list[tuple[str, Task]] = []  # the items that a deeper line belongs to, by margin
    for number, raw in enumerate(source.text.split("\n"), 1):
        line = raw.replace("\xa0", " ").expandtabs(4)
        mark = _FENCE.match(line)
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
            continue
        if mark:
            fence = mark[1]
            continue
        margin, item = line.removesuffix(line.lstrip(" >")), _ITEM.match(line)
        while line.strip() and above and not margin.startswith(f"{above[-1][0]} "):
            above.pop()
        if item:
            task = _task(haul, f"line {number}", item[2], item[3])
            task.parent = above[-1][1] if above else None
            task.context = task.parent.title if task.parent else heading
            above.append((margin, task))
            haul.tasks.append(task)
        elif above:
            above[-1][1].notes.append(line.strip())
        elif re.match(r"#{1,6} ", line):
            heading = line.strip("# ")
    if not haul.tasks:
        raise GrindError(f'{source.name} has no checklist items. They look like "- [ ] Buy milk".')
    _join_repeats(haul)


def _task(haul: Haul, where: str, box: str, text: str) -> Task:
    text = _FIELD.sub(lambda field: f"{_MARKS[field[1]]} {field[2]}\0", text)
    dates, repeat = dict(_DATED.findall(text)), _REPEAT.search(_DATED.sub("|", text))
    text = _REPEAT.sub("", _DATED.sub("\0", text)).replace("\0", " ")
    task = Task(where, one_line(_TAG.sub("", text)) or text, skills=_TAG.findall(text))
    task.notes = [
        f"{label}: {dates[m]}" for m, label in (("⏳", "Scheduled"), ("🛫", "Starts")) if m in dates
    ]
    made = past_date(haul, task, "Created", dates.get("➕", ""))
    closed = past_date(haul, task, "Closed", dates.get("✅") or dates.get("❌", ""))
    task.made = made and made.day
    if due := dates.get("📅") or dates.get("due:"):
        set_due(haul, task, due)
    if box in ("x", "X", "✓", "✔"):
        task.is_done, task.finished = True, closed
    elif box == "-":
        task.abandoned = closed.day if closed else haul.today
    if repeat and not task.is_done:
        phrase = repeat[1].strip()
        set_repeat(haul, task, phrase.replace("when done", "after done"), shown=phrase)
    return task


def _join_repeats(haul: Haul) -> None:
    """A repeating item leaves a ticked copy of itself each time. Those are its history."""
    habits = {task.title: task for task in haul.tasks if task.schedule}
    goals, kept = {id(task.parent) for task in haul.tasks}, []
    for task in haul.tasks:
        if task.finished and task.title in habits and id(task) not in goals:
            habits[task.title].history.append(Done(task.finished, task.due and task.due.day))
        else:
            kept.append(task)
    haul.tasks = kept
