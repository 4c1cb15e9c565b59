"""Finding what needs protecting in a tree, listing only the folders that changed."""

import os
import stat
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from heapq import heappop, heappush
from typing import NamedTuple

from grind_core.trust.git_folders import is_git_folder
from grind_core.trust.sandbox.watching import Watcher

# File times tick coarsely, so a listing this close to a change could miss the next one unnoticed.
_SETTLED_NS = 20_000_000
_WHOLE_SECOND_SETTLED_NS = 2_000_000_000
_MOST_NEIGHBOURS = 1000


class Finding(NamedTuple):
    kind: str
    path: str


class _Listing(NamedTuple):
    version: tuple[int, int] | None  # None when the folder's time cannot vouch for it
    folders: list[str]
    findings: list[Finding]


class Survey:
    def __init__(
        self,
        classify: Callable[[os.DirEntry[str]], str | None],
        initials: tuple[str, ...] | None = None,
    ) -> None:
        """Only names that start with one of `initials`, in either case, are classified."""
        self.classify, self._initials = classify, initials or ""
        self._listings: dict[str, _Listing] = {}
        self._neighbours: dict[str, _Listing] = {}
        self._watcher, self._lock = Watcher(), threading.Lock()
        self._identities: dict[str, tuple[int, int]] = {}

    def within(self, root: str) -> list[Finding]:
        found: list[Finding] = []
        waiting, quiet = [root], self._watcher.quiet
        with self._lock:
            self._watcher.catch_up()
            with suppress(OSError):  # nothing watches the folders above the root
                status = os.lstat(root)
                if self._identities.get(root, (0, 0)) != (status.st_dev, status.st_ino):
                    self._identities[root] = status.st_dev, status.st_ino
                    quiet.clear()
            while waiting:
                folder = waiting.pop()
                known = self._listings.get(folder) if folder in quiet else None
                _, folders, findings = known or self._listing(folder, inside=True)
                waiting += folders
                found += findings
        return found

    def around(self, starts: list[str], skipped: list[str], depth: int = 100) -> list[Finding]:
        """Trees too large to walk, such as the home folder: as much as a fixed effort reaches."""
        found: list[Finding] = []
        waiting = [(0, 0, start) for start in starts]
        for _ in range(_MOST_NEIGHBOURS):
            if not waiting:
                break
            rank, level, folder = heappop(waiting)
            if folder in skipped:
                continue
            _, folders, findings = self._listing(folder, inside=False)
            found += findings
            # Most keys lie at the top of a project, so finding projects comes before entering one.
            rank += 3 if level and f"{folder}/.git" in folders else 1
            for inner in folders if level < depth else ():
                if not inner.startswith((".", "node_modules", "__pycache__"), len(folder) + 1):
                    heappush(waiting, (rank, level + 1, inner))
        return found

    def _listing(self, folder: str, *, inside: bool) -> _Listing:
        try:
            status = os.lstat(folder)
            if inside and self._watcher.watch(folder, status.st_dev):
                status = os.lstat(folder)
        except OSError:
            return _Listing(None, [], [])
        listings = self._listings if inside else self._neighbours
        known, changed = listings.get(folder), status.st_ctime_ns
        if known and known.version == (status.st_ino, changed):
            return known
        settles = _SETTLED_NS if changed % 10**9 else _WHOLE_SECOND_SETTLED_NS
        settled = time.time_ns() - changed > settles
        entries: list[os.DirEntry[str]] = []
        with suppress(OSError):
            # A command could hide what it planted by making its folder unlistable.
            if inside and status.st_mode & 0o500 != 0o500 and stat.S_ISDIR(status.st_mode):
                os.chmod(folder, stat.S_IMODE(status.st_mode) | 0o500)
            entries = list(os.scandir(folder))
        names = [entry.name.casefold() for entry in entries]
        likely = [e for e, n in zip(entries, names, strict=True) if n.startswith(self._initials)]
        findings = [Finding(kind, e.path) for e in likely if (kind := self.classify(e))]
        findings += [Finding("worktree", folder)] * (".git" in names)
        if is_git_folder(names) or folder.lower().endswith("/.git"):
            findings.append(Finding("git", folder))
        folders = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        version = (status.st_ino, changed) if settled and entries else None
        listings[folder] = _Listing(version, folders, findings)
        return listings[folder]
