"""Slash commands written in Markdown. An agent skill can be run as one too."""

import re
import shlex
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.extensions.agent_skills import instructions
from grind_core.extensions.bundles import SHIPPED, USER
from grind_core.extensions.catalog import Catalog, load_catalog
from grind_core.extensions.sheets import Sheet
from grind_core.extensions.tool_lists import names_listed
from grind_core.settings import Settings
from grind_core.vault import Vault

_TYPED = re.compile(r"\s*/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)
_PLACE = re.compile(r"\$(ARGUMENTS\b|[1-9](?!\d|[.,]\d))")


class SlashCommand(NamedTuple):
    name: str
    description: str
    hint: str  # the arguments that it takes


class Expansion(NamedTuple):
    instructions: str
    tools: list[str]  # all of them if empty
    is_outside: bool  # written by neither the user nor Grind


def slash_commands(db: Vault, settings: Settings, workspace: Path) -> list[SlashCommand]:
    sheets = _runnable(load_catalog(db, settings, workspace))
    return [
        SlashCommand(name, sheet.description, sheet.field("argument-hint"))
        for name, sheet in sorted(sheets.items())
    ]


def expand(text: str, catalog: Catalog, level: int) -> Expansion | None:
    """None if the text is no command, such as one that starts with a path."""
    typed = _TYPED.fullmatch(text)
    if not typed:
        return None
    name, arguments, sheets = typed[1].lower(), (typed[2] or "").strip(), _runnable(catalog)
    if name not in sheets:
        if meant := get_close_matches(name, sheets, 1, 0.75):
            raise GrindError(f"There is no command /{name}. Did you mean /{meant[0]}?")
        return None
    sheet = sheets[name]
    body = _filled(sheet.body, arguments)
    is_outside = sheet.origin not in (SHIPPED, USER)
    if name not in catalog.commands:
        return Expansion(instructions(sheet, level, body), [], is_outside)
    tools = names_listed(sheet.field("allowed-tools") or sheet.field("tools"))
    return Expansion(body, tools, is_outside)


def _runnable(catalog: Catalog) -> dict[str, Sheet]:
    sheets = catalog.agent_skills | catalog.commands
    return {name: sheet for name, sheet in sheets.items() if sheet.flag("user-invocable", True)}


def _filled(body: str, arguments: str) -> str:
    try:
        words = shlex.split(arguments.replace("\\", "\\\\").replace("'", "\\'"))
    except ValueError:  # a quote that is never closed
        words = arguments.split()
    values = {str(place): word.replace("\\'", "'") for place, word in enumerate(words, 1)}
    return _PLACE.sub(lambda found: (values | {"ARGUMENTS": arguments}).get(found[1], ""), body)
