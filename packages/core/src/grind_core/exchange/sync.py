"""Joining several devices through a folder that something else keeps in step.

A device's file has one batch on each line, with a checksum, so a half-copied file gives whole
batches or none. A device adds to its own file whatever it holds that no file in the folder does.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from grind_core.actions.turn import Look, load_calendar
from grind_core.errors import GrindError
from grind_core.exchange.checking import VERSION, as_json, checked_fact
from grind_core.exchange.files import read_file, replacing
from grind_core.exchange.haul import Skipped
from grind_core.game.days import Calendar
from grind_core.game.facts import Fact
from grind_core.vault import Vault, entries, ledger, merging
from grind_core.vault.merging import Version, version_of


class Synced(NamedTuple):
    folder: Path
    device: str
    other_files: int
    received: int  # changes, each a batch
    sent: int
    xp: int
    skipped: list[Skipped]


def sync(db: Vault, folder: Path | None = None, calendar: Calendar | None = None) -> Synced:
    """Take what the other devices wrote, and write what they lack. The folder is remembered."""
    folder, seen = _chosen(db, folder), Look(db, calendar or load_calendar())
    merging.make_room(db)
    with db.write():
        device = ledger.device_id(db)
        shared = _Folder(folder, f"grind-{device}.jsonl")
        marks = db.local("sync_marks", {})
        row = marks["ledger"][0] if marks.get("ledger") else 0
        # Everything up to the marks was exchanged last time, if both sides still start that way.
        if merging.bookmark(db, row) != marks.get("ledger") or not shared.skip(marks.get("files")):
            row = 0
        before, incoming = entries.player_counts(db)["xp"], shared.read(db)
        unsent = shared.lacks(merging.versions_since(db, row))
        taken = merging.merge(db, incoming, seen.today, seen.calendar.week_start)
        sent = shared.write(_lines_for(db, unsent))
        db.set_local("sync_folder", str(folder))
        db.set_local("sync_marks", {"ledger": merging.bookmark(db), "files": shared.marks()})
        xp = entries.player_counts(db)["xp"] - before
    received = len({fact.batch for fact in taken})
    return Synced(folder, device, len(shared.files) - 1, received, sent, xp, shared.skipped)


def _chosen(db: Vault, folder: Path | None) -> Path:
    remembered = db.local("sync_folder")
    if not folder and not remembered:
        raise GrindError("Name a folder that your devices share: grind sync ~/Sync/grind")
    chosen = (folder or Path(remembered)).expanduser().absolute()
    # A known folder that has gone is a drive that is not mounted. A new one there would hide that.
    if not chosen.exists() and str(chosen) != remembered and chosen.parent.is_dir():
        chosen.mkdir(mode=0o700)
    if not chosen.is_dir():
        raise GrindError(f"{chosen} is not a folder. Mount or make it, or name another.")
    return chosen


class _Folder:
    """The files of every device, this one's included."""

    def __init__(self, folder: Path, own: str) -> None:
        self.own = folder / own
        self.files = {own: b""}
        self.skipped: list[Skipped] = []
        self._published: set[tuple[str, Version]] = set()
        self._known: dict[str, int] = {}  # how many bytes of each file need no reading
        self._faulty: dict[str, set[bytes]] = defaultdict(set)
        for path in sorted(folder.glob("grind-*.jsonl")):
            try:
                self.files[path.name] = read_file(path)
            except (OSError, GrindError) as error:
                if path == self.own:
                    raise
                self.skipped.append(Skipped(path.name, f"cannot be read: {error}"))

    def skip(self, marks: dict[str, list[int]] | None) -> bool:
        """Pass over what was read last time, if each file still starts with it."""
        if not marks or any(
            zlib.crc32(memoryview(self.files.get(name, b""))[:size]) != checksum
            for name, (size, checksum) in marks.items()
        ):
            return False
        self._known = {name: size for name, (size, _) in marks.items()}
        return True

    def marks(self) -> dict[str, list[int]]:
        """None at all while a line is faulty, so that it is looked at again."""
        files = {} if self.skipped else self.files
        return {name: [len(data), zlib.crc32(data)] for name, data in files.items()}

    def read(self, db: Vault) -> list[Fact]:
        """The facts of each whole and valid batch, unless the vault has them."""
        new = []
        for name, data in self.files.items():
            start = self._known.get(name, 0)
            for number, line in enumerate(
                data[start:].splitlines(), data.count(b"\n", 0, start) + 1
            ):
                try:
                    new += self._batch(db, line) if line.strip() else []
                except GrindError as error:
                    self._faulty[name].add(line)
                    if name != self.own.name:
                        self.skipped.append(Skipped(f"{name}, line {number}", str(error)))
        return new

    def lacks(self, held: dict[str, Version]) -> dict[str, set[str]]:
        missing = defaultdict(set)
        for id, version in held.items():
            if (id, version) not in self._published:
                missing[version[2]].add(id)
        return missing

    def write(self, lines: Iterator[bytes]) -> int:
        """Add to this device's file, which also loses any line that was damaged."""
        new, name = list(lines), self.own.name
        if new or self._faulty[name] or not self.own.exists():
            kept = (
                line for line in self.files[name].splitlines() if line not in self._faulty[name]
            )
            self.files[name] = b"\n".join([*kept, *new, b""])
            with replacing(self.own) as file:
                file.write(self.files[name])
        return len(new)

    def _batch(self, db: Vault, line: bytes) -> list[Fact]:
        try:
            given = _opened(line)
            named = [(f["id"], version_of(f["id"], f["batch"], f["counter"])) for f in given]
            held = merging.versions(db, (id for id, _ in named))
            new = [f for f, (id, v) in zip(given, named, strict=True) if held.get(id) != v]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise GrindError(
                "incomplete or damaged; it is read once it has been copied whole"
            ) from None
        facts = [checked_fact(fact) for fact in new]
        self._published.update(named)
        return facts


def _opened(line: bytes) -> Any:
    whole = json.loads(line)
    if whole["version"] != VERSION:
        raise GrindError("written by a newer Grind: upgrade this one")
    if whole["crc32"] != zlib.crc32(line.partition(b'"facts":')[2].rstrip()[:-1]):
        raise ValueError
    return whole["facts"]


def _lines_for(db: Vault, missing: dict[str, set[str]]) -> Iterator[bytes]:
    for batch, ids in missing.items():
        facts = [as_json(fact) for fact in ledger.of_batch(db, batch) if fact.id in ids]
        body = json.dumps(facts, separators=(",", ":")).encode()
        if facts:  # none if the merge has just replaced them with their originals
            yield b'{"version":%d,"crc32":%d,"facts":%s}' % (VERSION, zlib.crc32(body), body)
