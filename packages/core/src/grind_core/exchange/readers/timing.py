"""Dates and schedules in words. What cannot be read stays in the note, and is reported."""

from grind_core.errors import GrindError
from grind_core.exchange.dates import floats, read_date
from grind_core.exchange.haul import Haul, Task
from grind_core.game.phrases.repeat import parse_repeat
from grind_core.game.phrases.when import When


def set_due(haul: Haul, task: Task, text: str) -> None:
    start, _, end = (part.strip() for part in text.rpartition("→"))  # Notion's span of days
    task.due, task.due_floats = read_date(haul, end), floats(end)
    if task.due and start:
        task.notes.append(f"Starts: {start}")
    if not task.due:
        haul.keep_in_note(task, "Due", text, "the due date cannot be read")


def past_date(haul: Haul, task: Task, label: str, text: str) -> When | None:
    when = read_date(haul, text, past=True) if text else None
    if text and not when:
        haul.keep_in_note(task, label, text, "a date cannot be read")
    return when


def set_repeat(haul: Haul, task: Task, phrase: str, shown: str = "") -> None:
    """The schedule starts on the task's due date, if it has one."""
    try:
        task.schedule = parse_repeat(phrase, haul.present, task.due)
    except GrindError as error:
        is_unread = str(error).startswith("Cannot read")
        haul.cannot_repeat(task, shown or phrase, "" if is_unread else error)
