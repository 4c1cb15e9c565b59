"""The newest change to a file, within a folder, or among the matches of a pattern."""

import os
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
    if not root.is_dir():
        if pattern or not root.parent.is_dir():
            raise GrindError(f"The folder {root if pattern else root.parent} does not exist.")
        return Change(root.stat().st_mtime_ns, str(root)) if root.exists() else Change()
    depth = pattern.count("/") if pattern and "**" not in pattern else 100
    entries = list(islice(_entries(str(root), depth), MOST_FILES + 1))
    if len(entries) > MOST_FILES:
        raise GrindError(f"{root} holds over {MOST_FILES:,} files. Watch a smaller folder.")
    wanted, start, newest = pattern.replace("**/", "*"), len(str(root).rstrip("/")) + 1, Change()
    latest = time.time_ns() + 60 * 10**9  # a file dated years ahead would hide every change
    for entry in entries:
        with suppress(OSError):  # it was removed meanwhile
            if entry.is_file() and (not wanted or fnmatch(entry.path[start:], wanted)):
                change = Change(entry.stat().st_mtime_ns, entry.path)
                newest = max(newest, change) if change.nanoseconds < latest else newest
    return newest


def _entries(folder: str, depth: int) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name[0] == "." or name in _UNWATCHED or name.endswith(_SCRATCH_ENDINGS):
                continue
            yield entry
            if depth and entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path, depth - 1)
