from typing import Annotated

import typer

from grind_cli.output import AsJson
from grind_cli.playing import act_past_timer
from grind_core.actions.timer import stop_timer

PANEL = "Play"


def command(
    at: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="When the work ended (18:30), or after how long (45m)."),
    ] = None,
    done: Annotated[bool, typer.Option("--done", help="Also complete the quest.")] = False,
    discard: Annotated[bool, typer.Option("--discard", help="Keep none of the time.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop the timer."""
    act_past_timer(
        lambda turn, ended: stop_timer(turn, at=at or ended, done=done, discard=discard), as_json
    )
