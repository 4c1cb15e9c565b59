"""`grind import`: recognise a file, read it, and record it as one batch."""

from contextlib import AbstractContextManager
from importlib import import_module
from typing import NamedTuple

from grind_core.actions.turn import Look, load_calendar
from grind_core.errors import GrindError
from grind_core.exchange.bulk import BulkTurn
from grind_core.exchange.copying import read_export, sift, take_in
from grind_core.exchange.dates import ORDERS
from grind_core.exchange.fitting import fit
from grind_core.exchange.haul import Haul, Progress, Skipped, Tally
from grind_core.exchange.matching import Matcher
from grind_core.exchange.sources import Source, recognise
from grind_core.exchange.storing import Storer, most_facts
from grind_core.game.days import Calendar
from grind_core.game.quests import one_of
from grind_core.game.schedules import describe
from grind_core.vault import Vault, drafts, entries, incoming, ledger, merging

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


def import_source(
    db: Vault,
    source: Source,
    *,
    format: str | None = None,
    dry_run: bool = False,
    date_order: str | None = None,
    keep_history: bool = False,
    calendar: Calendar | None = None,
    progress: Progress = lambda doing, done, total: None,
) -> Imported:
    """A dry run does the same work, so its figures are exact."""
    format, calendar = _format_of(source, format), calendar or load_calendar()
    if keep_history and format != "grind":
        raise GrindError(
            "--keep-history is for Grind's own JSON export. Leave it out: "
            "another app's past completions come in anyway."
        )
    order = date_order and one_of("date order", date_order, ORDERS)
    seen = Look(db, calendar)
    haul = Haul(seen.present, order)

    def changing(work: int, reach: int) -> AbstractContextManager[None]:
        return drafts.changing(
            db, seen.today, calendar.week_start,
            work=work, reach=reach, dry_run=dry_run, is_import=True,
        )  # fmt: skip

    if format == "grind":
        with incoming.receiving(db):
            read_export(db, source, haul, progress)
            source.forget()
            progress("Storing", 0, 0)
            tally = sift(db, keep_history)
            work = merging.work_of_merge(db) if keep_history else incoming.work_of_copying(db)
            reach = incoming.highest_counter(db) + (0 if keep_history else ledger.last_counter(db))
            with changing(work, reach):
                turn = BulkTurn(db, calendar)
                take_in(turn, haul, tally, keep_history)
                return _result(turn, format, tally, haul, dry_run)
    import_module(f"grind_core.exchange.readers.{READERS[format]}").read(source, haul)
    source.forget()
    fit(haul)
    work = most_facts(haul)
    with changing(work // 2, ledger.last_counter(db) + work):
        turn = BulkTurn(db, calendar)
        tally = Storer(turn, haul, Matcher(turn, format, source.path), progress).store()
        return _result(turn, format, tally, haul, dry_run)


def _format_of(source: Source, given: str | None) -> str:
    if given:
        name = given.strip().lower()
        return one_of("format", (OTHER_NAMES | {"json": "grind"}).get(name, name), FORMATS)
    if found := recognise(source):
        return found
    raise GrindError(
        f"Cannot tell what {source.name} is. Name its format with --format: {', '.join(FORMATS)}."
    )


def _result(turn: BulkTurn, format: str, tally: Tally, haul: Haul, dry_run: bool) -> Imported:
    preview = [
        quest.title
        + (f" · {describe(quest.schedule)}" if quest.schedule else "")
        + (f" · due {quest.due}" if quest.due else "")
        for quest in tally.first_quests
    ]
    return Imported(
        format=format,
        added=tally.quests + tally.activities + tally.rewards,
        updated=len(tally.updated),
        unchanged=tally.unchanged,
        quests=tally.quests,
        activities=tally.activities,
        rewards=tally.rewards,
        completions=tally.completions,
        xp=entries.player_counts(turn.db)["xp"] - turn.counts_before["xp"],
        batch=turn.batch if turn.recorded and not dry_run else None,
        dry_run=dry_run,
        preview=preview,
        skipped=haul.skipped,
    )
