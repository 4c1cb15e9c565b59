"""Patterns with `*`, matched in time that a hostile pattern or text cannot blow up."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache


def literal(text: str) -> str:
    """A text pattern that matches this text and nothing else."""
    return re.sub(r"([\\*])", r"\\\1", text)


@lru_cache(maxsize=4096)
def pieces(pattern: str) -> tuple[str, ...]:
    """The plain text between a pattern's wildcards."""
    found = [""]
    for token in re.findall(r"\\[\\*]|.", pattern, re.DOTALL):
        if token == "*":
            found.append("")
        else:
            found[-1] += token[-1]
    return tuple(found)


def text_matches(pattern: str, text: str) -> bool:
    """`*` is any text. A pattern that ends in ` *` also matches with nothing there."""
    first, *rest = pieces(pattern)
    if not rest:
        return text == first
    if pattern.endswith(" *"):
        text += " "
    if not text.startswith(first):
        return False
    at = len(first)
    for piece in rest[:-1]:
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return text.endswith(rest[-1], at)


def path_matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Both are split at `/`. A `**` stands for any number of folders."""
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(path) and fnmatchcase(path[at], part)}
        if not reached:
            return False
    return len(path) in reached
