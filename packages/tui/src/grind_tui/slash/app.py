"""Commands about the app itself."""

from typing import TYPE_CHECKING

from textual.theme import BUILTIN_THEMES

from grind_core.errors import GrindError
from grind_tui import themes
from grind_tui.ink import Spans
from grind_tui.screens.dialogs.dialog import Choice, Reading
from grind_tui.screens.page import PAGES
from grind_tui.slash import among, slash, with_own_commands
from grind_tui.widgets.rows import Row

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage

_THEMES = [
    (theme.name, "dark" if theme.dark else "light")
    for theme in (themes.DARK, themes.LIGHT, *BUILTIN_THEMES.values())
]
_COLUMN = 21
_KEYS = {
    "enter · ctrl+j": "Send · start a new line",
    "esc": "Stop the reply, keeping what arrived",
    "tab": "Complete a command, a quest or an @file",
    "↑ ↓ · pgup pgdn": "Earlier messages of yours · scroll",
    "shift+tab": "Walk the conversation: open, copy, undo",
    "ctrl+o": "Open or close all thoughts and tool calls",
    "ctrl+y · ctrl+z": "Copy the last reply · undo the last receipt",
    f"F1 to F{len(PAGES)}": ", ".join(name.title() for name in PAGES),
    "ctrl+b · ctrl+p": "Side panel · command palette",
}


@slash("/theme [NAME]", "Change the theme", lambda _, typed: among(_THEMES, typed))
def theme(chat: "ChatPage", typed: str) -> None:
    """Change the colours."""
    app, before = chat.app, chat.app.theme

    def wear(name: str) -> None:
        app.theme = name

    def keep(name: str | None) -> None:
        wear(name or before)
        if name:
            app.keep_setting("theme", name)

    if not typed:
        rows = [Row(name, [(f" {name}", "")], [(shade, "dim")]) for name, shade in _THEMES]
        app.push_screen(Choice("Theme", rows, start=before, preview=wear), keep)
    elif names := [
        n for n in (typed.lower(), f"grind-{typed.lower()}") if n in app.available_themes
    ]:
        keep(names[0])
    else:
        raise GrindError(f'There is no theme "{typed}". /theme alone lists them.')


@slash("/go PAGE", "Go to a page", lambda _, typed: among(((name, "") for name in PAGES), typed))
def go(chat: "ChatPage", typed: str) -> None:
    """Open today, quests, skills or stats."""
    if typed.lower() not in PAGES:
        raise GrindError(f"The pages are {', '.join(PAGES)}.")
    chat.app.call_later(chat.app.action_open, typed.lower())


@slash("/help", "Help")
def help_(chat: "ChatPage", typed: str) -> None:
    """List the commands and keys."""
    groups: dict[str, dict[str, str]] = {}
    for command in with_own_commands(chat.session).values():
        usage = f"/{command.name} {command.argument}"
        usage = usage if len(usage) <= _COLUMN else f"/{command.name}"
        groups.setdefault(command.group, {})[usage] = command.help
    lines: list[Spans] = []
    for heading, entries in (groups | {"Keys": _KEYS}).items():
        lines += [[], [(heading, "key")]]
        lines += [[(f"{name:<{_COLUMN}} ", "cool"), (about, "")] for name, about in entries.items()]
    chat.app.push_screen(Reading("Help", lines[1:]))


@slash("/quit", "Quit")
def quit_(chat: "ChatPage", typed: str) -> None:
    """Leave Grind; so does ctrl+q."""
    chat.app.exit()
