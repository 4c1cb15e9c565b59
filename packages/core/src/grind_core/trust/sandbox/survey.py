"""Finding what needs protecting in a tree, at the cost of one `stat` for each unchanged folder."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from grind_core.trust.git_folders import is_git_folder

# File times tick coarsely, so a listing this close to a change could miss the next one unnoticed.
_SETTLED_NS = 20_000_000
_WHOLE_SECOND_SETTLED_NS = 2_000_000_000
_MOST_NEIGHBOURS = 400


class Finding(NamedTuple):
    kind: str
    path: str


class _Listing(NamedTuple):
    changed: int
    folders: list[str]
    findings: list[Finding]


class Survey:
    def __init__(self, classify: Callable[[os.DirEntry[str]], str | None]) -> None:
        self.classify = classify
        self._listings: dict[str, _Listing] = {}

    def within(self, root: str) -> list[Finding]:
        found: list[Finding] = []
        waiting = [root]
        while waiting:
            _, folders, findings = self._listing(waiting.pop(), insist=True)
            waiting += folders
            found += findings
        return found

    def around(self, starts: list[str], depth: int) -> list[Finding]:
        """The upper reaches of trees too large to walk, such as the home folder."""
        found: list[Finding] = []
        waiting = deque((start, 0) for start in starts)
        seen: set[str] = set()
        while waiting and len(seen) < _MOST_NEIGHBOURS:
            folder, level = waiting.popleft()
            if folder in seen:
                continue
            seen.add(folder)
            _, folders, findings = self._listing(folder, insist=False)
            found += findings
            is_project = level > 0 and f"{folder}/.git" in folders
            if level < depth and not is_project:
                waiting += ((f, level + 1) for f in folders if "/." not in f[len(folder) :])
        return found

    def _listing(self, folder: str, *, insist: bool) -> _Listing:
        try:
            status = os.lstat(folder)
        except OSError:
            return _Listing(0, [], [])
        known = self._listings.get(folder)
        changed = status.st_ctime_ns
        if known and known.changed == changed:
            return known
        settles = _SETTLED_NS if changed % 10**9 else _WHOLE_SECOND_SETTLED_NS
        settled = time.time_ns() - changed > settles
        entries: list[os.DirEntry[str]] = []
        with suppress(OSError):
            # A command could hide what it planted by making its folder unlistable.
            if insist and status.st_mode & 0o500 != 0o500 and stat.S_ISDIR(status.st_mode):
                os.chmod(folder, stat.S_IMODE(status.st_mode) | 0o500)
            entries = list(os.scandir(folder))
        findings = [Finding(kind, e.path) for e in entries if (kind := self.classify(e))]
        findings += [Finding("worktree", folder) for e in entries if e.name.lower() == ".git"]
        if is_git_folder({entry.name for entry in entries}) or folder.lower().endswith("/.git"):
            findings.append(Finding("git", folder))
        folders = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        listing = _Listing(changed, folders, findings)
        if settled and entries:
            self._listings[folder] = listing
        return listing
