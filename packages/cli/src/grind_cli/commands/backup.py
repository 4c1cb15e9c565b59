from pathlib import Path
from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.waiting import still_working
from grind_core.text import counted

PANEL = "Your data"


def command(
    to: Annotated[
        Path | None, typer.Argument(help="A file or folder for a copy that never expires.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Copy the whole vault, conversations included. One is also taken each day."""
    from grind_core.exchange.daily import days_kept
    from grind_core.exchange.restoring import back_up, describe
    from grind_core.vault.backups import contents

    days = None if to else days_kept()
    with session.vault() as db, still_working("Backing up"):
        path = back_up(db, to)
    holds = contents(path)
    if as_json:
        return print_json({"path": path.absolute(), "holds": holds, "days_kept": days})
    say(paint(f"Backed up {describe(holds)} to {path}", "green"))
    if days:
        say(
            paint(
                f"It is kept for {counted(days, 'day')}. `grind backup FOLDER` keeps one for good.",
                dim=True,
            )
        )
    return None
