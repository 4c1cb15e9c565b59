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
_UNUSED = re.compile(r"\n(ATTENDEE|ORGANIZER|DESCRIPTION|X-ALT-DESC|ATTACH|CREATED)[;:].*")
_LONGEST_IN_A_SERIES = 100 * DAY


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
        needed = _UNUSED.sub("", _without_the_past(text, first))
        parsed = icalendar.Calendar.from_ical(needed.encode(), multiple=True)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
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
    """Years of events that are over make up most of a calendar, and parsing is slow."""
    recently, long_ago = (f"{first - span:%Y%m%d}" for span in (2 * DAY, _LONGEST_IN_A_SERIES))

    def is_over(event: str) -> bool:
        ended = re.search(r"\nDTEND.*:(\d{8})", event)
        if not ended or ended[1] >= recently or "\nRDATE" in event or "THISANDFUTURE" in event:
            return False
        # A series is over after its last turn, and an exception after the turn that it replaces.
        lines = re.findall(r"\n(?:RRULE|RECURRENCE-ID).*", event)
        days = (re.search(r"(?:UNTIL=|:)(\d{8})", line) for line in lines)
        return all(day and day[1] < long_ago for day in days)

    head, *rest = text.split(_BEGIN)
    parts = [piece.partition(_END) for piece in rest]
    over = {event for event, end, _ in parts if end and is_over(event)}
    live = {_uid(event) for event, _, _ in parts if event not in over}
    # A series stays as long as anything of it does, such as a turn that was put off by months.
    over = {event for event in over if "\nRRULE" not in event or _uid(event) not in live}
    return head + "".join(
        after if event in over else f"{_BEGIN}{event}{end}{after}" for event, end, after in parts
    )


def _uid(event: str) -> str:
    return event.partition("\nUID")[2].partition("\n")[0]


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
