"""When a repeating quest falls due."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any, NamedTuple

from grind_core.errors import GrindError
from grind_core.game.days import FOREVER, MONTH_NAMES, WEEKDAY_NAMES, shifted

DAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
RULE_PARTS = "FREQ INTERVAL BYDAY BYMONTHDAY BYMONTH BYSETPOS BYYEARDAY BYWEEKNO WKST".split()  # noqa: SIM905
LONGEST_GAP_YEARS = 50
MOST_OCCURRENCES = 10_000


class Schedule(NamedTuple):
    kind: str  # daily, weekly, rule or after
    start: date
    times: int = 1  # weekly: days in each week. after: units from one completion to the next
    unit: str = "day"  # after only
    rule: str = ""  # an RRULE without COUNT, UNTIL or a time
    clamp: bool = False  # a day that a month lacks falls on its last day, and is not dropped
    at: time | None = None
    until: date | None = None

    @property
    def quest_type(self) -> str:
        return self.kind if self.kind in ("daily", "weekly") else "ritual"

    @property
    def streak_unit(self) -> str:
        return {"daily": "day", "weekly": "week"}.get(self.kind, "time")


def read_schedule(stored: dict[str, Any]) -> Schedule:
    at, until = stored.get("at"), stored.get("until")
    parsed: dict[str, Any] = {
        "start": date.fromisoformat(stored["start"]),
        "at": at and time.fromisoformat(at),
        "until": until and date.fromisoformat(until),
    }
    return Schedule(**(stored | parsed))


def rule_parts(rule: str) -> dict[str, str]:
    return {name: value for name, _, value in (part.partition("=") for part in rule.split(";"))}


def from_rule(parts: dict[str, str], start: date, clamp: bool) -> Schedule:
    """A checked schedule. What the rule leaves to its start date is written out."""
    frequency, interval = parts.get("FREQ", ""), parts.get("INTERVAL", "1")
    if frequency not in UNITS:
        raise GrindError("A quest repeats at most daily: FREQ is DAILY, WEEKLY, MONTHLY or YEARLY.")
    if unknown := parts.keys() - set(RULE_PARTS):
        raise GrindError(f"Grind cannot follow {min(unknown)} in a repeat rule.")
    require_usable_gap(int(interval) if interval.isdecimal() else 0, UNITS[frequency])
    parts = parts | {"INTERVAL": interval}
    if not parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO"}:
        if frequency == "WEEKLY":
            parts["BYDAY"] = DAY_CODES[start.weekday()]
        elif frequency != "DAILY":
            parts["BYMONTHDAY"] = str(start.day)
        if frequency == "YEARLY":
            parts.setdefault("BYMONTH", str(start.month))
    rule = ";".join(f"{name}={parts[name]}" for name in RULE_PARTS if name in parts)
    every_day = ("FREQ=DAILY;INTERVAL=1", f"FREQ=WEEKLY;INTERVAL=1;BYDAY={','.join(DAY_CODES)}")
    if rule.partition(";WKST")[0] in every_day:
        return Schedule("daily", start)
    schedule = Schedule("rule", start, rule=rule, clamp=clamp)
    _require_occurrence(schedule)
    return schedule


def require_usable_gap(count: int, unit: str) -> None:
    a_year = {"day": 365, "week": 52, "month": 12, "year": 1}[unit]
    if not 1 <= count <= a_year * LONGEST_GAP_YEARS:
        raise GrindError(f"The gap between repeats must be 1 day to {LONGEST_GAP_YEARS} years.")


def ending_after(schedule: Schedule, count: int) -> Schedule:
    if schedule.kind not in ("daily", "rule"):
        raise GrindError('This schedule cannot end after a count. End it with "until DAY".')
    if not 1 <= count <= MOST_OCCURRENCES:
        raise GrindError(f"A schedule can end after 1 to {MOST_OCCURRENCES:,} times.")
    if schedule.kind == "daily":
        return schedule._replace(until=shifted(schedule.start, count - 1, "day"))
    return schedule._replace(until=max(islice(occurrences(schedule, schedule.start), count)))


def occurrences(schedule: Schedule, first: date) -> Iterator[date]:
    """A rule's days from `first` on. Its pattern also runs back before its start."""
    last = schedule.until or FOREVER
    days = takewhile(last.__ge__, _pattern(schedule, first))
    return (day for day in days if day >= first)


def occurrence_before(schedule: Schedule, day: date) -> date | None:
    parts = rule_parts(schedule.rule)
    unit, reach = UNITS[parts["FREQ"]], int(parts["INTERVAL"])
    while (first := shifted(day, -reach, unit)).year > day.year - 2 * LONGEST_GAP_YEARS - 2:
        if found := list(takewhile(day.__gt__, occurrences(schedule, first))):
            return found[-1]
        reach *= 4
    return None


def _pattern(schedule: Schedule, near: date) -> Iterator[date]:
    begin = _cycle_before(rule_parts(schedule.rule), schedule.start, near)
    return (moment.date() for moment in _recurrence(schedule.rule, schedule.clamp, begin))


@lru_cache(maxsize=64)  # one look asks about the same few days of a rule several times
def _recurrence(rule: str, clamp: bool, begin: date) -> Iterable[datetime]:
    from dateutil.rrule import rruleset, rrulestr

    parts, rules = rule_parts(rule), rruleset()
    for variant in _clamped(parts) if clamp else [parts]:
        text = ";".join(f"{name}={value}" for name, value in variant.items())
        rules.rrule(rrulestr(text, dtstart=datetime.combine(begin, time())))  # type: ignore[arg-type]
    return rules


def _cycle_before(parts: dict[str, str], start: date, day: date) -> date:
    """The start of a cycle no later than `day`, so that ten years need not be stepped through."""
    unit, interval = UNITS[parts["FREQ"]], int(parts["INTERVAL"])
    if unit == "year":
        return date(day.year - (day.year - start.year) % interval, 1, 1)
    if unit == "month":
        behind = ((day.year - start.year) * 12 + day.month - start.month) % interval
        return shifted(day.replace(day=1), -behind, "month")
    if unit == "week":
        into_week = (start.weekday() - DAY_CODES.index(parts.get("WKST", "MO"))) % 7
        start, interval = shifted(start, -into_week, "day"), interval * 7
    return shifted(day, -((day - start).days % interval), "day")


def _clamped(parts: dict[str, str]) -> list[dict[str, str]]:
    """One rule for each day of the month: "the 30th" is the last of the 28th, 29th and 30th."""
    days = [int(day) for day in parts.get("BYMONTHDAY", "0").split(",")]
    if max(days) <= 28:
        return [parts]
    months = parts["BYMONTH"].split(",") if "BYMONTH" in parts else [""]
    return [
        parts
        | {"BYMONTHDAY": ",".join(map(str, range(min(day, 28), day + 1))), "BYSETPOS": "-1"}
        | ({"BYMONTH": month} if month else {})
        for day in days
        for month in months
    ]


def _require_occurrence(schedule: Schedule) -> None:
    # dateutil looks until the year 9999. The calendar repeats every 400 years, so look there.
    start = schedule.start
    late = start.replace(year=start.year + (9900 - start.year) // 400 * 400)
    try:
        found = next(_pattern(schedule._replace(start=late), late), None)
    except (ValueError, KeyError, IndexError):
        raise GrindError(f"{schedule.rule} is not a valid repeat rule.") from None
    if not found:
        raise GrindError(f"The rule {schedule.rule} never falls on any day.")


def describe(schedule: Schedule) -> str:
    """The schedule in words that `--repeat` reads back."""
    if schedule.kind == "daily":
        text = "daily"
    elif schedule.kind == "weekly":
        text = "weekly" if schedule.times == 1 else f"{schedule.times}x a week"
    elif schedule.kind == "after":
        text = f"{schedule.times} {schedule.unit}{'s' * (schedule.times != 1)} after done"
    else:
        text = _rule_in_words(rule_parts(schedule.rule), schedule.clamp) or f"RRULE:{schedule.rule}"
    at = f" at {schedule.at:%H:%M}" if schedule.at else ""
    return text + at + (f" until {schedule.until}" if schedule.until else "")


def _rule_in_words(parts: dict[str, str], clamp: bool) -> str | None:
    unit, interval = UNITS[parts["FREQ"]], int(parts["INTERVAL"])
    weekdays, days, months = (
        parts[name].split(",") if name in parts else []
        for name in ("BYDAY", "BYMONTHDAY", "BYMONTH")
    )
    drops_short_months = not clamp and any(int(day) > 28 for day in days)
    unusual = parts.keys() & {"BYSETPOS", "BYYEARDAY", "BYWEEKNO"} or (weekdays and days)
    mixed = len({code[:-2] == "" for code in weekdays}) > 1
    if unusual or mixed or drops_short_months or (unit == "year") != bool(months):
        return None
    if (unit == "day" and (weekdays or days)) or (unit == "week" and days):
        return None
    every = f"every {unit}" if interval == 1 else f"every {interval} {unit}s"
    on = ", ".join(
        [
            *map(_weekday_in_words, weekdays),
            *(_nth(int(day)) + " day" * (int(day) < 0) for day in days),
        ]
    )
    if unit == "week" and interval == 1:
        return "every " + {"Mon, Tue, Wed, Thu, Fri": "weekday"}.get(on, on)
    within = " of " + ", ".join(MONTH_NAMES[int(month) - 1] for month in months) if months else ""
    article = "the " if days or (weekdays and weekdays[0][:-2]) else ""
    return f"{every} on {article}{on}{within}" if on else every


def _weekday_in_words(code: str) -> str:
    name = WEEKDAY_NAMES[DAY_CODES.index(code[-2:])]
    return f"{_nth(int(code[:-2]))} {name}" if code[:-2] else name


def _nth(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_nth(-number)} to last"
    ending = "th" if number in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
