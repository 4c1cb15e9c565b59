import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say, warn
from grind_cli.reports import say_skipped
from grind_cli.waiting import still_working
from grind_core.text import counted
from grind_core.vault import Vault, batches

if TYPE_CHECKING:
    from grind_core.exchange.importing import Imported

PANEL = "Your data"


def command(
    file: Annotated[Path, typer.Argument(help="A file, a Loop folder, or - for standard input.")],
    format: Annotated[
        str | None,
        typer.Option(
            help="grind, habitica, taskwarrior, timewarrior, todoist, loop, todotxt, icalendar, "
            "markdown or csv. Recognised if left out."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would come in.")] = False,
    dates: Annotated[
        str | None, typer.Option(help="dmy or mdy, for dates such as 03/04/2027.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of a file that is neither UTF-8 nor UTF-16.")
    ] = None,
    keep_history: Annotated[
        bool,
        typer.Option(
            "--keep-history",
            help="For Grind's own export: bring each change as it was made. No one undo takes "
            "that back.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring in tasks, habits and history from another app, or from Grind's own export."""
    from grind_core.exchange.files import read_stream
    from grind_core.exchange.importing import import_source
    from grind_core.exchange.sources import Source

    with session.vault() as db, _saying_how_it_stopped(db), still_working("Reading") as progress:
        if str(file) == "-":
            source = Source(Path("the input"), read_stream(sys.stdin.buffer, "The input"), encoding)
        else:
            source = Source(file, encoding=encoding)
        result = import_source(
            db,
            source,
            format=format,
            dry_run=dry_run,
            date_order=dates,
            keep_history=keep_history,
            progress=progress,
        )
    if as_json:
        print_json(result)
    else:
        _show(result)


@contextmanager
def _saying_how_it_stopped(db: Vault) -> Iterator[None]:
    """Ctrl+C may come just too late."""
    before = batches.newest_standing(db, ["import"])
    try:
        yield
    except KeyboardInterrupt:
        is_kept = batches.newest_standing(db, ["import"]) != before
        warn("The import was already saved." if is_kept else "Stopped. Nothing was imported.")
        raise


def _show(result: "Imported") -> None:
    from grind_core.actions.history import SHORT_ID

    counts = {
        "quest": result.quests,
        "completion": result.completions,
        "log": result.activities,
        "reward": result.rewards,
    }
    what = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    verb = "Would import" if result.dry_run else "Imported"
    if what or result.updated:
        xp = paint(f"  {result.xp:+,} XP", "magenta", bold=True) if result.xp else ""
        say(paint(f"{verb} {what or 'changes'} ({result.format})", "green") + xp)
    else:
        say(f"Nothing new to import ({result.format}).")
    if result.updated or result.unchanged:
        say(f"Already here: {result.updated:,} updated, {result.unchanged:,} unchanged.")
    if result.dry_run and result.preview:
        more = result.quests - len(result.preview)
        say(*(f"  {paint(line)}" for line in result.preview), *[f"  and {more:,} more"][:more])
    say_skipped("Not carried as it was", result.skipped)
    if result.dry_run:
        say("", paint("Nothing was changed. Run it without --dry-run to import.", dim=True))
    elif result.batch:
        say(
            "",
            paint(f"`grind undo {result.batch[:SHORT_ID]}` takes the whole import back.", dim=True),
        )
        if result.format == "grind":
            hint = "To see each original change in `grind history`, repeat it with --keep-history."
            say(paint(hint, dim=True))
