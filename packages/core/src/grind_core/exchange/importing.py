"""`grind import`: recognise a file, read it, and record it as one batch."""

from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from grind_core.actions.turn import Look, Turn, begin, load_calendar
from grind_core.errors import GrindError
from grind_core.exchange.copying import copy_in, merge_in, read_export
from grind_core.exchange.dates import ORDERS
from grind_core.exchange.fitting import fit
from grind_core.exchange.haul import Haul, Skipped
from grind_core.exchange.matching import Matcher
from grind_core.exchange.sources import Source, recognise
from grind_core.exchange.storing import Progress, Storer, Tally
from grind_core.game.days import Calendar
from grind_core.game.quests import one_of
from grind_core.game.schedules import describe
from grind_core.vault import Vault, entries, merging

# Each format's module under readers/, which has `read(source, haul)`.
READERS = {
    "habitica": "habitica",
    "taskwarrior": "taskwarrior",
    "timewarrior": "timewarrior",
    "todoist": "todoist",
    "loop": "loop",
    "todotxt": "todotxt",
    "icalendar": "ical",
    "markdown": "markdown",
    "csv": "spreadsheet",
}
FORMATS = ("grind", *READERS)
OTHER_NAMES = {"todo.txt": "todotxt", "ics": "icalendar", "ical": "icalendar", "md": "markdown"}
MOST_PREVIEWED = 20


class Imported(NamedTuple):
    format: str
    added: int  # quests, activities and rewards
    updated: int  # known quests that gained history or changed
    unchanged: int
    quests: int
    activities: int
    rewards: int
    completions: int
    xp: int
    batch: str | None  # what undo takes; None if nothing was recorded
    dry_run: bool
    preview: list[str]
    skipped: list[Skipped]


class _OnlyLooking(Exception):
    """Rolls a dry run back."""


def import_source(
    db: Vault,
    source: Source,
    *,
    format: str | None = None,
    dry_run: bool = False,
    date_order: str | None = None,
    keep_history: bool = False,
    calendar: Calendar | None = None,
    progress: Progress = lambda done, total: None,
) -> Imported:
    """A dry run does the same work, so its figures are exact."""
    format, calendar = _format_of(source, format), calendar or load_calendar()
    if keep_history and format != "grind":
        raise GrindError(
            "--keep-history is for Grind's own JSON export. Leave it out: "
            "another app's past completions come in anyway."
        )
    order = date_order and one_of("date order", date_order, ORDERS)
    haul, exported = Haul(Look(db, calendar).present, order), []
    if format == "grind":
        exported = read_export(source.json, haul, progress)
    else:
        import_module(f"grind_core.exchange.readers.{READERS[format]}").read(source, haul)
        fit(haul)
    source.forget_parsed()
    merging.make_room(db)
    with suppress(_OnlyLooking), begin(db, calendar, actor="import") as turn:
        if format == "grind":
            tally = (merge_in if keep_history else copy_in)(turn, exported)
        else:
            tally = Storer(turn, haul, Matcher(turn, format, source.path), progress).store()
        result = _result(turn, format, tally, haul, dry_run)
        if dry_run:
            raise _OnlyLooking
    return result


def _format_of(source: Source, given: str | None) -> str:
    if given:
        name = given.strip().lower()
        return one_of("format", (OTHER_NAMES | {"json": "grind"}).get(name, name), FORMATS)
    if found := recognise(source):
        return found
    raise GrindError(
        f"Cannot tell what {source.name} is. Name its format with --format: {', '.join(FORMATS)}."
    )


def _result(turn: Turn, format: str, tally: Tally, haul: Haul, dry_run: bool) -> Imported:
    preview = [
        quest.title
        + (f" · {describe(quest.schedule)}" if quest.schedule else "")
        + (f" · due {quest.due}" if quest.due else "")
        for quest in tally.quests[:MOST_PREVIEWED]
    ]
    return Imported(
        format=format,
        added=len(tally.quests) + tally.activities + tally.rewards,
        updated=len(tally.updated),
        unchanged=tally.unchanged,
        quests=len(tally.quests),
        activities=tally.activities,
        rewards=tally.rewards,
        completions=tally.completions,
        xp=entries.player_counts(turn.db)["xp"] - turn.counts_before["xp"],
        batch=turn.batch if turn.recorded and not dry_run else None,
        dry_run=dry_run,
        preview=preview,
        skipped=haul.skipped,
    )
