"""Slash commands. To add one, decorate a function with `@slash` in a module named in `_MODULES`."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from grind_core.errors import GrindError
from grind_core.text import shorten
from grind_tui.ink import Spans
from grind_tui.session import Session
from grind_tui.widgets.rows import Row

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage

Run = Callable[["ChatPage", str], object]
# For what is typed so far: the text to insert, its label and a detail.
Offers = Callable[[Session, str], Sequence[tuple[str, str, str]]]
_MODULES = {
    "game": "Play",
    "conversation": "Conversation",
    "companion": "Companion",
    "trust": "Companion",
    "forge": "In the background",
    "app": "App",
}
_ALIASES = {"exit": "quit", "resume": "sessions"}  # what other chats call them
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


def with_own_commands(session: Session) -> dict[str, Command]:
    """Grind's, then the user's Markdown commands and skills, which the agent expands."""
    from grind_core.extensions.commands import slash_commands

    def send(chat: "ChatPage", argument: str) -> None:
        chat.talk.say(chat.sent)

    commands = all_commands()
    for name, about, hint in slash_commands(session.db, session.settings, session.workspace):
        argument = f"[{hint.strip('[]') or '…'}]"
        own = Command(name, argument, name, about, "Prompts and agent skills", send)
        commands.setdefault(name.lower(), own)
    return commands


def find_command(session: Session, name: str) -> Command:
    if found := all_commands().get(name.lower()):
        return found
    commands = with_own_commands(session)
    if found := commands.get(name.lower()) or commands.get(_ALIASES.get(name.lower(), "")):
        return found
    close = get_close_matches(name[:40].lower(), commands, 1)
    cure = f"Did you mean /{close[0]}?" if close else "/help lists them."
    raise GrindError(f"There is no command /{shorten(name, 40)}. {cure}")


def choose(
    chat: "ChatPage",
    command: str,
    choices: Sequence[tuple[str, str]],
    now: str,
    note: Sequence[Spans] = (),
) -> None:
    """List what a command takes, then run it with the choice."""
    from grind_tui.screens.dialogs.dialog import Choice

    def row(word: str, about: str) -> Row:
        mark = "● " if word == now else "  "
        return Row(word, [(mark, "good"), (word.ljust(column), ""), (about, "dim")])

    def chosen(word: str | None) -> None:
        if word:
            chat.run_command(f"/{command} {word}")

    column = max(len(word) for word, _ in choices) + 2
    rows = [row(*choice) for choice in choices]
    chat.app.push_screen(Choice(command.title(), rows, note, start=now), chosen)


def among(choices: Iterable[tuple[str, str]], typed: str) -> list[tuple[str, str, str]]:
    """Offers, from words and their details."""
    return [(word, word, detail) for word, detail in choices if typed.lower() in word.lower()]
