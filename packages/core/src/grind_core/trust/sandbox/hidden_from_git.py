"""Keeping git working beside files that the sandbox hides.

A hidden file looks like a device, which stops git, and a hidden folder looks emptied. So for the
length of a command, untracked ones are excluded and tracked ones are marked skip-worktree.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grind_core.trust.git_folders import common_folder, pointed_at
from grind_core.trust.sandbox.layout import Layout
from grind_core.trust.workspace import is_within, real

Names = dict[str, list[str]]  # by checkout, the paths within it
_SKIP_WORKTREE = b"\x40\0"


def hidden_names(layout: Layout) -> Names:
    names: Names = {}
    innermost_first = sorted(layout.checkouts, key=len, reverse=True)
    for path in layout.hidden:
        top = next((top for top in innermost_first if path.startswith(f"{top}/")), None)
        if top and is_within(str(pointed_at(Path(top, ".git"))), layout.roots):
            names.setdefault(top, []).append(path[len(top) + 1 :])
    return names


def tracked(names: Names, *, skipped: bool) -> Names:
    """The files in the index at or under these names, with or without the mark."""
    found: Names = {}
    for top, some in names.items():
        # Asking git would cost a sandbox each time.
        index = _content(pointed_at(Path(top, ".git")) / "index")
        for name in some:
            for entry in re.finditer(re.escape(os.fsencode(name)) + rb"(/[^\0]*)?(?=\0)", index):
                # Before a path come the low byte of its length, and any further flags.
                lead = bytes([len(entry[0]) & 0xFF]) + _SKIP_WORKTREE * skipped
                if index.endswith(lead, 0, entry.start()):
                    found.setdefault(top, []).append(os.fsdecode(entry[0]))
    return found


def marking(names: Names, *, skipped: bool) -> Iterator[list[str]]:
    """Commands to run in the sandbox, since a repository's settings can make git run anything."""
    option = "--skip-worktree" if skipped else "--no-skip-worktree"
    for top, some in tracked(names, skipped=not skipped).items():
        yield ["git", "-C", top, "update-index", option, "--", *some]


def exclusions(names: Names, layout: Layout) -> dict[str, bytes]:
    """What to show in place of each repository's own list of files to ignore."""
    lists: dict[str, bytes] = {}
    for top, some in names.items():
        file = common_folder(pointed_at(Path(top, ".git"))) / "info/exclude"
        place = str(file)
        is_open = is_within(place, layout.roots) and not is_within(place, layout.hidden)
        if is_open and real(file) == file and file.is_file():
            lines = "".join("\n/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) for name in some)
            lists[place] = (lists.get(place) or _content(file)) + os.fsencode(f"{lines}\n")
    return lists


def _content(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            return file.read_bytes()
    return b""
