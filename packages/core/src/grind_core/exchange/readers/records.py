"""The shapes that JSON exports share."""

from collections.abc import Iterator
from typing import Any

from grind_core.exchange.sources import Source


def records_of(source: Source) -> Iterator[Any]:
    """Each is let go as it is given, so that what is made of them takes their place in memory."""
    records = source.json if isinstance(source.json, list) else [source.json]
    source.forget()
    records.reverse()
    while records:
        yield records.pop()


def words(value: Any) -> list[str]:
    """A list, which older exports write as one string with commas."""
    items = value.split(",") if isinstance(value, str) else value or []
    return [word for item in items if (word := str(item).strip())]


def text_of(value: Any) -> str:
    return "" if value is None else str(value)
