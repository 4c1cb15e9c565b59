from typing import Annotated

import typer

from grind_cli.offers import rewards_by_word
from grind_cli.output import AsJson, is_bare, print_json
from grind_cli.playing import act, looking, show, width
from grind_core.actions import rewards
from grind_core.actions.player import status
from grind_core.display.player import reward_lines

PANEL = "Play"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")
Title = Annotated[
    list[str],
    typer.Argument(
        metavar="TITLE", help="Its title, or words from it.", autocompletion=rewards_by_word
    ),
]


@command.callback(invoke_without_command=True)
def shop(context: typer.Context, as_json: AsJson = False) -> None:
    """Treats you define and buy with gold."""
    if is_bare(context, as_json):
        list_(as_json)


@command.command("list")
def list_(as_json: AsJson = False) -> None:
    """Your rewards and your gold."""
    with looking() as seen:
        gold, listed = status(seen).gold, rewards.list_rewards(seen)
    print_json({"gold": gold, "rewards": listed}) if as_json else show(
        reward_lines(listed, gold, width())
    )


@command.command()
def add(
    title: Annotated[list[str], typer.Argument(metavar="TITLE", help='Such as "Film night".')],
    cost: Annotated[int, typer.Option(metavar="GOLD", help="Its price. A medium quest pays 3.")],
    as_json: AsJson = False,
) -> None:
    """Define a reward, or change its price."""
    act(lambda turn: rewards.define_reward(turn, " ".join(title), cost), as_json)


@command.command()
def buy(title: Title, as_json: AsJson = False) -> None:
    """Spend gold on a reward."""
    act(lambda turn: rewards.buy_reward(turn, " ".join(title)), as_json)


@command.command()
def remove(title: Title, as_json: AsJson = False) -> None:
    """Take a reward off the list."""
    act(lambda turn: rewards.remove_reward(turn, " ".join(title)), as_json)
