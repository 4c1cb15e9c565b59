"""`grind export`: the game in a form that another program, or a person, can read."""

from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from grind_core.actions.turn import look
from grind_core.errors import GrindError
from grind_core.game.days import Calendar
from grind_core.game.quests import one_of
from grind_core.vault import Vault

# Each format's module under writers/, which has `write(seen)` and yields text.
WRITERS = {
    "json": "whole",
    "csv": "spreadsheet",
    "todotxt": "todotxt",
    "icalendar": "ical",
    "markdown": "journal",
}
_OTHER_NAMES = {"grind": "json", "todo.txt": "todotxt", "txt": "todotxt", "ics": "icalendar"}
_OTHER_NAMES |= {"ical": "icalendar", "md": "markdown", "journal": "markdown"}
_NOT_WRITTEN = ("xlsx", "xls", "ods", "tsv", "pdf", "html", "xml", "yaml", "zip", "gz", "db")


def format_for(given: str | None, file: Path | None) -> str:
    """The one named, else the one that the file's ending suggests, else JSON."""
    name = (given or (file.suffix[1:] if file else "")).strip().lower()
    name = _OTHER_NAMES.get(name, name)
    if not given and name in _NOT_WRITTEN:
        raise GrindError(
            f"Grind writes no .{name} files. End the name in .json, .csv (for a spreadsheet), "
            ".txt, .ics or .md. `grind backup` copies the vault."
        )
    return one_of("format", name, (*WRITERS,)) if given or name in WRITERS else "json"


def export(
    db: Vault,
    out: BinaryIO,
    format: str = "json",
    *,
    with_companion: bool = False,
    calendar: Calendar | None = None,
) -> None:
    if with_companion and format != "json":
        raise GrindError("Only the JSON export can hold conversations and memories.")
    write = import_module(f"grind_core.exchange.writers.{WRITERS[format]}").write
    # Already reading, so that nothing is written to a vault that is being rescued.
    with db.read(), look(db, calendar) as seen:
        pieces = write(seen, with_companion=True) if with_companion else write(seen)
        out.writelines(piece.encode() for piece in pieces)
