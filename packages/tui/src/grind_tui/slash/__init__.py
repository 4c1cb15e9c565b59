"""Slash commands. To add one, decorate a function with `@slash` in a module named in `_MODULES`."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from grind_core.errors import GrindError
from grind_core.text import shorten
from grind_tui.session import Session

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage

Run = Callable[["ChatPage", str], object]
# For what is typed so far: the text to insert, its label and a detail.
Offers = Callable[[Session, str], Sequence[tuple[str, str, str]]]
_MODULES = {"game": "Play", "conversation": "Conversation", "companion": "Companion", "app": "App"}
_registered: list["Command"] = []


class Command(NamedTuple):
    name: str
    argument: str  # as the help shows it; in brackets if it may be left out
    title: str  # in the command palette
    help: str
    group: str
    run: Run
    offers: Offers | None = None

    @property
    def needs_argument(self) -> bool:
        return self.argument[:1] not in ("", "[")

    def invoke(self, chat: "ChatPage", argument: str) -> None:
        if self.needs_argument and not argument:
            raise GrindError(f"Say more: /{self.name} {self.argument}")
        if argument and not self.argument:
            raise GrindError(f"/{self.name} takes nothing after it.")
        self.run(chat, argument)


def slash(usage: str, title: str, offers: Offers | None = None) -> Callable[[Run], Run]:
    """Register `run(chat, argument)`. Its docstring is its help, and it refuses with GrindError."""

    def register(run: Run) -> Run:
        name, _, argument = usage.removeprefix("/").partition(" ")
        group, help = _MODULES[run.__module__.rpartition(".")[2]], (run.__doc__ or "").rstrip(".")
        _registered.append(Command(name, argument, title, help, group, run, offers))
        return run

    return register


def all_commands() -> dict[str, Command]:
    for module in _MODULES:
        import_module(f"{__name__}.{module}")
    groups = list(_MODULES.values())
    ordered = sorted(_registered, key=lambda command: groups.index(command.group))
    return {command.name: command for command in ordered}


def find_command(name: str) -> Command:
    commands = all_commands()
    if found := commands.get(name.lower()):
        return found
    close = get_close_matches(name[:40].lower(), commands, 1)
    cure = f"Did you mean /{close[0]}?" if close else "/help lists them."
    raise GrindError(f"There is no command /{shorten(name, 40)}. {cure}")


def among(choices: Iterable[tuple[str, str]], typed: str) -> list[tuple[str, str, str]]:
    """Offers, from words and their details."""
    return [(word, word, detail) for word, detail in choices if typed.lower() in word.lower()]
