"""A repeating quest and its record: what is due, what a completion meets, how the streak stands."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import (
    DAY,
    FOREVER,
    WEEK,
    day_name,
    days_from,
    relative_day,
    shifted,
    week_of,
)
from grind_core.game.facts import Entry
from grind_core.game.periods import Period, periods
from grind_core.game.quests import MINUTES, Quest
from grind_core.game.rests import joined, paused_spans, span_holding
from grind_core.game.streaks import MET, MISSED, NEUTRAL, OPEN, Streak, advance


class AlreadyDone(GrindError):
    """The occurrence has been paid for."""


class Checkpoint(NamedTuple):
    """The streak as a period began. Walking on from here gives what a walk from the start would."""

    start: date
    due: date
    streak: Streak


class Standing(NamedTuple):
    streak: Streak
    period: Period | None  # the one that holds the day, if the schedule is running then
    outcome: str
    done: int  # days done in the period
    need: int
    checkpoint: Checkpoint | None


class Claim(NamedTuple):
    """What a completion on some day would meet."""

    occurrence: str
    run: int
    pays: bool
    period: Period
    best_run: int


class Habit:
    """With a checkpoint, `entries` need only reach back to it, and so may questions."""

    def __init__(
        self,
        quest: Quest,
        entries: Sequence[Entry],
        week_start: int,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.quest = quest
        self.week_start = week_start
        self.checkpoint = checkpoint
        completions = [entry for entry in entries if entry.kind == facts.COMPLETED]
        self.done = sorted({entry.day for entry in completions})
        self.paid = sorted(entry.day for entry in completions if entry.xp)
        self.claimed = {entry.occurrence for entry in completions}
        self.pauses = paused_spans(quest, entries)
        skips = [(entry.day, entry.until) for entry in entries if entry.kind == facts.SKIPPED]
        self.rests = joined(self.pauses + skips)
        self._amounts = _sums_by_day(entries, facts.PROGRESSED)
        self._seconds = _sums_by_day(entries, facts.TIME_SPENT)

    def periods(self) -> Iterator[Period]:
        eras, mark = self.quest.eras, self.checkpoint
        if mark:
            return periods(eras, mark.start, self.week_start, self.done, mark.due)
        first = min(eras[0].since, eras[0].schedule.start, *self.done[:1])
        return periods(eras, first, self.week_start, self.done)

    def judged(self, day: date) -> Iterator[Standing]:
        """Each period up to the one that holds `day`, with the streak as that period left it."""
        streak = self.checkpoint.streak if self.checkpoint else Streak()
        for period in self.periods():
            if period.start > day:
                return
            mark = Checkpoint(period.start, period.due, streak)
            done, need = _between(self.done, period.start, period.end), self._need(period)
            if done >= max(need, 1):
                outcome = MET
            elif not need or (period.cut_short and period.end < day):
                outcome = NEUTRAL
            else:
                outcome = MISSED if period.end < day else OPEN
            paid = _between(self.paid, period.start, period.end)
            streak = advance(streak, period, outcome, paid)
            yield Standing(streak, period, outcome, done, need, mark)

    def standing(self, day: date) -> Standing:
        last = Standing(Streak(), None, NEUTRAL, 0, 0, None)
        for last in self.judged(day):  # noqa: B007
            pass
        if last.period and last.period.end < day:
            return Standing(last.streak, None, NEUTRAL, 0, 0, last.checkpoint)
        return last

    def claim(self, day: date, today: date) -> Claim:
        """What doing it on `day` would earn. Refuses a day that is done or off the schedule."""
        # Judged as if done, since a day before the first, or "after done", moves the periods.
        repeated = _between(self.done, day, day)
        insort(self.done, day)
        standing = self.standing(day)
        del self.done[bisect_left(self.done, day)]
        title, period = self.quest.title, standing.period
        if not period:
            raise GrindError(
                f'"{title}" is not scheduled {_on(day, today)}: {self._bounds(today)}.'
            )
        weekly = period.schedule.kind == "weekly"
        if repeated or (standing.done > 1 and not weekly):
            which = day if weekly or period.schedule.kind == "after" else period.due
            raise AlreadyDone(f'"{title}" is already done for {relative_day(which, today)}.')
        if period.schedule.kind == "after" and (near := self._done_near(day, standing)):
            raise AlreadyDone(f'"{title}" is already done for {relative_day(near, today)}.')
        run = standing.streak.run - _between(self.paid, day + DAY, period.end) + 1
        best = standing.streak.best_run
        if not weekly:
            meets = day if period.schedule.kind == "after" else period.due
            return Claim(str(meets), run, True, period, best)
        # Numbered places in the week, so that two devices cannot both fill the last one.
        week = week_of(day, self.week_start)
        places = (f"{week}#{place}" for place in range(1, period.schedule.times + 1))
        place = next((name for name in places if name not in self.claimed), None)
        if place and _between(self.paid, period.start, period.end) < period.schedule.times:
            return Claim(place, run, True, period, best)
        return Claim(str(day), run - 1, False, period, best)

    def is_open_on(self, day: date) -> bool:
        """Whether a completion on that day would be taken."""
        try:
            self.claim(day, day)
        except GrindError:
            return False
        return not span_holding(self.pauses, day)

    def add(self, day: date, claim: Claim) -> None:
        """Note a completion, so that the next day, which must be later, can be priced."""
        insort(self.done, day)
        if claim.pays:
            insort(self.paid, day)
        self.claimed.add(claim.occurrence)
        self.checkpoint = self.standing(day).checkpoint

    def upcoming(self, today: date) -> Iterator[date]:
        """The scheduled days from today on that are not done, skipped or paused."""
        pause = span_holding(self.pauses, FOREVER)
        for period in self.periods():
            if pause and period.start >= pause[0]:
                return
            done = _between(self.done, period.start, period.end)
            if period.end < today or done >= max(self._need(period), 1):
                continue
            first = max(period.start, period.schedule.start)
            weekly = period.schedule.kind == "weekly"
            for day in days_from(first, period.end) if weekly else [period.due]:
                is_free = not span_holding(self.rests, day) and not _between(self.done, day, day)
                if today <= day <= period.end and is_free:
                    yield day

    def amount_on(self, day: date) -> float:
        """How far the target has got. Time on the timer counts toward a target of time."""
        timed = self.quest.target is not None and self.quest.target.unit == MINUTES
        return round(self._amounts.get(day, 0) + timed * self._seconds.get(day, 0) / 60, 6)

    def seconds_for(self, claim: Claim, day: date) -> float:
        """The time on the timer that went into a completion."""
        if claim.period.schedule.kind == "weekly" or not self._seconds:
            return self._seconds.get(day, 0)
        return sum(self._seconds.get(each, 0) for each in days_from(claim.period.start, day))

    def days_left(self, period: Period, today: date) -> int:
        """The days on which the period can still be worked on, today included."""
        days = days_from(today, min(period.end, today + WEEK))
        return sum(not span_holding(self.pauses, day) and day not in self.done for day in days)

    def _done_near(self, day: date, standing: Standing) -> date | None:
        """A completion of an "after done" ritual that is as near to `day` as its next due day."""
        period, mark = standing.period, standing.checkpoint
        if not period or not mark:
            return None
        gap = period.schedule.times, period.schedule.unit
        follows_one = mark.streak.length and shifted(period.start - DAY, *gap) == period.due
        previous, half = [period.start - DAY] * bool(follows_one), (shifted(day, *gap) - day) / 2
        following = self.done[bisect_right(self.done, day) :][:1]
        return next((other for other in previous + following if abs(other - day) <= half), None)

    def _need(self, period: Period) -> int:
        if period.schedule.kind != "weekly":
            return 0 if self.rests and span_holding(self.rests, period.due) else 1
        days = days_from(max(period.start, period.schedule.start), period.end)
        return period.schedule.times * sum(not span_holding(self.rests, day) for day in days) // 7

    def _bounds(self, today: date) -> str:
        schedule = self.quest.eras[-1].schedule
        if schedule.until and schedule.start <= today:
            return f"it runs until {day_name(schedule.until, today)}"
        return f"it starts on {day_name(schedule.start, today)}"


def _sums_by_day(entries: Sequence[Entry], kind: str) -> dict[date, float]:
    sums: dict[date, float] = {}
    for entry in entries:
        if entry.kind == kind:
            sums[entry.day] = sums.get(entry.day, 0) + entry.amount
    return sums


def _between(days: list[date], first: date, last: date) -> int:
    return max(bisect_right(days, last) - bisect_left(days, first), 0)


def _on(day: date, today: date) -> str:
    return "today" if day == today else f"on {day_name(day, today)}"
