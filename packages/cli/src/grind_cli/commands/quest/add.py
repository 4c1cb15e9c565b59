from typing import Annotated

import typer

from grind_cli.commands import quest as options
from grind_cli.output import AsJson
from grind_cli.playing import act
from grind_core.actions.adding import NewQuest, add_quest


def command(
    text: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="The title, then any date or schedule.")
    ],
    type: options.Type = None,
    difficulty: options.Difficulty = None,
    skills: options.Skills = None,
    due: options.Due = None,
    repeat: options.Repeat = None,
    target: options.Target = None,
    note: options.Note = None,
    parent: options.Parent = None,
    after: options.After = None,
    step: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A step of this goal. Repeat it for more."),
    ] = None,
    literal: Annotated[
        bool, typer.Option("--literal", help="Keep all of TEXT as the title.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a quest.

    A schedule or a date at the end of TEXT is understood, as are `#skill` and `!difficulty`:

    `grind quest add 'Run 5k every mon, wed, fri #fitness/cardio !hard'`

    The type follows from that. A bounty is done once. A daily, a weekly (so many days in each
    week) and a ritual (any other schedule) are habits. An epic has steps in any order, and a
    chain one after another.
    """
    steps = [NewQuest(title, literal=literal) for title in step or ()]
    new = NewQuest(
        " ".join(text),
        type,
        difficulty,
        skills or (),
        due,
        repeat,
        target,
        note or "",
        parent,
        after or (),
        steps,
        literal,
    )
    act(lambda turn: add_quest(turn, new), as_json, quest_as_json=True)
