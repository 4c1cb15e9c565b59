"""One word of a shell command, and its value as far as that is known before it runs."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_MATCHES = 5000


class Word(NamedTuple):
    raw: str
    value: str | None
    is_pattern: bool = False

    def __str__(self) -> str:
        """As rules see it: without needless quotes."""
        needless = self.value and re.fullmatch(r"[\w@%+=:,./-]+", self.value)
        return self.value or "" if needless and not re.search("[~$]", self.raw) else self.raw

    def paths(self, folders: Iterable[Path | None]) -> list[Path] | None:
        """What it names in each folder, a pattern's matches included. None if that is unknown."""
        if not self.value or "\0" in self.value:
            return None
        found: list[Path] = []
        for folder in [Path("/")] if os.path.isabs(self.value) else folders:
            if folder is None:
                return None
            matches = glob.iglob(self.value, root_dir=folder) if self.is_pattern else iter(())
            found += [folder / name for name in list(islice(matches, MOST_MATCHES)) or [self.value]]
        return found


def word_of(node: Node) -> Word:
    raw = text_of(node)
    pieces = node.children if node.type == "concatenation" else [node]
    values = [_value(piece) for piece in pieces]
    bare = "".join(re.sub(r"(?s)\\.", "", text_of(p)) for p in pieces if p.type == "word")
    if None in values or re.search(r"\{[^{}]*(,|\.\.)", bare) or re.match(r"~[-+\d]", raw):
        return Word(raw, None)
    value = "".join(filter(None, values))
    if raw.startswith("~") and "\0" not in value:
        value = os.path.expanduser(value)
    return Word(raw, value, is_pattern=bool(re.search(r"[*?\[]", bare)))


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _value(node: Node) -> str | None:
    raw = text_of(node)
    if node.type in ("word", "number") and not node.children:
        return re.sub(r"(?s)\\(.)", r"\1", raw)
    if node.type == "raw_string":
        return raw[1:-1]
    if raw in ("$HOME", "${HOME}"):
        return str(Path.home())
    if node.type == "string":
        inner = [child for child in node.named_children if child.type != "string_content"]
        if any(_value(child) is None for child in inner):
            return None
        return re.sub(
            r'\\([$`"\\])|\$HOME\b|\$\{HOME\}', lambda m: m[1] or str(Path.home()), raw[1:-1]
        )
    return None
