from typing import Annotated

import typer

from grind_cli.commands import quest as options
from grind_cli.output import AsJson
from grind_cli.playing import QuestWords, act
from grind_core.actions.editing import QuestEdit, edit_quest


def command(
    quest: QuestWords,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A new title, taken as it is.")
    ] = None,
    type: options.Type = None,
    difficulty: options.Difficulty = None,
    skills: options.Skills = None,
    due: options.Due = None,
    repeat: options.Repeat = None,
    target: options.Target = None,
    note: options.Note = None,
    parent: options.Parent = None,
    after: options.After = None,
    as_json: AsJson = False,
) -> None:
    """Change a quest. The value `none` clears a field. Past XP and streaks stay.

    `--skill` and `--after` replace the whole list.
    """
    edit = QuestEdit(
        title, type, difficulty, skills or None, due, repeat, target, note, parent, after or None
    )
    act(lambda turn: edit_quest(turn, " ".join(quest), edit), as_json, quest_as_json=True)
