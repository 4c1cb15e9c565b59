"""From an iCalendar file to the occurrences of its events."""

import re
from datetime import date, datetime
from typing import Any, NamedTuple

import icalendar
import recurring_ical_events

from grind_core.errors import GrindError
from grind_core.game.days import DAY, Calendar
from grind_core.text import one_line, shorten, valid_unicode
from grind_core.vault.calendars import Occurrence, midnight

MOST_OCCURRENCES = 50_000
_BEGIN, _END = "\nBEGIN:VEVENT", "\nEND:VEVENT"
_TOO_OFTEN = ("SECONDLY", "MINUTELY")


class Reading(NamedTuple):
    name: str
    occurrences: list[Occurrence]
    unreadable: int  # events, which are left out


def read_events(content: bytes, first: date, last: date, calendar: Calendar) -> Reading:
    text = _unfolded(content).decode("utf-8-sig", "replace").strip()
    if not text.upper().startswith("BEGIN:VCALENDAR"):
        raise GrindError(
            "It is not an iCalendar file in UTF-8, which starts with BEGIN:VCALENDAR. "
            "Use the calendar's iCal address or export, not its web page."
        )
    try:
        parsed = icalendar.Calendar.from_ical(
            _without_the_past(text, first).encode(), multiple=True
        )
    except (ValueError, KeyError, IndexError) as error:
        raise GrindError(f"It is not valid iCalendar: {shorten(str(error), 200)}") from None
    if not parsed:
        raise GrindError("It is cut short: END:VCALENDAR is missing.")
    found, unreadable = list[Occurrence](), 0
    for whole in parsed:
        for series in _series(whole):
            try:
                found += _expand(series, first, last, calendar)
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
                unreadable += 1
            if len(found) > MOST_OCCURRENCES:
                raise GrindError(f"It has over {MOST_OCCURRENCES:,} events by {last}.")
    return Reading(_line(parsed[0].get("X-WR-CALNAME", "")), found, unreadable)


def _unfolded(content: bytes) -> bytes:
    """One property a line, with no blanks after it. In bytes, since a fold may split a letter."""
    joined = re.sub(rb"\n[ \t]", b"", b"\n".join(filter(None, content.splitlines())))
    return b"\n".join(line.rstrip() for line in joined.splitlines())


def _without_the_past(text: str, first: date) -> str:
    """Years of single events that are over make up most of a calendar, and parsing is slow."""

    def is_over(event: str) -> bool:
        ended = re.search(r"\nDTEND[^\n]*:(\d{8})", event)
        single = not any(f"\n{name}" in event for name in ("RRULE", "RDATE", "RECURRENCE-ID"))
        return bool(single and ended and ended[1] < f"{first - 2 * DAY:%Y%m%d}")

    head, *rest = text.split(_BEGIN)
    parts = (piece.partition(_END) for piece in rest)
    return head + "".join(
        after if end and is_over(event) else f"{_BEGIN}{event}{end}{after}"
        for event, end, after in parts
    )


def _series(whole: icalendar.Component) -> list[icalendar.Calendar]:
    """Each event with its exceptions as a calendar, so that a broken one costs only itself."""
    series: dict[str, icalendar.Calendar] = {}
    for number, event in enumerate(whole.walk("VEVENT")):
        uid = str(event.get("UID", number))
        if uid not in series:
            series[uid] = icalendar.Calendar()
            series[uid].update({name: whole[name] for name in ("X-WR-TIMEZONE",) if name in whole})
        series[uid].add_component(event)
    return list(series.values())


def _expand(
    series: icalendar.Calendar, first: date, last: date, calendar: Calendar
) -> list[Occurrence]:
    rules = (str(event.get("RRULE", "")).upper() for event in series.subcomponents)
    if any(frequency in rule for rule in rules for frequency in _TOO_OFTEN):
        raise ValueError("no meeting repeats so often")
    # A day more at each end, since these dates are read in the event's own zone.
    events = recurring_ical_events.of(series).between(first - DAY, last + 2 * DAY)
    kept = (event for event in events if str(event.get("STATUS", "")).upper() != "CANCELLED")
    return [_occurrence(event, calendar) for event in kept]


def _occurrence(event: Any, calendar: Calendar) -> Occurrence:
    def moment(when: date) -> datetime:
        if not isinstance(when, datetime):
            return midnight(when)
        return when if when.tzinfo else calendar.on_the_clock(when.date(), when.time())

    start, end = event["DTSTART"].dt, event["DTEND"].dt
    all_day = not isinstance(start, datetime)
    # Outlook also writes a whole day as midnight to midnight.
    if not all_day and str(event.get("X-MICROSOFT-CDO-ALLDAYEVENT", "")).upper() == "TRUE":
        start, end, all_day = start.date(), end.date(), True
    ends = max(moment(end), moment(start) + DAY * all_day)
    title, place = _line(event.get("SUMMARY", "")) or "(no title)", _line(event.get("LOCATION", ""))
    return Occurrence(0, 0, title, place, moment(start), ends, all_day)


def _line(value: object) -> str:
    return shorten(one_line(valid_unicode(str(value))), 200)
