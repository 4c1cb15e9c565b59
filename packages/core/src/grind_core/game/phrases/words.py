"""The vocabulary that the phrase readers share."""

from grind_core.config import WEEKDAYS

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"

MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, len(name))
} | {"sept": 9}
WEEKDAY_WORDS = {
    name[:length]: number for number, name in enumerate(WEEKDAYS) for length in (3, len(name))
} | {"tues": 1, "weds": 2, "wednsday": 2, "thur": 3, "thurs": 3}
WEEKDAY_PLURALS = {f"{name}s": number for number, name in enumerate(WEEKDAYS)}
UNITS = {word: unit for unit in ("day", "week", "month", "year") for word in (unit, f"{unit}s")}
_NUMBER_WORDS = {word: number for number, word in enumerate(_NUMBERS.split(), 1)}
_ORDINAL_WORDS = {word: number for number, word in enumerate(_ORDINALS.split(), 1)}


def words_of(text: str) -> list[str]:
    words = text.lower().replace(",", " ").replace("’", "'").split()
    return [bare for word in words if (bare := word if word == "every!" else word.rstrip(".!"))]


def number(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) <= 9 else _NUMBER_WORDS.get(word)


def ordinal(word: str) -> int | None:
    if word.endswith(("st", "nd", "rd", "th")) and word[:-2].isdecimal():
        return number(word[:-2])
    return _ORDINAL_WORDS.get(word)
