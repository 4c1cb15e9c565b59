"""Finding what needs protecting in a tree, listing only the folders that changed."""

import math
import os
import stat
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from grind_core.trust.git_folders import is_git_folder
from grind_core.trust.sandbox.watching import Watcher

# File times tick coarsely, so a listing this close to a change could miss the next one unnoticed.
_SETTLED_NS = 20_000_000
_WHOLE_SECOND_SETTLED_NS = 2_000_000_000


class Finding(NamedTuple):
    kind: str
    path: str


class Effort(NamedTuple):
    folders: float = math.inf
    deadline: float = math.inf
    watched: bool = True  # it will be searched again, so it is worth some of the rationed watches


class _Listing(NamedTuple):
    version: tuple[int, int] | None  # None when the folder's time cannot vouch for it
    folders: list[str]
    findings: list[Finding]


class Survey:
    def __init__(
        self,
        classify: Callable[[str], str | None],
        initials: tuple[str, ...] | None = None,
        familiar: tuple[str, ...] = (),
    ) -> None:
        """Only names that start with one of `initials`, in either case, are classified.

        A link is a finding if it leads out of its own folder, and into no `familiar` one.
        """
        self.classify, self._initials = classify, initials or ""
        self._familiar = tuple(f"{folder}/" for folder in familiar)
        self._listings: dict[str, _Listing] = {}
        # Whole trees of quiet folders, with the watcher's count of losses at the time.
        self._unchanged: dict[tuple[str, frozenset[str]], tuple[int, list[Finding]]] = {}
        self._watcher, self._lock = Watcher(), threading.Lock()
        self._identities: dict[str, tuple[int, int]] = {}

    def within(self, root: str) -> list[Finding]:
        """All of a tree that commands can write to, and so could hide things in."""
        return self._walk(root, frozenset(), Effort(), opens=True)

    def beyond(self, root: str, skipped: frozenset[str], effort: Effort) -> list[Finding]:
        """Shallow folders first, changing nothing. Whatever is not reached is `unsearched`."""
        return self._walk(root, skipped, effort, opens=False)

    def top_of(self, folder: str) -> list[Finding]:
        with self._lock:
            findings = self._listing(folder, watched=False, opens=False).findings
        return [finding for finding in findings if finding.kind == "hidden"]

    def _walk(
        self, root: str, skipped: frozenset[str], effort: Effort, *, opens: bool
    ) -> list[Finding]:
        found: list[Finding] = []
        waiting = [root]
        with self._lock:
            quiet = self._quiet_below(root) if effort.watched else set()
            losses, known = self._unchanged.get((root, skipped), (-1, found))
            if effort.watched and losses == self._watcher.losses:
                return known
            losses = self._watcher.losses
            for done, folder in enumerate(waiting):
                if folder in quiet:
                    listing = self._listings[folder]
                elif done < effort.folders and (not done or time.monotonic() < effort.deadline):
                    listing = self._listing(folder, watched=effort.watched, opens=opens)
                else:
                    tops = {left[len(root) + 1 :].partition("/")[0] for left in waiting[done:]}
                    return found + [Finding("unsearched", f"{root}/{top}") for top in sorted(tops)]
                if listing.folders:
                    waiting += [inner for inner in listing.folders if inner not in skipped]
                found += listing.findings
            if quiet.issuperset(waiting):
                self._unchanged[root, skipped] = losses, found
        return found

    def _quiet_below(self, root: str) -> set[str]:
        self._watcher.catch_up()
        with suppress(OSError):  # nothing watches the folders above the root
            status = os.lstat(root)
            if self._identities.get(root) != (status.st_dev, status.st_ino):
                self._identities[root] = status.st_dev, status.st_ino
                self._watcher.forget(f"{root}/")
        return self._watcher.quiet

    def _listing(self, folder: str, *, watched: bool, opens: bool) -> _Listing:
        try:
            listing = self._listings[folder] = self._list(folder, watched, opens)
        except OSError:
            self._watcher.doubt(folder)
            # A file in a folder that cannot be listed may still be opened by its name.
            return _Listing(None, [], [Finding("unsearched", folder)] * os.access(folder, os.X_OK))
        return listing

    def _list(self, folder: str, watched: bool, opens: bool) -> _Listing:
        if watched:
            self._watcher.watch(folder)
        status = os.lstat(folder)
        if status.st_mode & 0o500 != 0o500 and stat.S_ISDIR(status.st_mode):
            if not opens:
                raise PermissionError(folder)
            # A command could hide what it planted by making its folder unlistable.
            os.chmod(folder, stat.S_IMODE(status.st_mode) | 0o500)
        known, changed = self._listings.get(folder), status.st_ctime_ns
        if known and known.version == (status.st_ino, changed):
            return known
        settles = _SETTLED_NS if changed % 10**9 else _WHOLE_SECOND_SETTLED_NS
        version = (status.st_ino, changed) if time.time_ns() - changed > settles else None
        folders, findings, names = list[str](), list[Finding](), list[str]()
        for entry in list(os.scandir(folder)):
            names.append(name := entry.name.casefold())
            if name.startswith(self._initials) and (kind := self.classify(entry.path)):
                findings.append(Finding(kind, entry.path))
            if entry.is_symlink():
                findings += [Finding("link", entry.path)] * self._leads_away(entry.path, folder)
            elif entry.is_dir():
                folders.append(entry.path)
        findings += [Finding("worktree", folder)] * (".git" in names)
        if is_git_folder(names) or folder.lower().endswith("/.git"):
            findings.append(Finding("git", folder))
        return _Listing(version, folders, findings)

    def _leads_away(self, link: str, folder: str) -> bool:
        try:
            target = os.path.normpath(os.path.join(folder, os.readlink(link)))
        except OSError:
            return False
        return not f"{target}/".startswith((f"{folder}/", *self._familiar))
