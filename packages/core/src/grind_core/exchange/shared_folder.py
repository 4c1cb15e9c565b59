"""The files of a sync folder, one for each device.

Each line is one batch with a checksum, so a half-copied file gives whole batches or none.
"""

import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from grind_core.errors import GrindError
from grind_core.exchange.checking import checked_row
from grind_core.exchange.files import LARGEST_OWN_FILE, VERSION, replacing, require_within_limit
from grind_core.exchange.haul import Skipped
from grind_core.vault import Vault, incoming, ledger
from grind_core.vault.incoming import Row

_BLOCK = 2**20


class _Line(msgspec.Struct):
    version: Any
    crc32: Any = None
    facts: msgspec.Raw = msgspec.Raw()


class _Named(msgspec.Struct):
    id: str
    batch: str
    counter: int


_read_line = msgspec.json.Decoder(_Line).decode
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Mark(NamedTuple):
    """The start of a file, as far as it has been read or written."""

    size: int = 0
    crc32: int = 0

    def past(self, data: bytes) -> "Mark":
        return Mark(self.size + len(data), zlib.crc32(data, self.crc32))


class SharedFolder:
    def __init__(self, db: Vault, folder: Path, device: str) -> None:
        self.db = db
        self.own = folder / f"grind-{device}.jsonl"
        self.skipped: list[Skipped] = []
        self._marks = dict.fromkeys(sorted(folder.glob("grind-*.jsonl")), Mark())
        self.others = len(self._marks.keys() - {self.own})
        self._faulty: set[int] = set()  # where each bad line of this device's file starts

    def skip(self, marks: dict[str, list[int]] | None) -> bool:
        """Pass over what was read last time, if each file still starts with it."""
        known = {self.own.with_name(name): Mark(*mark) for name, mark in (marks or {}).items()}
        try:
            if not known or any(_start_of(path, mark.size) != mark for path, mark in known.items()):
                return False
        except OSError:
            return False
        self._marks |= known
        return True

    def marks(self) -> dict[str, Mark]:
        """None at all while a line is faulty, so that it is looked at again."""
        return {} if self.skipped else {path.name: mark for path, mark in self._marks.items()}

    def read(self) -> Iterator[Row]:
        """The facts of each whole and valid batch."""
        for path in self._marks:
            try:
                require_within_limit(path.stat().st_size, str(path), LARGEST_OWN_FILE)
                with path.open("rb", _BLOCK) as file:
                    yield from self._rows(path, file)
            except (OSError, GrindError) as error:
                if path == self.own:
                    raise
                self.skipped.append(Skipped(path.name, f"cannot be read: {error}"))

    def write(self, where: str, *values: object) -> int:
        """Add these facts to this device's file, which also loses any line that was damaged."""
        if self._faulty or self.own not in self._marks:
            with replacing(self.own) as file:
                self._marks[self.own] = _written(file, self._sound_lines(), Mark())
        sent = 0
        with self.own.open("r+b", _BLOCK) as file:
            mark = self._marks[self.own]
            file.seek(max(mark.size - 1, 0))
            start = [] if file.read(1) in (b"", b"\n") else [b"\n"]
            for pieces in self._batches(where, values):
                mark, start, sent = _written(file, start + pieces, mark), [], sent + 1
            file.flush()
            os.fsync(file.fileno())
        self._marks[self.own] = mark
        return sent

    def _rows(self, path: Path, file: BinaryIO) -> Iterator[Row]:
        mark, above = self._marks[path], 0
        start = file.seek(mark.size)
        for number, line in enumerate(file, 1):
            try:
                yield from self._batch(line) if not line.isspace() else ()
            except GrindError as error:
                if path == self.own:
                    self._faulty.add(mark.size)
                else:
                    above = above or sum(block.count(b"\n") for block in _blocks(path, start))
                    self.skipped.append(Skipped(f"{path.name}, line {above + number}", str(error)))
            mark = mark.past(line)
        self._marks[path] = mark

    def _batch(self, line: bytes) -> Iterable[Row]:
        try:
            whole = _read_line(line.removeprefix(BOM_UTF8))
            if whole.version != VERSION:
                raise GrindError("written by a newer Grind: upgrade this one")
            if whole.crc32 != zlib.crc32(whole.facts):
                raise ValueError
            given = _split(whole.facts)
            if len(line) < _BLOCK:
                return list(map(self._row, given))
            for fact in given:  # checked twice, since keeping its rows would take gigabytes
                self._row(fact)
            return map(self._row, given)
        except (ValueError, OverflowError, RecursionError, msgspec.DecodeError):
            raise GrindError(
                "incomplete or damaged; it is read once it has been copied whole"
            ) from None

    def _row(self, given: msgspec.Raw) -> Row:
        try:
            return checked_row(given)
        except GrindError:
            # One that the vault holds is never stored again, so only its name matters.
            named = msgspec.json.decode(given, type=_Named)
            if not incoming.is_held(self.db, named.id, named.batch, named.counter):
                raise
            return named.id, named.batch, "", named.counter, "", "", "", "{}", "", None, ""

    def _sound_lines(self) -> Iterator[bytes]:
        if self._faulty:
            with self.own.open("rb", _BLOCK) as file:
                for line in file:
                    if file.tell() - len(line) not in self._faulty:
                        yield line

    def _batches(self, where: str, values: Sequence[object]) -> Iterator[list[bytes]]:
        """Each line in pieces, since one import may make a line of hundreds of megabytes."""
        rows = ledger.as_json(self.db, where, values, ledger.BY_BATCH)
        for _, batch in groupby(rows, itemgetter(0)):
            pieces = [f"{',' if at else '['}{text}".encode() for at, (_, text) in enumerate(batch)]
            checksum = zlib.crc32(b"]", reduce(Mark.past, pieces, Mark()).crc32)
            yield [b'{"version":%d,"crc32":%d,"facts":' % (VERSION, checksum), *pieces, b"]}\n"]


def _blocks(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(min(_BLOCK, size - file.tell())):
            yield block


def _start_of(path: Path, size: int) -> Mark:
    return reduce(Mark.past, _blocks(path, size), Mark())


def _written(file: BinaryIO, pieces: Iterable[bytes], mark: Mark) -> Mark:
    for piece in pieces:
        file.write(piece)
        mark = mark.past(piece)
    return mark
