"""Files that the user hands to the companion along with a message."""

import base64
import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from grind_core.errors import GrindError
from grind_core.models.messages import Attachment, Document, Image, UserMessage

LARGEST_TEXT = 10_000_000  # bytes
LARGEST_IMAGE = 3_750_000  # 5 MB once encoded, which is the most that providers take
_IMAGE_TYPES = {
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
}
_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')


def attachment(name: str, data: bytes) -> Attachment:
    """An image or a text, going by its content."""
    kind = next((t for start, t in _IMAGE_TYPES.items() if re.match(start, data, re.DOTALL)), None)
    if len(data) > (most := LARGEST_IMAGE if kind else LARGEST_TEXT):
        raise GrindError(f"{name} is larger than {most / 1e6:g} MB. Attach a smaller part of it.")
    if kind:
        return Image(name, kind, base64.b64encode(data).decode())
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    if "\0" in text or text.startswith("%PDF-"):
        raise GrindError(f"{name} is neither text nor a PNG, JPEG, GIF or WebP image.")
    return Document(name, text)


def attach_file(path: Path | str) -> Attachment:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return attachment(str(path), file.read(LARGEST_TEXT + 1))
    except OSError as error:
        raise GrindError(f"Cannot attach {path}: {error.strerror}.") from None


def with_mentions(text: str, folder: Path | str = ".") -> UserMessage:
    """Attach each `@path` or `@"a path"` that is a file. Only for what the user typed."""
    found = {
        name: replace(attach_file(path), name=name)
        for name, path in _mentions(text, folder)
        if path
    }
    return UserMessage(text, tuple(found.values()))


def missing_mentions(text: str, folder: Path | str = ".") -> list[str]:
    """The mentions that read as a file's name, unlike @bob, and name none."""
    missing = (name for name, path in _mentions(text, folder) if not path)
    return [name for name in dict.fromkeys(missing) if re.search(r"\.\w+$|/.", name)]


def _mentions(text: str, folder: Path | str) -> Iterator[tuple[str, str | None]]:
    """Each name, and its path if it is a file."""
    for quoted, bare in _MENTION.findall(text):
        names = (quoted,) if quoted else (bare, bare.rstrip(".,;:!?)"))
        paths = ((name, os.path.join(folder, os.path.expanduser(name))) for name in names)
        yield next((pair for pair in paths if os.path.isfile(pair[1])), (names[-1], None))
