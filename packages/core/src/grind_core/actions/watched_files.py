"""The newest change to a file, within a folder, or among the matches of a pattern."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError

MOST_FILES = 20_000
_UNWATCHED = ("node_modules", "__pycache__")
_SCRATCH_ENDINGS = ("~", ".swp", ".tmp", "#")


class Change(NamedTuple):
    nanoseconds: int = 0
    path: str = ""


def split_pattern(watch: str) -> tuple[Path, str]:
    """The fixed start of a path, and the rest from its first `*` on."""
    parts = Path(watch).parts
    first = next((n for n, part in enumerate(parts) if "*" in part), len(parts))
    return Path(*parts[:first]), "/".join(parts[first:])


def newest_change(watch: str) -> Change:
    root, pattern = split_pattern(watch)
    latest = time.time_ns() + 60 * 10**9  # a file dated years ahead would hide every change
    if not root.is_dir():
        if pattern or not root.parent.is_dir():
            raise GrindError(f"The folder {root if pattern else root.parent} does not exist.")
        written = root.stat().st_mtime_ns if root.exists() else latest
        return Change(written, str(root)) if written < latest else Change()
    depth = pattern.count("/") if pattern and "**" not in pattern else 100
    entries = list(islice(_entries(str(root), depth), MOST_FILES + 1))
    if len(entries) > MOST_FILES:
        raise GrindError(f"{root} holds over {MOST_FILES:,} files. Watch a smaller folder.")
    wanted, start, newest = pattern.split("/"), len(str(root).rstrip("/")) + 1, Change()
    for entry in entries:
        with suppress(OSError):  # it was removed meanwhile
            if entry.is_file() and (not pattern or _fits(entry.path[start:].split("/"), wanted)):
                change = Change(entry.stat().st_mtime_ns, entry.path)
                newest = max(newest, change) if change.nanoseconds < latest else newest
    return newest


def refuse_unmatchable(watch: str) -> None:
    root, pattern = split_pattern(watch)
    unread = pattern if root.exists() else root.name + pattern
    if re.search(r"\{.*,.*\}", unread) or ("?" in unread and not pattern):
        raise GrindError("A pattern needs a `*`, and takes no {a,b}. Make a rule for each kind.")
    if any(map(_is_ignored, filter(None, pattern.split("/")))):
        raise GrindError(
            f"{pattern} matches only files that a rule ignores, such as hidden ones. "
            "Name the one file instead."
        )


def _fits(names: list[str], pattern: list[str]) -> bool:
    """A `*` stays within one name, and `**` stands for any folders."""
    if not pattern or not names:
        return not pattern and not names
    if pattern[:2] == ["**", "**"]:
        return _fits(names, pattern[1:])
    if pattern[0] == "**":
        return not pattern[1:] or any(_fits(names[n:], pattern[1:]) for n in range(len(names)))
    if "**" in pattern[0]:  # as in **.md
        return fnmatch("/".join(names), "/".join(pattern))
    return fnmatch(names[0], pattern[0]) and _fits(names[1:], pattern[1:])


def _is_ignored(name: str) -> bool:
    return name[0] == "." or name in _UNWATCHED or name.endswith(_SCRATCH_ENDINGS)


def _entries(folder: str, depth: int) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _is_ignored(entry.name):
                continue
            yield entry
            if depth and entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path, depth - 1)
