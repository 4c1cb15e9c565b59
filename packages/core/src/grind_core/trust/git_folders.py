"""The places from which git would run code the next time the user calls it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grind_core.trust.workspace import is_there, real

CONTROLS = ("config", "config.worktree", "commondir", "hooks")
_POINTER = re.compile(
    r'(?:^|\])\s*(hookspath|path)\s*=\s*"?([^"\n;#]+)', re.IGNORECASE | re.MULTILINE
)
_DEEPEST_INCLUDE = 4


def is_git_folder(names: set[str]) -> bool:
    """Git goes by what a folder holds, whatever it is called."""
    lower = {name.lower() for name in names}
    return "head" in lower and ("commondir" in lower or {"objects", "refs"} <= lower)


def pointed_at(entry: Path) -> Path:
    """Where a `.git` or a `commondir` leads, be it a folder, a link or a file with a path in it."""
    if not entry.is_file():
        return real(entry)
    target = _read(entry).removeprefix("gitdir: ").rstrip("\r\n").partition("\0")[0]
    return real(entry.parent / target)


def git_code(folder: Path) -> Iterator[str]:
    """For a git folder: its settings and hooks, and whatever those point to."""
    yield from (f"{folder}/{name}" for name in CONTROLS)
    yield from links_in(folder / "hooks")
    for config in (folder / "config", folder / "config.worktree"):
        yield from _named_in(config, folder.parent)


def worktree_code(worktree: Path) -> Iterator[str]:
    """The same for a folder that holds a `.git`, whose hooks may lie among its own files."""
    entry = worktree / ".git"
    folder = pointed_at(entry)
    if folder != entry:
        yield str(entry)
    common = pointed_at(folder / "commondir") if (folder / "commondir").is_file() else folder
    for each in {folder, common}:
        yield from git_code(each)
    home = Path.home()
    for config in (common / "config", home / ".gitconfig", home / ".config/git/config"):
        yield from _named_in(config, worktree)


def links_in(folder: Path | str) -> Iterator[str]:
    if is_there(folder):
        with suppress(OSError), os.scandir(folder) as entries:
            yield from (entry.path for entry in entries if entry.is_symlink())


def _named_in(config: Path, worktree: Path, depth: int = 0) -> Iterator[str]:
    for key, value in _POINTER.findall(_read(config)):
        named = os.path.expanduser(value.strip().partition("\0")[0])
        if key.lower() == "hookspath":
            hooks = worktree / named
            # Husky's hooks in `_` only hand over to the scripts one folder up.
            yield str(hooks.parent if hooks.name == "_" else hooks)
            yield from links_in(hooks)
        elif depth < _DEEPEST_INCLUDE:
            yield str(config.parent / named)
            yield from _named_in(config.parent / named, worktree, depth + 1)


def _read(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return os.fsdecode(opened.read(1_000_000))
    return ""
