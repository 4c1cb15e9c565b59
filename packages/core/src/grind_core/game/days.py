"""Which day a moment belongs to."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

DAY = timedelta(days=1)
WEEK = timedelta(days=7)
FOREVER = date(9000, 1, 1)  # short of date.max, so that stepping past it cannot overflow
WEEKDAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Calendar(NamedTuple):
    """The player's way of counting time. With no zone, the system's is used."""

    zone: tzinfo | None = None
    day_start: time = time()
    week_start: int = 0

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def day_of(self, moment: datetime) -> date:
        local = self.local(moment)
        return local.date() - DAY if local.time() < self.day_start else local.date()

    def on_the_clock(self, day: date, at: time) -> datetime:
        """When the wall clock and the wall calendar read this."""
        moment = datetime.combine(day, at, self.zone)
        if self.zone is None:  # astimezone() would move a time that the clocks skip an hour back
            moment = datetime.fromtimestamp(moment.timestamp(), UTC)
        return self.local(moment)

    def moment(self, day: date, at: time) -> datetime:
        """When the clock reads `at` during the player's `day`, which may be after midnight."""
        return self.on_the_clock(day + DAY if at < self.day_start else day, at)


def week_of(day: date, week_start: int) -> date:
    """The first day of the week that holds `day`."""
    return day - DAY * ((day.weekday() - week_start) % 7)


def days_from(first: date, last: date) -> list[date]:
    return [first + DAY * step for step in range((last - first).days + 1)]


def shifted(day: date, count: int, unit: str) -> date:
    """`count` days, weeks, months or years on. A short month gives its last day."""
    if unit in ("day", "week"):
        return day + count * (DAY if unit == "day" else WEEK)
    from dateutil.relativedelta import relativedelta

    return day + relativedelta(months=count * (12 if unit == "year" else 1))


def day_name(day: date, today: date) -> str:
    """`Tue 5 Jan`, with the year when it is not this one."""
    year = "" if day.year == today.year else f" {day.year}"
    return f"{WEEKDAY_NAMES[day.weekday()]} {day.day} {MONTH_NAMES[day.month - 1]}{year}"


def relative_day(day: date, today: date) -> str:
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return near.get((day - today).days) or day_name(day, today)


def duration_name(seconds: float) -> str:
    hours, minutes = divmod(int(seconds // 60), 60)
    if hours:
        return f"{hours:,}h {minutes:02}m" if minutes else f"{hours:,}h"
    return f"{minutes}m" if minutes else f"{int(seconds)}s"
