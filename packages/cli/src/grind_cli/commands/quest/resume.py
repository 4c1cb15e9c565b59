from typing import Annotated

import typer

from grind_cli.commands.quest import Everything, Since, one_or_all
from grind_cli.offers import resting_quests
from grind_cli.output import AsJson
from grind_cli.playing import act
from grind_core.actions.resting import resume_quest


def command(
    quest: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUEST", help="A paused or abandoned quest.", autocompletion=resting_quests
        ),
    ] = None,
    everything: Everything = False,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """End a pause, or reopen an abandoned quest."""
    typed = one_or_all(quest, everything)
    act(lambda turn: resume_quest(turn, typed, since=since), as_json, quest_as_json=True)
