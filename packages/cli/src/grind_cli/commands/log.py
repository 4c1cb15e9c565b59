from typing import Annotated

import typer

from grind_cli.offers import known_skills
from grind_cli.output import AsJson
from grind_cli.playing import act
from grind_core.actions.activities import log_activity

PANEL = "Play"


def command(
    text: Annotated[
        list[str],
        typer.Argument(metavar="TEXT", help='What you did: "Ran for 30 min yesterday #fitness".'),
    ],
    duration: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="How long: 45m, 2h.")
    ] = None,
    skill: Annotated[
        list[str] | None, typer.Option(help="A skill it trained.", autocompletion=known_skills)
    ] = None,
    on: Annotated[str | None, typer.Option(metavar="DAY", help="A past day.")] = None,
    as_json: AsJson = False,
) -> None:
    """Record something you did that had no quest."""
    title = " ".join(text)
    act(
        lambda turn: log_activity(turn, title, duration=duration, skills=skill or (), on=on),
        as_json,
    )
