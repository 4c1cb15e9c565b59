"""Schedules: "every mon, wed, fri at 7am", "3x a week", "7 days after done", or an RRULE."""

from datetime import date, datetime, time

from grind_core.errors import GrindError
from grind_core.game.days import DAY, shifted
from grind_core.game.phrases.patterns import read_rule
from grind_core.game.phrases.times import split_time
from grind_core.game.phrases.when import Present, When, read_when
from grind_core.game.phrases.words import UNITS, number, words_of
from grind_core.game.schedules import (
    DAY_CODES,
    Schedule,
    ending_after,
    from_rule,
    occurrences,
    require_usable_gap,
    rule_parts,
)
from grind_core.text import shorten

LONGEST_PHRASE = 60  # words
_A_WEEK = (
    ["a", "week"],
    ["per", "week"],
    ["each", "week"],
    ["every", "week"],
    ["weekly"],
    ["week"],
)
_SINCE_DONE = ("done", "completion", "completed", "completing", "finishing", "last done")
_TIMES = {"once": 1, "twice": 2, "thrice": 3}


def parse_repeat(text: str, present: Present, first: When | None = None) -> Schedule:
    """A schedule that starts today, or on `first` and at its time."""
    if schedule := read_repeat(words_of(text), present, first, text):
        return schedule
    raise GrindError(
        f'Cannot read "{shorten(text, 60)}" as a schedule. Try daily, "3x a week", '
        '"every mon, thu", "every 2 weeks", "monthly on the 31st" or "7 days after done". '
        'For several times a day, give a daily a --target such as "2 times".'
    )


def read_repeat(
    words: list[str], present: Present, first: When | None, text: str = ""
) -> Schedule | None:
    """None for words that are no schedule. Raises for one that cannot be kept."""
    if len(words) > LONGEST_PHRASE:
        return None
    words, bounds = _split_bounds(words, present)
    first, last = bounds.get("from", first), bounds.get("until")
    start = first.day if first else present.today
    match words:
        case [*rest, "for", digits, unit] if unit in UNITS and (length := _count(digits)):
            require_usable_gap(length, UNITS[unit])
            words, last = rest, When(shifted(start, length, UNITS[unit]) - DAY)
    words, count = _split_count(words)
    words, at = split_time(words)
    if at is None and first and first.moment:
        at = first.moment.time()
    if "freq=" in "".join(words):
        schedule: Schedule | None = _from_rrule(text.split(), start, present)
    else:
        pinned = first is not None or at is not None
        schedule = _loose(words, start, pinned) or _by_rule(words, start, present)
    if not schedule:
        return None
    if count:
        schedule = ending_after(schedule, count)
    at = schedule.at if at is None else at
    return _with_days_left(schedule._replace(at=at, until=last.day if last else schedule.until))


def _split_bounds(words: list[str], present: Present) -> tuple[list[str], dict[str, When]]:
    names = {"from": "from", "starting": "from", "until": "until", "till": "until"}
    bounds: dict[str, When] = {}
    for index in range(len(words) - 2, 0, -1):
        if words[index] in names and (when := read_when(words[index + 1 :], present)):
            bounds[names[words[index]]], words = when, words[:index]
    return words, bounds


def _count(word: str) -> int | None:
    return 1 if word == "a" else number(word)


def _split_count(words: list[str]) -> tuple[list[str], int | None]:
    for size in (2, 1):
        rest = words[:-size]
        count = _times(words[-size:], ("times", "occurrences"))
        if count and rest and rest not in _A_WEEK:
            return (rest[:-1] if rest[-1] == "for" else rest), count
    return words, None


def _times(words: list[str], nouns: tuple[str, ...]) -> int | None:
    match words:
        case [word]:
            return _TIMES.get(word) or (number(word[:-1]) if word[-1:] in ("x", "×") else None)
        case [word, noun] if noun in (*nouns, "x"):
            return number(word)
    return None


def _loose(words: list[str], start: date, pinned: bool) -> Schedule | None:
    """The schedules that name no days: so many a week, or so long after the last time."""
    words = [piece for word in words for piece in word.split("/") if piece]
    if words[:1] == ["every!"]:  # Todoist's way of saying it
        words = [*words[1:], "after", "done"]
    if words in _A_WEEK and not pinned:
        return Schedule("weekly", start)
    for week in _A_WEEK:
        rest = words[: -len(week)] if words[-len(week) :] == week else []
        rest = rest or (words[len(week) :] if words[: len(week)] == week else [])
        if times := _times(rest, ("times", "time", "days", "day")):
            if times > 7:
                raise GrindError("A weekly quest counts days, so it can ask for at most 7 a week.")
            return Schedule("weekly", start, times)
    if "after" in words and " ".join(words[words.index("after") + 1 :]) in _SINCE_DONE:
        match [word for word in words[: words.index("after")] if word not in ("every", "a")]:
            case [*digits, unit] if unit in UNITS and len(digits) <= 1:
                if (count := number(digits[0]) if digits else 1) is not None:
                    require_usable_gap(count, UNITS[unit])
                    return Schedule("after", start, count, UNITS[unit])
    return None


def _by_rule(words: list[str], start: date, present: Present) -> Schedule | None:
    parts = read_rule(words)
    if parts and parts["FREQ"] == "WEEKLY" and present.calendar.week_start:
        parts["WKST"] = DAY_CODES[present.calendar.week_start]
    return from_rule(parts, start, clamp=True) if parts else None


def _from_rrule(words: list[str], start: date, present: Present) -> Schedule:
    """An RRULE keeps the standard's meaning: the 31st skips months that have none."""
    text = next((word for word in words if "freq=" in word.lower()), "")
    parts = rule_parts(text.upper().removeprefix("RRULE:").strip(";"))
    count, until = parts.pop("COUNT", None), parts.pop("UNTIL", None)
    hour, minute = parts.pop("BYHOUR", None), parts.pop("BYMINUTE", "0")
    parts.pop("BYSECOND", None)
    try:
        at = None if hour is None else time(int(hour), int(minute))
        end = datetime.fromisoformat(until) if until else None
        schedule = from_rule(parts, start, clamp=False)._replace(at=at)
        if count is not None:
            schedule = ending_after(schedule, int(count))
    except ValueError:
        raise GrindError(
            f"{shorten(text, 80)} needs one time of day, and a plain COUNT or UNTIL."
        ) from None
    if end:
        return schedule._replace(until=present.calendar.day_of(end) if end.tzinfo else end.date())
    return schedule


def _with_days_left(schedule: Schedule) -> Schedule:
    first: date | None = schedule.start
    if schedule.kind == "rule" and schedule.until:
        first = next(occurrences(schedule, schedule.start), None)
    if schedule.until and (first is None or first > schedule.until):
        raise GrindError(f"That schedule ends on {schedule.until}, before it first falls due.")
    return schedule
