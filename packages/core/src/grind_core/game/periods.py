"""A habit's time, cut into the periods that are each met, missed or neutral."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise, takewhile
from typing import NamedTuple

from grind_core.game.days import DAY, FOREVER, WEEK, shifted, week_of
from grind_core.game.quests import Era
from grind_core.game.schedules import Schedule, occurrence_before, occurrences


class Period(NamedTuple):
    """A completion on any day from `start` to `end` belongs to the occurrence on `due`."""

    start: date
    due: date
    end: date
    schedule: Schedule
    cut_short: bool = False  # by a change of schedule, so it cannot be missed

    def falls_in(self, first: date, last: date) -> bool:
        """Whether it is due within those days. A week goes by its first day."""
        return first <= (self.start if self.schedule.kind == "weekly" else self.due) <= last


def periods(
    eras: Sequence[Era],
    first: date,
    week_start: int,
    done: Sequence[date],
    due: date | None = None,
) -> Iterator[Period]:
    """Each period from `first`: the day the record begins, or the start of the period `due` then.

    An "after done" schedule has no fixed days, and follows the sorted days in `done`.
    """
    limits = [era.since - DAY for era in eras[1:]]
    for index, (era, last) in enumerate(zip(eras, [*limits, FOREVER], strict=True)):
        if last < first:
            continue
        begin = max(first, era.since) if index else first
        schedule = era.schedule
        if schedule.kind == "rule":
            found = _by_rule(era, begin, due, is_first=not index)
        elif schedule.kind == "after":
            found = _after_done(schedule, begin, due, done)
        else:
            found = _by_calendar(era, begin, week_start, is_first=not index)
        for period in found:
            if period.start > last:
                break
            yield period if period.end <= last else period._replace(end=last, cut_short=True)
        due = None


def _by_calendar(era: Era, day: date, week_start: int, is_first: bool) -> Iterator[Period]:
    schedule, last = era.schedule, era.schedule.until or FOREVER
    if schedule.start > era.since:
        day = max(day, schedule.start)
    if schedule.kind == "daily":
        while day <= last:
            yield Period(day, day, day, schedule)
            day += DAY
        return
    week = week_of(day, week_start)
    while week <= last:
        end = min(week + WEEK - DAY, last)
        yield Period(week if is_first else max(week, era.since), end, end, schedule)
        week += WEEK


def _by_rule(era: Era, day: date, due: date | None, is_first: bool) -> Iterator[Period]:
    schedule = era.schedule
    begins = schedule.start if is_first else max(schedule.start, era.since)
    opens = min(era.since, begins)
    endless = schedule._replace(until=None)  # so that the last occurrence lapses as others do
    if day < opens:
        # Only a filled-in day lies here. It belongs to where the pattern would have fallen.
        earlier = occurrences(endless, occurrence_before(endless, day) or day)
        for period in takewhile(lambda p: p.due < opens, _windows(schedule, day, earlier)):
            if period.end >= day:
                yield period._replace(start=day, end=min(period.end, opens - DAY))
                day = min(period.end + DAY, opens)
    yield from _windows(schedule, day, occurrences(endless, max(due or begins, begins)))


def _windows(schedule: Schedule, start: date, dues: Iterator[date]) -> Iterator[Period]:
    """Each runs to the last day nearer to its own occurrence than to the next, or as near."""
    for due, following in pairwise(dues):
        if schedule.until and due > schedule.until:
            return
        end = due + DAY * ((following - due).days // 2)
        yield Period(start, due, end, schedule)
        start = end + DAY


def _after_done(
    schedule: Schedule,
    start: date,
    due: date | None,
    done: Sequence[date],
) -> Iterator[Period]:
    due = due or max(schedule.start, start)
    while due <= (schedule.until or FOREVER):
        lapses = shifted(due, schedule.times, schedule.unit)
        index = bisect_right(done, start - DAY)
        if index < len(done) and done[index] < lapses:
            yield Period(start, due, done[index], schedule)
            start, due = done[index] + DAY, shifted(done[index], schedule.times, schedule.unit)
        else:
            yield Period(start, due, lapses - DAY, schedule)
            start = due = lapses
