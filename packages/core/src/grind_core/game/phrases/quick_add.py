"""Reading a whole quest off one line: `Run 5k every mon, wed, fri #fitness/cardio !hard`."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.game.phrases.amounts import read_duration
from grind_core.game.phrases.patterns import ADVERBS
from grind_core.game.phrases.repeat import read_repeat
from grind_core.game.phrases.times import split_time
from grind_core.game.phrases.when import Present, When, read_when
from grind_core.game.phrases.words import (
    MONTHS,
    UNITS,
    WEEKDAY_PLURALS,
    WEEKDAY_WORDS,
    number,
    ordinal,
    words_of,
)
from grind_core.game.schedules import Schedule
from grind_core.game.xp import DIFFICULTIES

LONGEST_TAIL = 24  # words
_EVERY = ("every", "each", "every!")
_QUALIFIERS = ("twice", "thrice", "times", "semi", "bi", "not", "except", "but", "&")
_PLURALS = (*WEEKDAY_PLURALS, "weekdays", "weekends", "workdays")
# After one of these a date is what the title is about: "Plan for tomorrow", "Black Friday".
_BINDING = "the a an my our your his her their for of about to from with since than until before"
_BINDING += " after and or last next this that black good cyber usa every each other"


class QuickAdd(NamedTuple):
    title: str
    skills: tuple[str, ...] = ()
    difficulty: str | None = None
    due: When | None = None
    schedule: Schedule | None = None
    unread: bool = False  # the title keeps words that look like a schedule


def read_tags(text: str) -> QuickAdd:
    """Take `#skill` and `!difficulty` out of a line. `#123` is no skill."""
    kept, skills, difficulty = [], [], None
    for word in text.split():
        if word[0] == "#" and word[1:2].isalpha():
            skills.append(word[1:].rstrip(".,;:!?"))
        elif word[0] == "!" and word[1:].lower() in DIFFICULTIES:
            difficulty = word[1:].lower()
        else:
            kept.append(word)
    return QuickAdd(" ".join(kept), tuple(skills), difficulty)


def read_line(text: str, present: Present, first: When | None = None) -> QuickAdd:
    """A schedule or a due date is read only where it ends the line, or opens it with "every"."""
    tagged = read_tags(text)
    words = tagged.title.replace(" due:", " due ").split()
    whole = tagged._replace(unread=_ends_in_timing(words))
    for title, phrase in _cuts(words):
        if schedule := _read_schedule(phrase, present, first):
            read = tagged._replace(title=_joined(title), schedule=schedule)
            return whole._replace(unread=True) if _cuts_a_phrase(title) else read
    if first or any(word in _EVERY for word in words_of(" ".join(words[-5:]))):
        return whole
    for title, phrase in _cuts(words):
        said = words_of(" ".join(phrase))
        if said and (due := _read_due(said, present)):
            if _cuts_a_phrase(title):
                return whole._replace(unread=True)
            return tagged._replace(title=_joined(title), due=due) if _ends(title) else tagged
    return whole


def read_log(text: str, present: Present) -> tuple[str, str | None, str | None]:
    """The title, duration and day of "Ran for 30 min yesterday"."""
    words, duration, day = text.split(), None, None
    for _ in range(2):
        for title, phrase in _cuts(words):
            said = words_of(" ".join(phrase))
            if not duration and said[:1] == ["for"] and read_duration(" ".join(said[1:])):
                words, duration = title, " ".join(said[1:])
                break
            if not day and _ends(title) and _names_a_past_day(said, present):
                words, day = title, " ".join(said)
                break
    return " ".join(words), duration, day


def _names_a_past_day(words: list[str], present: Present) -> bool:
    plainly = words[:1] in (["yesterday"], ["last"], ["on"]) or words[-1:] in (["ago"], ["today"])
    with suppress(GrindError):
        return plainly and read_when(words, present, past=True) is not None
    return False


def _cuts(words: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each way to cut the line into a title and a phrase, the longest phrase first."""
    for at in range(max(1, len(words) - LONGEST_TAIL), len(words)):
        yield words[:at], words[at:]
    if words and words[0].lower() in _EVERY:
        for at in range(min(len(words) - 1, LONGEST_TAIL), 1, -1):
            ends_well = words[at - 1].lower() not in ("on", "the", "a", "at", "in", "and", "of")
            if ends_well and words[at - 1].lower() not in ("start", "begin", "end"):
                yield words[at:], words[:at]


def _read_schedule(phrase: list[str], present: Present, first: When | None) -> Schedule | None:
    """Stricter than --repeat, since these words could as well belong to the title."""
    said = words_of(" ".join(phrase))
    opens_with_a_time = bool(said) and (said[0] == "at" or said[0].endswith(("am", "pm")))
    words = split_time(said)[0] if opens_with_a_time else said
    if words[:1] == ["on"]:
        words = words[1:] if words[1:] and words[1] not in (*_EVERY, *ADVERBS) else []
    if not words:
        return None
    opener = words[0].replace("-", "/").partition("/")[0]
    counted = number(opener.partition("x")[0].partition("×")[0])
    if not (counted or opener in WEEKDAY_WORDS or _opens_schedule(words)):
        return None
    schedule = read_repeat(said, present, first, " ".join(phrase))
    if not schedule or _opens_schedule(words):
        return schedule
    if counted:  # "3 times a week", but not "in 3 days"
        return schedule if schedule.kind in ("weekly", "after") else None
    return schedule if "," in schedule.rule or _says_every(words) else None  # "fri" is a date


def _opens_schedule(words: list[str]) -> bool:
    opener = words[0]
    if opener in (*_EVERY, *ADVERBS, *_PLURALS, "once", "twice") or "freq=" in opener:
        return True
    rest = [word for word in words if word not in ("at", "the")] or [""]
    counts = ordinal(rest[0]) or rest[0] in ("last", "end", "start", "beginning")
    is_date = len(rest) > 2 and any(word in MONTHS for word in rest[:2]) and _day_number(rest[:2])
    return bool((counts and "of" in words) or is_date) and _says_every(words[2:])


def _says_every(words: list[str]) -> bool:
    return any(word in _EVERY or word in ADVERBS for word in words)


def _day_number(words: list[str]) -> bool:
    return any(1 <= (ordinal(word) or number(word) or 0) <= 31 for word in words)


def _cuts_a_phrase(title: list[str]) -> bool:
    """Whether the title would end in the first half of a phrase: "Gym twice", "Gym not"."""
    before, last = ["", "", *words_of(" ".join(title[1:]))][-2:]
    if before in _BINDING.split() and before not in ("and", "or", *_EVERY):
        return False
    often = last in _QUALIFIERS or (last[:-1].isdecimal() and last[1:] == "x")
    return (
        often
        or last in (*WEEKDAY_WORDS, *_PLURALS, *ADVERBS)
        or (last == "or" and bool(number(before)))
    )


def _ends_in_timing(words: list[str]) -> bool:
    said = words_of(" ".join(words[1:]))[-5:]
    rate = len(said) > 1 and said[-2] in ("a", "per") and said[-1] in UNITS
    adverb = any(word.removeprefix("bi").lstrip("-") in ADVERBS for word in said[-1:])
    return rate or adverb or any(word in _EVERY for word in said) or _runs_on(said)


def _runs_on(words: list[str]) -> bool:
    return any(a in ADVERBS and b in ("for", "at", "on", "except") for a, b in pairwise(words))


def _read_due(words: list[str], present: Present) -> When | None:
    announced = words[0] in ("on", "by", "due")
    only = words[-1] if len(words) == 1 + (words[0] == "the") else ""
    looks_like_a_date_only = (
        only in ("sat", "sun", "wed", "now")
        or (only[:1].isdecimal() and not only.endswith(("am", "pm")) and len(only) < 8)
        or (words[0] in ("of", "the") and words[1:2] != ["day"])
        or (words[0] == "at" and len(words) == 2 and words[1].isdecimal() and int(words[1]) > 12)
        or words[-1] in ("ago", "yesterday")
        or words[0] in ("last", "yesterday")
    )
    if looks_like_a_date_only:
        return None
    if announced or any(len(word) >= 8 and word[0].isdecimal() for word in words):
        return read_when(words, present)  # plainly meant as a date, so a bad one is refused
    with suppress(GrindError):
        return read_when(words, present)
    return None


def _ends(title: list[str]) -> bool:
    return title[-1] == "A" or title[-1].lower() not in _BINDING.split()


def _joined(title: list[str]) -> str:
    return " ".join(title).rstrip(" ,-–—:") or " ".join(title)
