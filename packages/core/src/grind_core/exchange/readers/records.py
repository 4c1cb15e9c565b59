"""The shapes that JSON exports share."""

from typing import Any


def records_of(document: Any) -> list[Any]:
    return document if isinstance(document, list) else [document]


def words(value: Any) -> list[str]:
    """A list, which older exports write as one string with commas."""
    items = value.split(",") if isinstance(value, str) else value or []
    return [word for item in items if (word := str(item).strip())]


def text_of(value: Any) -> str:
    return "" if value is None else str(value)
