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
    with db.write():
        device = ledger.device_id(db)
        own, shared = folder / f"grind-{device}.jsonl", _Folder(merging.versions(db))
        files = sorted(path for path in folder.glob("grind-*.jsonl") if path != own)
        is_sound = shared.read_own(own)
        for path in files:
            shared.read_other(path)
        before = entries.player_counts(db)["xp"]
        taken = merging.merge(db, shared.new, seen.today, seen.calendar.week_start)
        lines = list(_lines_for(db, shared.lacks(merging.versions(db) if taken else shared.held)))
        if lines or not is_sound:
            with replacing(own) as file:
                file.writelines(line + b"\n" for line in (*shared.own_lines, *lines))
        db.set_local("sync_folder", str(folder))
        xp = entries.player_counts(db)["xp"] - before
    received = len({fact.batch for fact in taken})
    return Synced(folder, device, len(files), received, len(lines), xp, shared.skipped)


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
    """What the folder's files hold, beside what the vault does."""

    def __init__(self, held: dict[str, Version]) -> None:
        self.held = held
        self.published: set[tuple[str, Version]] = set()
        self.new: list[Fact] = []
        self.own_lines: list[bytes] = []
        self.skipped: list[Skipped] = []

    def read_own(self, path: Path) -> bool:
        """Keep its good lines, and say whether it had no others."""
        lines = read_file(path).splitlines() if path.exists() else []
        self.own_lines = [line for line in lines if not self._take(line)]
        return path.exists() and len(lines) == len(self.own_lines)

    def read_other(self, path: Path) -> None:
        try:
            lines = read_file(path).splitlines()
        except (OSError, GrindError) as error:
            self.skipped.append(Skipped(path.name, f"cannot be read: {error}"))
            return
        for number, line in enumerate(lines, 1):
            if line.strip() and (problem := self._take(line)):
                self.skipped.append(Skipped(f"{path.name}, line {number}", problem))

    def lacks(self, held: dict[str, Version]) -> dict[str, set[str]]:
        missing = defaultdict(set)
        for id, version in held.items():
            if (id, version) not in self.published:
                missing[version[2]].add(id)
        return missing

    def _take(self, line: bytes) -> str | None:
        """Take a whole batch, or say why none of it was."""
        try:
            version, given = _opened(line)
            if version != VERSION:
                return "written by a newer Grind: upgrade this one"
            named = [(f["id"], version_of(f["id"], f["batch"], f["counter"])) for f in given]
            new = [f for f, (id, v) in zip(given, named, strict=True) if self.held.get(id) != v]
            self.new += [checked_fact(fact) for fact in new]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return "incomplete or damaged; it will be read once it has been copied whole"
        except GrindError as error:
            return str(error)
        self.published.update(named)
        return None


def _opened(line: bytes) -> tuple[Any, Any]:
    whole = json.loads(line)
    body = line.partition(b'"facts":')[2].rstrip()[:-1]
    if whole["version"] == VERSION and whole["crc32"] != zlib.crc32(body):
        raise ValueError
    return whole["version"], whole.get("facts")


def _lines_for(db: Vault, missing: dict[str, set[str]]) -> Iterator[bytes]:
    for batch, ids in missing.items():
        facts = [as_json(fact) for fact in ledger.of_batch(db, batch) if fact.id in ids]
        body = json.dumps(facts, separators=(",", ":")).encode()
        yield b'{"version":%d,"crc32":%d,"facts":%s}' % (VERSION, zlib.crc32(body), body)
