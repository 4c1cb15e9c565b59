"""What was given to import, and telling its format from what it holds."""

import re
import zipfile
import zlib
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

from grind_core.errors import GrindError
from grind_core.exchange.files import (
    decoded,
    is_own_export,
    parsed_json,
    read_file,
    require_within_limit,
)

MOST_MEMBERS = 20_000
SQLITE, ZIP = b"SQLite format 3\0", b"PK"
CHECKBOX = r"(?:[-*+]|\d+[.)])[ \t\xa0]+\[([^\]\n]?)\](?![(\[])"


class Source:
    """A file's bytes, or a folder."""

    def __init__(self, path: Path, data: bytes | None = None, encoding: str | None = None) -> None:
        if data is None and not path.exists():
            raise GrindError(f"There is no file {path}.")
        self.path = path
        self.name = path.name or str(path)
        self.encoding = encoding
        self.is_folder = data is None and path.is_dir()
        self.data = b"" if self.is_folder else read_file(path) if data is None else data

    @cached_property
    def text(self) -> str:
        if self.is_folder:
            raise GrindError(f"{self.path} is a folder. Name one file in it.")
        return decoded(self.data, self.name, self.encoding)

    @cached_property
    def json(self) -> Any:
        return parsed_json(self.text, self.name)

    @property
    def utf8(self) -> bytes | memoryview:
        """Grind's own export is not copied, since it may be very large."""
        if is_own_export(self.data) and not self.encoding:
            return memoryview(self.data)[self.data.index(b"{") :]
        return self.text.encode("utf-8", "replace")

    def forget(self) -> None:
        """Once it is read, to make room. Parsed JSON takes ten times the memory of its file."""
        self.data = b""
        for cached in ("text", "json"):
            vars(self).pop(cached, None)

    @property
    def is_zip(self) -> bool:
        return self.data[:4] in (ZIP + b"\3\4", ZIP + b"\5\6")

    def tables(self) -> dict[PurePosixPath, str]:
        """The CSV files of a zip or a folder, or of the folder that this file is in."""
        found = self._unzipped() if self.is_zip else self._in_folder()
        return {path: decoded(data, str(path), self.encoding) for path, data in found.items()}

    def _in_folder(self) -> dict[PurePosixPath, bytes]:
        folder = self.path if self.is_folder else self.path.parent
        depths = ("", "*/", "*/*/") if self.is_folder else ("", "*/")
        names = (f"{depth}{name}.csv" for depth in depths for name in ("Habits", "Checkmarks"))
        paths = [path for name in names for path in folder.glob(name)]
        require_within_limit(sum(path.stat().st_size for path in paths), str(folder))
        found = {PurePosixPath(path.relative_to(folder)): read_file(path) for path in paths}
        if not self.is_folder and self.name != "Checkmarks.csv":
            found[PurePosixPath("Habits.csv")] = self.data
        return found

    def _unzipped(self) -> dict[PurePosixPath, bytes]:
        try:
            with zipfile.ZipFile(BytesIO(self.data)) as archive:
                members = archive.infolist()
                require_within_limit(sum(m.file_size for m in members), f"Unpacked, {self.name}")
                if len(members) > MOST_MEMBERS:
                    raise GrindError(f"{self.name} holds more than {MOST_MEMBERS:,} files.")
                # Only the declared size is unpacked, whatever a member really holds.
                return {
                    PurePosixPath(member.filename): archive.open(member).read(member.file_size)
                    for member in members
                    if PurePosixPath(member.filename).name in ("Habits.csv", "Checkmarks.csv")
                }
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
            raise GrindError(f"{self.name} cannot be unpacked: {error}. Export it again.") from None


def recognise(source: Source) -> str | None:
    if source.path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise GrindError(f"{source.name} is a workbook. Save the sheet as CSV, and import that.")
    if is_own_export(source.data):
        return "grind"
    if source.is_folder or source.is_zip or source.data.startswith(SQLITE):
        return "loop"
    text, suffix = source.text.lstrip(), source.path.suffix.lower()
    if not text:
        raise GrindError(f"{source.name} is empty.")
    if suffix in (".json", ".jsonl") or re.match(r'\{\s*["}]|\[\s*(\{|\]\s*$)', text):
        return _json_format(source.json)
    if re.match("BEGIN:V(CALENDAR|TODO)", text, re.IGNORECASE):
        return "icalendar"
    if suffix in (".md", ".markdown"):
        return "markdown"
    if table := _table_format(source, is_named_one=suffix in (".csv", ".tsv")):
        return table
    if re.search(rf"^[ \t]*{CHECKBOX}", text, re.MULTILINE):
        return "markdown"
    return "todotxt" if suffix in (".txt", "") else None


def _json_format(document: Any) -> str | None:
    if isinstance(document, dict) and "facts" in document:
        return "grind"
    if isinstance(document, dict) and ("tasks" in document or "data" in document):
        return "habitica"
    records = document if isinstance(document, list) else [document]
    keys = {key for record in records[:100] if isinstance(record, dict) for key in record}
    marks = {"taskwarrior": {"uuid", "description"}, "habitica": {"type", "text"}}
    found = (name for name, mark in (marks | {"timewarrior": {"start"}}).items() if mark <= keys)
    if not records:
        raise GrindError("That export is empty.")
    return next(found, None)


def _table_format(source: Source, is_named_one: bool) -> str | None:
    from grind_core.exchange.readers import loop, spreadsheet, todoist
    from grind_core.exchange.tables import find_header

    if source.name == "Checkmarks.csv" or find_header(source.text, loop.is_header):
        return "loop"
    if find_header(source.text, todoist.is_header):
        return "todoist"
    header = find_header(source.text, spreadsheet.is_header)
    return "csv" if is_named_one or (header and header.line == 1 and header.names[1:]) else None
