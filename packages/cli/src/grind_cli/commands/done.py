from typing import Annotated

import typer

from grind_cli.output import AsJson
from grind_cli.playing import QuestWords, act_past_timer
from grind_core.actions.completing import CheckNeeded, complete_quest
from grind_core.actions.receipts import Receipt
from grind_core.actions.turn import Turn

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
    """Complete a quest and collect its XP. One that has a check must pass it."""
    typed, days, checked = " ".join(quest), ", ".join(on or ()), False

    def complete(turn: Turn, ended: str | None) -> Receipt:
        return complete_quest(turn, typed, on=days, amount=amount, ended=ended, checked=checked)

    try:
        act_past_timer(complete, as_json)
    except CheckNeeded as needed:
        from grind_cli.checking import require_passing

        require_passing(needed.quest)
        typed, checked = needed.quest.id, True
        act_past_timer(complete, as_json)
