"""`grind quest` and what its commands share."""

from collections.abc import Sequence
from typing import Annotated

import typer

from grind_cli.offers import known_skills, open_quests
from grind_cli.output import AsJson, is_bare
from grind_core.game.quests import QUEST_TYPES
from grind_core.game.xp import DIFFICULTIES

PANEL = "Play"
ALIASES = {"done": "done", "start": "start", "stop": "stop", "rm": "quest.delete"}

Type = Annotated[
    str | None,
    typer.Option(
        "--type",
        metavar="TYPE",
        help="bounty, daily, weekly, ritual, epic or chain.",
        autocompletion=lambda: list(QUEST_TYPES),
    ),
]
Difficulty = Annotated[
    str | None,
    typer.Option(
        metavar="LEVEL",
        help="easy, medium (the default), hard or epic.",
        autocompletion=lambda: list(DIFFICULTIES),
    ),
]
Skills = Annotated[
    list[str] | None,
    typer.Option(
        "--skill",
        metavar="SKILL",
        help="A path such as fitness/cardio. Repeat it for more.",
        autocompletion=known_skills,
    ),
]
Due = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help='"friday 5pm", "in 2 weeks". For a habit, its first day.'),
]
Repeat = Annotated[
    str | None,
    typer.Option(
        metavar="RULE", help='"3x a week", "every mon, thu", "7 days after done", or an RRULE.'
    ),
]
Target = Annotated[
    str | None,
    typer.Option(metavar="AMOUNT", help='A habit\'s amount for a day: "20 pages", "30 min".'),
]
Parent = Annotated[
    str | None,
    typer.Option(metavar="QUEST", help="The goal it is a step of.", autocompletion=open_quests),
]
After = Annotated[
    list[str] | None,
    typer.Option(
        metavar="QUEST",
        help="A quest it waits for. Repeat it for more.",
        autocompletion=open_quests,
    ),
]
Note = Annotated[str | None, typer.Option(metavar="TEXT", help="Anything worth keeping with it.")]
Everything = Annotated[bool, typer.Option("--all", help="Every quest.")]
Since = Annotated[
    str | None,
    typer.Option("--from", metavar="DAY", help="The first day, up to a week back. Default: today."),
]


def one_or_all(words: Sequence[str] | None, everything: bool) -> str | None:
    if bool(words) == everything:
        raise typer.BadParameter("name one quest, or give --all.")
    return " ".join(words) if words else None


def command(context: typer.Context, as_json: AsJson = False) -> None:
    """Add, list and change quests."""
    if is_bare(context, as_json):
        from grind_cli.commands.quest.list import command as list_open

        list_open(as_json=as_json)
