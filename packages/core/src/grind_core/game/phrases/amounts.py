"""Durations ("1h 30m") and amounts ("20 pages")."""

import re

from grind_core.errors import GrindError
from grind_core.game.quests import MINUTES, Target
from grind_core.text import printable, shorten

LARGEST_AMOUNT = 1_000_000_000
DAY_SECONDS = 86_400
_SECONDS = (
    dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600)
    | dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60)
    | dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1)
)
_SPELLED = {"half an hour": "30m", "an hour and a half": "90m", "an hour": "1h", "a minute": "1m"}


def read_duration(text: str) -> float | None:
    """Seconds, or None. Each number needs a unit, but for the minutes of `1h30` and `1:30`."""
    tidy = " ".join(text.lower().split())
    tidy = _SPELLED.get(tidy, tidy).replace(" and ", " ")
    if len(tidy) > 40 or not tidy[:1].isdecimal():
        return None
    if clock := re.fullmatch(r"(\d+) ?[:h] ?([0-5]\d)", tidy):
        return int(clock[1]) * 3600 + int(clock[2]) * 60
    part = r"(\d+(?:\.\d+|,\d\d?)?) ?([a-z]+),? ?"
    parts = re.findall(part, tidy)
    if re.sub(part, "", tidy) or any(unit not in _SECONDS for _, unit in parts):
        return None
    return sum(float(count.replace(",", ".")) * _SECONDS[unit] for count, unit in parts)


def parse_duration(text: str) -> int:
    """Seconds, up to a day. A bare number is minutes."""
    seconds = read_duration(f"{text}m" if text.strip().isdecimal() else text)
    if not seconds or seconds < 1:
        raise GrindError(f'"{shorten(text, 40)}" is not a duration. Try 45m, 2h or "1h 30m".')
    if seconds > DAY_SECONDS:
        raise GrindError(f'"{text}" is longer than a day. Give up to 24h, such as 45m or 2h.')
    return round(seconds)


def parse_amount(text: str) -> Target:
    """An amount and its unit. Time in any unit becomes minutes."""
    found = re.fullmatch(r"(\d{1,3}(?:,\d{3})+|\d*[.,]?\d+) *([^\d.,].{0,29})?", text.strip())
    seconds = read_duration(text)
    if found and found[2] == "m" and seconds and seconds > 60 * 180:
        raise GrindError(f'"{text}" could be minutes or metres. Write "min" or "metres".')
    if seconds and seconds <= DAY_SECONDS:
        return Target(seconds / 60, MINUTES)
    if found and not seconds and text == printable(text):
        thousands = re.search(r",\d{3}$", found[1]) and not found[1].startswith("0")
        amount = float(found[1].replace(",", "" if thousands else "."))
        if 0 < amount <= LARGEST_AMOUNT:
            return Target(amount, (found[2] or "").lower())
    raise GrindError(
        f'"{shorten(text, 40)}" is not an amount. Give a number above zero, such as "20 pages", '
        'or up to a day of time, such as "30 min".'
    )


def amount_toward(target: Target | None, text: str) -> float:
    given = parse_amount(text)
    if target and given.unit and given.unit.rstrip("es") != target.unit.rstrip("es"):
        raise GrindError(f'The target is {target.shown()}, so "{text}" cannot count toward it.')
    return given.amount
