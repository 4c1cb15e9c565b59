from typing import Annotated

import typer

from grind_cli.output import AsJson
from grind_cli.playing import QuestWords, act_past_timer
from grind_core.actions.completing import complete_quest

PANEL = "Play"


def command(
    quest: QuestWords,
    on: Annotated[
        list[str] | None,
        typer.Option(metavar="DAY", help="Fill in past days: yesterday, mon, or mon..wed."),
    ] = None,
    amount: Annotated[
        str | None, typer.Option(metavar="N", help='Part of the target: 10, or "15 min".')
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Complete a quest and collect its XP."""
    typed, days = " ".join(quest), ", ".join(on or ())
    act_past_timer(
        lambda turn, ended: complete_quest(turn, typed, on=days, amount=amount, ended=ended),
        as_json,
    )
