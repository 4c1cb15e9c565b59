"""Knowing which folders are unchanged without looking at them, through Linux's inotify."""

import ctypes
import os
import struct
import sys
import weakref
from contextlib import suppress

_MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x40, 0x80, 0x100, 0x200
_OVERFLOW, _IGNORED, _ONLY_FOLDER, _NO_FOLLOW, _IS_FOLDER = (
    0x4000,
    0x8000,
    1 << 24,
    1 << 25,
    1 << 30,
)
_WANTED = _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE | _ONLY_FOLDER | _NO_FOLLOW
_EVENT = struct.Struct("iIII")
# ext4, XFS, Btrfs, tmpfs, ZFS, F2FS and overlayfs. Others can change from another machine, unseen.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x2FC12FC1, 0xF2F52010, 0x794C7630}
# Watches are rationed, and the user's editor needs some too.
_MOST_WATCHES, _MOST_MOVES = 20_000, 50


class Watcher:
    """Where it cannot watch, `quiet` stays empty, and each folder is looked at."""

    def __init__(self) -> None:
        self.quiet: set[str] = set()
        self.losses = 0  # goes up whenever a folder stops being quiet
        self._folders: dict[int, str] = {}
        self._local: dict[int, bool] = {}
        self._libc = ctypes.CDLL(None)
        flags = os.O_NONBLOCK | os.O_CLOEXEC
        self._events: int = self._libc.inotify_init1(flags) if sys.platform == "linux" else -1
        if self._events >= 0:
            weakref.finalize(self, os.close, self._events)

    def watch(self, folder: str) -> None:
        """Call this before looking at the folder, so that no change falls between the two."""
        if self._events < 0 or len(self.quiet) >= _MOST_WATCHES:
            return
        name, device = os.fsencode(folder), os.lstat(folder).st_dev
        if device not in self._local:
            system = (ctypes.c_ulong * 32)()
            self._local[device] = not self._libc.statfs(name, system) and system[0] in _LOCAL
        if self._local[device]:
            watch = self._libc.inotify_add_watch(self._events, name, _WANTED)
            if watch >= 0:
                self.doubt(self._folders.get(watch, ""))  # its name before a move
                self._folders[watch] = folder
                self.quiet.add(folder)

    def doubt(self, *folders: str) -> None:
        self.losses += not self.quiet.isdisjoint(folders)
        self.quiet.difference_update(folders)

    def forget(self, *trees: str) -> None:
        """Each name ends in a slash."""
        self.doubt(*(folder for folder in self.quiet if f"{folder}/".startswith(trees)))

    def catch_up(self) -> None:
        moved: set[str] = set()
        with suppress(OSError):
            while events := os.read(self._events, 1 << 16):
                at = 0
                while at < len(events):
                    watch, kind, _, size = _EVENT.unpack_from(events, at)
                    at += _EVENT.size + size
                    self._note(watch, kind, events[at - size : at].rstrip(b"\0"), moved)
        if len(moved) > _MOST_MOVES:
            self.doubt(*self.quiet)
        elif moved:
            self.forget(*moved)

    def _note(self, watch: int, kind: int, name: bytes, moved: set[str]) -> None:
        folder = self._folders.get(watch, "")
        self.doubt(folder)
        if kind & _OVERFLOW:
            self.doubt(*self.quiet)
        elif kind & _IGNORED:
            self._folders.pop(watch, None)
        elif kind & _IS_FOLDER:
            self.doubt(inner := f"{folder}/{os.fsdecode(name)}")
            if kind & (_MOVED_FROM | _MOVED_TO):
                moved.add(f"{inner}/")
