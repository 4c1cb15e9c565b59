"""Reading a whole quest off one line: `Run 5k every mon, wed, fri #fitness/cardio !hard`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.game.phrases.repeat import read_repeat
from grind_core.game.phrases.rules import ADVERBS
from grind_core.game.phrases.when import Present, When, read_when
from grind_core.game.phrases.words import WEEKDAY_PLURALS, number, ordinal, words_of
from grind_core.game.schedules import Schedule
from grind_core.game.xp import DIFFICULTIES

LONGEST_TAIL = 24  # words
_EVERY = ("every", "each")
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
    words = tagged.title.split()
    for title, phrase in _cuts(words):
        said = words_of(" ".join(phrase))
        opens = said and _opens_schedule(said)
        if opens and (schedule := read_repeat(said, present, first, " ".join(phrase))):
            return tagged._replace(title=_joined(title), schedule=schedule)
    if first or any(word in _EVERY for word in words_of(" ".join(words[-5:]))):
        return tagged  # half of a schedule must not pass for a due date
    for title, phrase in _cuts(words):
        said = words_of(" ".join(phrase))
        if said and (due := _read_due(said, present)):
            return tagged._replace(title=_joined(title), due=due) if _ends(title) else tagged
    return tagged


def _cuts(words: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each way to cut the line into a title and a phrase, the longest phrase first."""
    for at in range(max(1, len(words) - LONGEST_TAIL), len(words)):
        yield words[:at], words[at:]
    if words and words[0].lower() in _EVERY:
        for at in range(min(len(words) - 1, LONGEST_TAIL), 1, -1):
            ends_well = words[at - 1].lower() not in ("on", "the", "a", "at", "in", "and", "of")
            if ends_well and words[at - 1].lower() not in ("start", "begin", "end"):
                yield words[at:], words[:at]


def _opens_schedule(words: list[str]) -> bool:
    opener = words[0]
    if opener in (*_EVERY, *ADVERBS, *_PLURALS, "once", "twice") or "freq=" in opener:
        return True
    if opener == "on" and words[1:] and words[1] in _PLURALS:
        return True
    if number(opener.partition("x")[0].partition("×")[0]):
        return not opener.isdecimal() or "after" in words or words[1:2] in (["times"], ["days"])
    rest = [word for word in words if word not in ("on", "at", "the")] or [""]
    counts = ordinal(rest[0]) or rest[0] in ("last", "end", "start", "beginning")
    return bool(counts) and "of" in words and any(word in _EVERY for word in words[2:])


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
