import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.waiting import still_working
from grind_core.errors import GrindError

PANEL = "Your data"


def command(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="Where to write. Standard output if left out.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(help="json, csv, todotxt, icalendar or markdown. The file's ending says too."),
    ] = None,
    with_companion: Annotated[
        bool, typer.Option("--with-companion", help="Add conversations and memories to the JSON.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write out the whole game as JSON, or your quests in another app's format."""
    from grind_core.exchange.exporting import export, format_for
    from grind_core.exchange.files import replacing
    from grind_core.vault import open_vault

    file = None if str(file) == "-" else file
    format = format_for(format, file)
    if as_json and not file and format != "json":
        context.fail(f"--json cannot print {format}. Name a file to write it to.")
    if file and file.is_dir():
        raise GrindError(f"{file} is a folder. Name a file in it, such as {file / 'grind.json'}")
    if file and file.exists() and not (force and file.is_file()):
        raise GrindError(f"{file} already exists. Give a new name, or replace a file with --force.")
    with open_vault(clock=session.clock, to_rescue=True) as db:
        if not file:
            with nullcontext() if sys.stdout.isatty() else still_working("Exporting"):
                export(db, sys.stdout.buffer, format, with_companion=with_companion)
            sys.stdout.flush()
            return None
        if file.exists() and file.samefile(db.path):
            raise GrindError(f"{file} is the vault itself. Give another name.")
        with still_working("Exporting"), replacing(file) as out:
            export(db, out, format, with_companion=with_companion)
    if as_json:
        return print_json({"format": format, "file": file.absolute()})
    return say(paint(f"Wrote {file} ({format})"))
