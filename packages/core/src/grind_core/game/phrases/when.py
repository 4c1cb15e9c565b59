"""Days and times: "friday 5pm", "in 20 minutes", "31 Jan"."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.game.days import DAY, WEEK, Calendar, days_from, shifted, week_of
from grind_core.game.phrases.amounts import read_duration
from grind_core.game.phrases.times import PARTS_OF_DAY, split_time
from grind_core.game.phrases.words import MONTHS, UNITS, WEEKDAY_WORDS, number, ordinal, words_of
from grind_core.text import shorten

YEARS = range(1970, 2200)
MOST_DAYS_AT_ONCE = 3660
_NEAR_DAYS = {"today": 0, "tonight": 0, "tomorrow": 1, "tmrw": 1, "yesterday": -1}
_NEAR_DAYS |= {"day after tomorrow": 2, "day before yesterday": -2, "last night": -1}


class When(NamedTuple):
    day: date
    moment: datetime | None = None


class Present(NamedTuple):
    """What phrases are read against."""

    calendar: Calendar
    now: datetime

    @property
    def today(self) -> date:
        return self.calendar.day_of(self.now)

    def at(self, moment: datetime) -> When:
        return When(
            self.calendar.day_of(moment), self.calendar.local(moment).replace(microsecond=0)
        )


def parse_when(text: str, present: Present, *, past: bool = False) -> When:
    """A day or a moment. "friday" and "5pm" are the next ones, or with `past` the last ones."""
    if when := read_when(words_of(text), present, past=past):
        return when
    examples = 'yesterday, mon, "3 days ago"' if past else 'tomorrow, "friday 5pm", "in 2 weeks"'
    raise GrindError(
        f'Cannot read "{shorten(text, 60)}" as a day or time. Try {examples} or {present.today}.'
    )


def parse_past_days(text: str, present: Present) -> list[date]:
    """One day, a list ("mon, wed") or a range ("mon..wed"), oldest first."""
    if when := read_when(words_of(text), present, past=True):
        return [when.day]
    days: set[date] = set()
    for piece in text.replace(" and ", ",").replace(" to ", "..").split(","):
        first, _, last = piece.partition("..")
        end = parse_when(last or first, present, past=True).day
        begin = parse_when(first, present, past=True).day
        if begin > end and first.strip().lower() in WEEKDAY_WORDS:
            begin -= WEEK
        if not 0 <= (end - begin).days < MOST_DAYS_AT_ONCE:
            raise GrindError(f'"{piece.strip()}" must run forward, over at most ten years.')
        days.update(days_from(begin, end))
    return sorted(days)


def read_when(words: list[str], present: Present, *, past: bool = False) -> When | None:
    """None for words that name no time. Raises for a date that is ambiguous or does not exist."""
    while words[:1] in (["due"], ["by"], ["on"]):
        words = words[1:]
    if not 0 < len(words) <= 8:
        return None
    try:
        when = _read_instant(words, present) or _read_day_and_time(words, present, past)
    except (ValueError, OverflowError):
        raise GrindError(f'"{" ".join(words)}" is not a date on the calendar.') from None
    if when and when.day.year not in YEARS:
        raise GrindError(f'"{" ".join(words)}" is not between {YEARS[0]} and {YEARS[-1]}.')
    return when


def _read_instant(words: list[str], present: Present) -> When | None:
    if words == ["now"]:
        return present.at(present.now)
    if len(words) == 1 and words[0][4:5] == "-" and words[0][10:11] == "t":
        moment = datetime.fromisoformat(words[0].upper())
        if moment.tzinfo is None:
            moment = present.calendar.on_the_clock(moment.date(), moment.time())
        return present.at(moment)
    sign, span = _relative(words)
    seconds = read_duration(" ".join([str(number(word) or word) for word in span]))
    return (
        present.at(present.now.astimezone(UTC) + sign * timedelta(seconds=seconds))
        if seconds
        else None
    )


def _relative(words: list[str]) -> tuple[int, list[str]]:
    if words[0] == "in":
        return 1, words[1:]
    return (-1, words[:-1]) if words[-1] == "ago" else (0, [])


def _read_day_and_time(words: list[str], present: Present, past: bool) -> When | None:
    calendar, today = present.calendar, present.today
    words, at = split_time(words, past=past)
    words = [word for word in words if word not in ("the", "of", "on")]
    if not words:
        return None if at is None else _nearest(at, present, past)
    evening = words in (["tonight"], ["last", "night"]) or words[-1] in ("evening", "night")
    if len(words) > 1 and words[-1] in PARTS_OF_DAY and words != ["last", "night"]:
        at = PARTS_OF_DAY[words[-1]] if at is None else at
        words = ["today"] if words[:-1] == ["this"] else words[:-1]
    day = _named_day(words, today, calendar.week_start, past) or _dated_day(words, today, past)
    if day is None or at is None:
        return When(day) if day else None
    if (evening and at.hour < 6) or (at == time() and not past):
        day += DAY  # "tonight at 1am" and "friday at midnight" end the day they name
    elif words == ["today"]:
        return present.at(calendar.moment(day, at))
    moment = calendar.on_the_clock(day, at)
    if " ".join(words) in WEEKDAY_WORDS and (moment > present.now) == past:
        moment = calendar.on_the_clock(day - WEEK if past else day + WEEK, at)
    return present.at(moment)


def _nearest(at: time, present: Present, past: bool) -> When:
    day = present.calendar.local(present.now).date()
    moment = present.calendar.on_the_clock(day, at)
    if (moment > present.now) == past:
        moment = present.calendar.on_the_clock(day - DAY if past else day + DAY, at)
    return present.at(moment)


def _named_day(words: list[str], today: date, week_start: int, past: bool) -> date | None:
    if (near := _NEAR_DAYS.get(" ".join(words))) is not None:
        return today + near * DAY
    sign, span = _relative(words)
    if len(span) == 2 and span[1] in UNITS:
        count = 1 if span[0] in ("a", "an") else number(span[0])
        return None if count is None else shifted(today, sign * count, UNITS[span[1]])
    week = week_of(today, week_start)
    match words:
        case ["next", "week"]:
            return week + WEEK
        case ["next", "month"]:
            return shifted(today.replace(day=1), 1, "month")
        case ["end", "week"] | ["end", "this", "week"]:
            return week + WEEK - DAY
        case ["end", "month"] | ["end", "this", "month"]:
            return shifted(today.replace(day=1), 1, "month") - DAY
        case ["end", "year"] | ["end", "this", "year"]:
            return date(today.year, 12, 31)
        case [name, "next", "week"] | ["next", "week", name] if name in WEEKDAY_WORDS:
            return _named_day(["next", name], today, week_start, past)
        case ["this", "weekend"]:
            return today + DAY * max(5 - today.weekday(), 0)
        case [*which, name] if name in WEEKDAY_WORDS:
            weekday = WEEKDAY_WORDS[name]
            if which == ["next"]:
                return week + WEEK + DAY * ((weekday - week_start) % 7)
            if which == ["last"]:
                return week_of(today - DAY, weekday)
            if which in ([], ["this"]):
                return week_of(today if past else today + WEEK - DAY, weekday)
    return None


def _dated_day(words: list[str], today: date, past: bool) -> date | None:
    if len(words) > 1 and words[0] in WEEKDAY_WORDS:
        day = _dated_day(words[1:], today, past)
        if day and day.weekday() != WEEKDAY_WORDS[words[0]]:
            raise GrindError(f"{day} is a {day:%A}, not a {words[0].title()}. Which is meant?")
        return day
    if len(words) == 1:
        nth = ordinal(words[0]) if words[0][0].isdecimal() else None
        return _closest(None, nth, today, past) if nth else _numeric_day(words[0], today, past)
    year = number(words[2]) if len(words) == 3 and len(words[2]) == 4 else None
    if len(words) != (3 if year else 2):
        return None
    name, digits = words[:2] if words[0] in MONTHS else words[1::-1]
    nth = ordinal(digits) or (number(digits) if len(digits) <= 2 else None)
    if name not in MONTHS or not nth:
        return None
    return date(year, MONTHS[name], nth) if year else _closest(MONTHS[name], nth, today, past)


def _numeric_day(word: str, today: date, past: bool) -> date | None:
    separator = next((mark for mark in "-/." if mark in word), "-")
    pieces = word.split(separator)
    if len(pieces) not in (2, 3) or not all(p.isdecimal() and len(p) <= 4 for p in pieces):
        return None
    first, second, *year = map(int, pieces)
    if len(pieces[0]) == 4:
        return date(first, second, year[0]) if year else None
    if (year and len(pieces[2]) != 4) or (not year and separator != "/"):
        return None
    if separator != "." and first != second and max(first, second) <= 12:
        raise GrindError(f'"{word}" could be day/month or month/day. Write it like {today}.')
    nth, month = (second, first) if second > 12 else (first, second)
    return date(year[0], month, nth) if year else _closest(month, nth, today, past)


def _closest(month: int | None, nth: int, today: date, past: bool) -> date:
    """The next or last such day, for a date that leaves out its year or its month."""
    for months_away in range(12 * 8 + 1):
        first = shifted(today.replace(day=1), -months_away if past else months_away, "month")
        day = first + DAY * (nth - 1)
        in_reach = day <= today if past else day >= today
        if in_reach and day.day == nth and month in (None, day.month):
            return day
    raise ValueError
