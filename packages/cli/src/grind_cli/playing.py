"""What the game's commands share: running an action, and printing lines and receipts."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grind_cli import session
from grind_cli.offers import open_quests
from grind_cli.output import at_terminal, paint, print_json, say, warn
from grind_cli.waiting import still_working
from grind_core.actions.turn import Look, Turn, begin, look
from grind_core.display.lines import Line, wrapped
from grind_core.extensions.game_hooks import watch_game
from grind_core.text import printable

if TYPE_CHECKING:
    from grind_core.actions.receipts import Receipt

STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "strong": {"bold": True},
    "dim": {"dim": True},
    "good": {"colour": "green"},
    "warn": {"colour": "yellow"},
    "bad": {"colour": "red", "bold": True},
    "xp": {"colour": "magenta", "bold": True},
    "fire": {"colour": "yellow", "bold": True},
}


QuestWords = Annotated[
    list[str],
    typer.Argument(
        metavar="QUEST", help="Its id, or words from its title.", autocompletion=open_quests
    ),
]
OptionalQuestWords = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="QUEST", help="Its id, or words from its title.", autocompletion=open_quests
    ),
]


@contextmanager
def looking() -> Iterator[Look]:
    with still_working(), session.vault() as db, look(db) as seen:
        yield seen


def act(action: Callable[[Turn], "Receipt"], as_json: bool, *, quest_as_json: bool = False) -> None:
    """Run an action as the player, and print its receipt once it is saved."""
    watch_game()
    with still_working(), session.vault() as db, begin(db) as turn:
        receipt = action(turn)
    if as_json and quest_as_json and receipt.quest:
        print_json(receipt.quest._asdict() | {"batch": receipt.batch})
    elif as_json:
        print_json(receipt)
    else:
        from grind_core.display.receipts import receipt_lines

        show(receipt_lines(receipt, width()))


def act_past_timer(action: Callable[[Turn, str | None], "Receipt"], as_json: bool) -> None:
    """Like `act`. If a timer was left running, ask when the work ended and pass that on."""
    from grind_core.actions.timing import ForgottenTimer

    try:
        act(lambda turn: action(turn, None), as_json)
    except ForgottenTimer as forgotten:
        if not at_terminal():
            raise
        warn(forgotten.situation)
        ended = typer.prompt("When did the work end? (18:30, 45m, now or discard)", err=True)
        act(lambda turn: action(turn, ended), as_json)


def show(lines: Iterable[Line]) -> None:
    say(painted(lines))


def painted(lines: Iterable[Line]) -> str:
    columns = width()
    if columns is None:
        return printable("\n".join(["".join([text for text, _ in line]) for line in lines]))
    rows = (row for line in lines for row in wrapped(line, columns))
    return "\n".join(
        "".join(paint(text, **STYLES[tone]) for text, tone in row if text) for row in rows
    )


def width() -> int | None:
    """None for a pipe, which gets every line whole."""
    return typer.get_terminal_size().columns if sys.stdout.isatty() else None
