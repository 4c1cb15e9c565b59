from typing import Annotated

import typer

from grind_cli.offers import recent_changes
from grind_cli.output import AsJson
from grind_cli.playing import act
from grind_core.actions.undoing import undo, undo_latest

PANEL = "Play"


def command(
    change: Annotated[
        str | None,
        typer.Argument(
            metavar="ID",
            help="A change's id from `grind history`.",
            autocompletion=recent_changes,
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take back the last change, or a named one."""
    act(lambda turn: undo(turn, change) if change else undo_latest(turn), as_json)
