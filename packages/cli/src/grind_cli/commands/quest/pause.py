from typing import Annotated

import typer

from grind_cli.commands.quest import Everything, Since, one_or_all
from grind_cli.output import AsJson
from grind_cli.playing import OptionalQuestWords, act
from grind_core.actions.resting import pause_quest


def command(
    quest: OptionalQuestWords = None,
    everything: Everything = False,
    until: Annotated[
        str | None, typer.Option(metavar="DAY", help="The last day off. Default: until resumed.")
    ] = None,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """Take days off from a quest, or from all of them. Streaks wait."""
    typed = one_or_all(quest, everything)
    act(
        lambda turn: pause_quest(turn, typed, until=until, since=since), as_json, quest_as_json=True
    )
