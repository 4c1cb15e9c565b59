"""What could come next in the input: a command, its argument, a quest or a file."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grind_tui.session import Session
from grind_tui.slash import all_commands, with_own_commands
from grind_tui.slash.game import open_quests

MOST_OFFERS = 40
MOST_ENTRIES = 3_000  # looked at when searching below the workspace for a name
_SKIPPED = {"node_modules", "__pycache__", "target", "venv"}
_MENTION = re.compile(r'(?<!\S)@("[^"]*|\S*)$')


class Offer(NamedTuple):
    start: int  # where, in the text before the cursor, it takes over
    text: str
    label: str
    detail: str = ""
    sends: bool = False  # whether nothing more need be typed
    is_name: bool = False  # a command's name, which Enter takes even if nobody moved to it


def offers_for(session: Session, typed: str, *, asked: bool = False) -> list[Offer]:
    """`typed` is the text before the cursor. Quests in a sentence are offered only when `asked`."""
    if mention := _MENTION.search(typed[-500:]):
        start = len(typed) - len(mention[0])
        names = islice(_files(session.workspace, mention[1].lstrip('"')), MOST_OFFERS)
        return [Offer(start, _mention(name), name) for name in names]
    if command := re.fullmatch(r"/([\w:-]*)( +(.{0,200}))?", typed):
        if command[2] is None:
            return _commands(session, command[1].lower())
        known = all_commands().get(command[1].lower())
        if known and known.offers:
            choices = known.offers(session, command[3])
            return [Offer(command.start(3), *choice, sends=True) for choice in choices]
    if asked and (word := re.search(r"\w+$", typed[-100:])):
        start = len(typed) - len(word[0])
        return [Offer(start, f"{t} ", t, detail) for _, t, detail in open_quests(session, word[0])]
    return []


def _commands(session: Session, start: str) -> list[Offer]:
    found = [
        command for name, command in with_own_commands(session).items() if name.startswith(start)
    ]
    found.sort(key=lambda command: command.name != start)
    return [
        Offer(
            0,
            f"/{one.name}" + " " * bool(one.argument),
            f"/{one.name} {one.argument}",
            one.help,
            sends=not one.needs_argument,
            is_name=True,
        )
        for one in found
    ]


def _mention(name: str) -> str:
    quote = '"' * (" " in name)
    return f"@{quote}{name}" + ("" if name.endswith("/") else f"{quote} ")


def _files(workspace: Path, typed: str) -> Iterator[str]:
    """What has the typed part in its name: in that folder, and then below it."""
    folder, slash, start = typed.rpartition("/")
    folder, wanted = folder + slash, start.casefold()
    pending, budget = [folder], MOST_ENTRIES
    for inner in pending:
        entries: list[os.DirEntry[str]] = []
        with (
            suppress(OSError, ValueError),
            os.scandir(workspace / os.path.expanduser(inner)) as listing,
        ):
            entries = sorted(islice(listing, budget), key=lambda entry: entry.name.casefold())
        for entry in entries:
            name, is_folder = entry.name, os.path.isdir(entry)
            if not name.isprintable() or (name.startswith(".") and not start.startswith(".")):
                continue
            path = inner + name + "/" * is_folder
            if wanted in name.casefold() and (inner == folder or not is_folder):
                yield path
            if is_folder and start and name not in _SKIPPED and not name.startswith("."):
                pending.append(path)
        if (budget := budget - len(entries) - 1) <= 0:
            return
