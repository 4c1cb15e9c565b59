"""The moments at which a rule or a reminder falls due, from a phrase or a cron line.

A timetable is JSON data with one of the keys `once`, `every`, `cron` and `days`.
"""

import re
from datetime import UTC, datetime, time, timedelta
from itertools import count
from typing import Any

from grind_core.errors import GrindError
from grind_core.game.days import DAY, Calendar, duration_name
from grind_core.game.phrases.amounts import read_duration
from grind_core.game.phrases.repeat import read_repeat
from grind_core.game.phrases.when import Present, read_when
from grind_core.game.phrases.words import words_of
from grind_core.game.schedules import Schedule, describe, occurrences, read_schedule
from grind_core.jsonable import jsonable
from grind_core.text import one_line, shorten

Timetable = dict[str, Any]
USUAL_HOUR = time(9)  # for a day that is given without a time
_CRON = re.compile(r"[\d*][\d*,/-]* [\d*][\d*,/-]*( \S+){3}")
_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_SHORT_GAPS = {"hourly": 3600, "every hour": 3600, "every half hour": 1800, "every minute": 60}


def parse_timetable(text: str, present: Present) -> Timetable:
    """One that falls due at least once more."""
    text = one_line(text)
    found = _once(text, present) or _cron(text) or _every(text, present) or _days(text, present)
    if not found:
        raise GrindError(
            f'Cannot read "{shorten(text, 60)}" as a time or a schedule. Try "in 20 minutes", '
            '"friday 5pm", "every weekday at 7am", "every 2 hours" or cron\'s "0 7 * * 1-5".'
        )
    if not next_after(found, present.now, present.calendar):
        problem = "is in the past" if "once" in found else "never comes round"
        raise GrindError(f'"{text}" {problem}. It is now {present.now:%a %Y-%m-%d %H:%M}.')
    return found


def next_after(timetable: Timetable, moment: datetime, calendar: Calendar) -> datetime | None:
    """In UTC, where the hour that a clock change repeats compares as it should."""
    moment = moment.astimezone(UTC)
    if "cron" in timetable:
        return _next_by_cron(timetable["cron"], moment, calendar)
    if "days" in timetable:
        return _next_by_days(read_schedule(timetable["days"]), moment, calendar)
    start = datetime.fromisoformat(timetable.get("once") or timetable["from"]).astimezone(UTC)
    if "once" in timetable:
        return start if start > moment else None
    gap = timedelta(seconds=timetable["every"])
    return start + gap * ((moment - start) // gap + 1)


def latest_by(timetable: Timetable, first: datetime, now: datetime, calendar: Calendar) -> datetime:
    """The last time that it fell due, given that it did at `first`."""
    latest, reach = first, timedelta(minutes=1)
    while True:  # looking back ever further, so that a year of minutes is not counted out
        moment = max(first, now - reach)
        while (following := next_after(timetable, moment, calendar)) and following <= now:
            latest = moment = following
        if latest > first or now - reach <= first:
            return latest
        reach *= 8


def in_words(timetable: Timetable) -> str:
    if "once" in timetable:
        return f"{datetime.fromisoformat(timetable['once']):%a %Y-%m-%d %H:%M}"
    if "every" in timetable:
        return f"every {duration_name(timetable['every'])}"
    if "cron" in timetable:
        return f"cron {timetable['cron']}"
    return describe(read_schedule(timetable["days"]))


def _once(text: str, present: Present) -> Timetable | None:
    words = words_of(f"in {text}" if ":" not in text and read_duration(text) else text)
    when = None if _CRON.fullmatch(text) else read_when(words, present)
    if not when:
        return None
    if not when.moment and "tonight" in words:
        when = read_when(["this", "night"], present) or when
    moment = when.moment or present.calendar.on_the_clock(when.day, USUAL_HOUR)
    if words == ["now"]:
        moment += timedelta(seconds=1)
    elif not when.moment and when.day == present.today and moment <= present.now:
        raise GrindError(f'Give a time, such as "today 6pm". It is now {present.now:%a %H:%M}.')
    return {"once": jsonable(moment)}


def _cron(text: str) -> Timetable | None:
    line = _CRON_NAMES.get(text.lower(), text)
    if not _CRON.fullmatch(line):
        return None
    from cronsim import CronSim, CronSimError

    try:
        CronSim(line, datetime.min)
    except CronSimError as error:
        raise GrindError(f'The cron line "{line}" can never fire: {str(error).lower()}.') from None
    return {"cron": line}


def _every(text: str, present: Present) -> Timetable | None:
    first, _, rest = text.lower().partition(" ")
    seconds = _SHORT_GAPS.get(text.lower()) or (read_duration(rest) if first == "every" else None)
    if seconds is None:
        return None
    if not 60 <= seconds <= 366 * DAY.total_seconds():
        raise GrindError("The gap between repeats must be from a minute to a year.")
    return {"every": int(seconds), "from": jsonable(present.now)}


def _days(text: str, present: Present) -> Timetable | None:
    schedule = read_repeat(words_of(text), present, None, text)
    if not schedule:
        return None
    if schedule.kind not in ("daily", "rule"):
        raise GrindError(f'"{text}" names no days. Try one that does: "every mon, thu at 9am".')
    at, evening = schedule.at, {"evening", "night"} & {w.rstrip("s") for w in words_of(text)}
    if at is None:
        parts = (read_when(["this", word.rstrip("s")], present) for word in words_of(text))
        at = next((part.moment.time() for part in parts if part and part.moment), USUAL_HOUR)
    elif evening and 5 <= at.hour < 12:
        at = at.replace(hour=at.hour + 12)
    return {"days": jsonable(schedule._replace(at=at))}


def _next_by_cron(line: str, moment: datetime, calendar: Calendar) -> datetime | None:
    import tzlocal
    from cronsim import CronSim

    start = moment.astimezone(calendar.zone or tzlocal.reload_localzone())
    moments = (found.astimezone(UTC) for found in CronSim(line, start))
    return next((found for found in moments if found > moment), None)


def _next_by_days(schedule: Schedule, moment: datetime, calendar: Calendar) -> datetime | None:
    first = max(calendar.local(moment).date(), schedule.start)
    every_day = (first + DAY * step for step in count())
    for day in every_day if schedule.kind == "daily" else occurrences(schedule, first):
        if schedule.until and day > schedule.until:
            break
        found = calendar.on_the_clock(day, schedule.at or USUAL_HOUR).astimezone(UTC)
        if found > moment:
            return found
    return None
