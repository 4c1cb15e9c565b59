"""Anyone's words as a full-text query in which nothing is an operator."""

import re

from grind_core.text import valid_unicode

MOST_WORDS = 32
_FILLER = re.compile(
    "a|an|and|about|are|at|did|do|does|for|how|i|in|is|it|me|my|of|on|or|s|that|the|to|user"
    "|was|we|what|when|where|who|with|you",
    re.IGNORECASE,
)


def match_all(query: str) -> str:
    """Every word, also as a prefix, so that results appear while typing."""
    return " ".join(_term(word, 3) for word in _words(query)) or '""'


def match_any(query: str) -> str:
    """Any telling word. Ranking puts those with more of them first."""
    words = _words(query)
    telling = [word for word in words if not _FILLER.fullmatch(word)] or words
    return " OR ".join(_term(word, 4) for word in telling) or '""'


def _term(word: str, shortest_prefix: int) -> str:
    """A shorter prefix would match most of the index."""
    return f'"{word}"*' if len(word.encode()) >= shortest_prefix else f'"{word}"'


def _words(query: str) -> list[str]:
    spaced = re.sub(r"[\x00-/:-@\[-`{-\x7f’]", " ", valid_unicode(query))
    return spaced.split()[:MOST_WORDS]
