from typing import Annotated

import typer

from grind_cli.output import AsJson
from grind_cli.playing import QuestWords, act
from grind_core.actions.resting import skip_quest


def command(
    quest: QuestWords,
    on: Annotated[
        str | None, typer.Option(metavar="DAY", help="Another day, up to a week back.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Skip a habit's day, week or occurrence. It pays nothing and breaks nothing."""
    act(lambda turn: skip_quest(turn, " ".join(quest), on=on), as_json, quest_as_json=True)
