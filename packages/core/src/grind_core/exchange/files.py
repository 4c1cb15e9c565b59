"""Reading a file within the limit, and writing one whole or not at all."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from grind_core.errors import GrindError

VERSION = 1  # of exports and sync files
LARGEST_FILE = 256 * 2**20
LARGEST_OWN_FILE = 2048 * 2**20  # an export or a sync file, whose facts are read one at a time
_OWN_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"grind"')


def is_own_export(data: bytes) -> bool:
    return bool(_OWN_START.match(data))


def require_within_limit(size: int, what: str, limit: int = LARGEST_FILE) -> None:
    if size > limit:
        raise GrindError(
            f"{what} is larger than the limit of {limit // 2**20:,} MB. "
            "Split it, or export less at a time."
        )


def read_stream(stream: BinaryIO, name: str, size: int = 0) -> bytes:
    """A `size` that is known beforehand is refused unread."""
    start = stream.read(100)
    limit = LARGEST_OWN_FILE if is_own_export(start) else LARGEST_FILE
    require_within_limit(size, name, limit)
    if size:
        stream.seek(0)
        start = b""
    data = start + stream.read(limit + 1)
    require_within_limit(len(data), name, limit)
    return data


def read_file(path: Path) -> bytes:
    with path.open("rb") as stream:
        return read_stream(stream, str(path), path.stat().st_size if path.is_file() else 0)


def decoded(data: bytes, name: str, encoding: str | None) -> str:
    encoding = encoding or json.detect_encoding(data)  # UTF-8, unless it starts as UTF-16 or 32
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise GrindError(f'"{encoding}" is not an encoding. Try cp1252 or utf-16.') from None
    except UnicodeError:
        raise GrindError(
            f"{name} is not {encoding.upper().removesuffix('-SIG')} text. Save it as UTF-8 "
            "(in Excel, as CSV UTF-8), or name its encoding, such as --encoding cp1252."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise GrindError(
            f"{name} is not plain text: line {line:,} has a NUL character. Remove it, or name "
            "the file's encoding, such as --encoding utf-16."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parsed_json(text: str, name: str) -> Any:
    """One JSON value. Several in a row, as in JSON Lines, make a list."""
    decoder, values, text, at = json.JSONDecoder(), [], text.strip(), 0
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            while at < len(text) and text[at] in ", \t\n":
                at += 1
    except RecursionError:
        raise GrindError(f"{name} nests too deeply to be an export.") from None
    except ValueError as error:
        raise GrindError(f"{name} is not valid JSON: {error}. Export it again.") from None
    return values[0] if len(values) == 1 else values


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file, for its owner only, that takes the name once it is complete."""
    if not path.parent.is_dir():
        raise GrindError(f"There is no folder {path.parent}. Make it first, or name another.")
    handle, draft = tempfile.mkstemp(".part", ".grind-", path.parent)
    try:
        with os.fdopen(handle, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(handle)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
