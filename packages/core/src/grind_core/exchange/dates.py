"""Dates as other apps and spreadsheets spell them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from grind_core.errors import GrindError
from grind_core.exchange.haul import Haul
from grind_core.game.phrases.when import When, read_when
from grind_core.game.phrases.words import words_of

ORDERS = ("dmy", "mdy")
_NUMERIC = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
# dateutil reads GMT+1 as POSIX does, an hour behind. Apps mean an hour ahead.
_OFFSET = re.compile(r"\(?(?:GMT|UTC) ?([+-][\d:]+)\)?(?: \([^()]*\))?$")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def settle_order(haul: Haul, cells: Iterable[tuple[str, str]]) -> None:
    """Learn from all of a file's dates, each with its place, whether days or months come first."""
    shown: dict[str, tuple[str, str]] = {}
    for where, text in () if haul.date_order else cells:
        if found := _NUMERIC.match(text):
            first, second = int(found[1]), int(found[3])
            order = "mdy" if second > 12 else "dmy" if first > 12 or found[2] == "." else "either"
            if first != second:
                shown.setdefault(order, (where, text))
    orders = [order for order in ORDERS if order in shown]
    if len(orders) == 1:
        haul.date_order = orders[0]
    elif "either" in shown:
        where, text = shown["either"]
        raise GrindError(
            f'"{text}" ({where}) could be day/month or month/day. '
            "Say which with --dates dmy or --dates mdy. Nothing was imported."
        )


def read_date(haul: Haul, text: str, *, past: bool = False) -> When | None:
    """None for words that are no date."""
    try:
        if (exact := _exact(text, haul.date_order)) is not None:
            return haul.deadline(exact)
        return read_when(words_of(text), haul.present, past=past)
    except (ValueError, OverflowError, GrindError):
        return None


def floats(text: str) -> bool:
    """Whether it would be read otherwise on another day."""
    return not (_NUMERIC.match(text) or re.search(r"\d{4}|\d-[A-Za-z]{3}-\d\d", text))


def _exact(text: str, order: str | None) -> date | datetime | None:
    if re.fullmatch(r"\d{4}-?\d\d-?\d\d", text):
        return date.fromisoformat(text)
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    text = _OFFSET.sub(r"\1", text)
    if floats(text) or len(text) > 60:
        return None
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled(text, order)


def _spelled(text: str, order: str | None) -> datetime | None:
    import warnings

    from dateutil import parser

    day_first = order == "dmy" and bool(_NUMERIC.match(text))
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # an unknown zone would be dropped with only a warning
        try:
            # Two defaults that give one answer show that the text left no part of the date out.
            one, other = (
                parser.parse(text, default=datetime(year, month, month), dayfirst=day_first)
                for year, month in ((2000, 1), (2004, 3))
            )
        except (ValueError, Warning):
            return None
    return one if one == other else None
