"""The year in numbers, and the review of a day or a week."""

from collections import Counter
from datetime import date
from itertools import islice
from typing import NamedTuple

from grind_core.actions.insights import findings, open_habits
from grind_core.actions.player import Status, status
from grind_core.actions.turn import Look
from grind_core.errors import GrindError
from grind_core.game.days import DAY, WEEK, week_of
from grind_core.game.habits import Habit
from grind_core.game.insights import Finding, seconds_by_skill
from grind_core.game.streaks import MET, MISSED, OPEN
from grind_core.game.totals import DAY_DONE, DAY_SKILL_SECONDS, DAY_XP, PLAYER, SKILL_SECONDS
from grind_core.vault import entries, quests

MOST_LEFT_OVER = 20


class Stats(NamedTuple):
    status: Status
    completions: int
    first_day: date  # of the heatmap: the start of a week
    done_by_day: dict[date, int]
    xp_by_month: dict[str, int]
    seconds_by_skill: dict[str, int]  # top-level skills, over all time
    findings: list[Finding]


class Deed(NamedTuple):
    title: str
    times: int
    xp: int


class Kept(NamedTuple):
    title: str
    met: int
    missed: int
    open: int
    streak: int
    streak_unit: str


class Review(NamedTuple):
    first: date
    last: date
    xp: int
    xp_before: int  # in as many days of the day or week before
    done: list[Deed]
    habits: list[Kept]
    left_over: list[str]  # titles of open quests that fell due
    seconds_by_skill: dict[str, int]
    findings: list[Finding]


def stats(seen: Look) -> Stats:
    first = week_of(seen.today, seen.calendar.week_start) - 52 * WEEK
    this_month = 12 * seen.today.year + seen.today.month
    months = {f"{n // 12}-{n % 12 + 1:02}": 0 for n in range(this_month - 12, this_month)}
    for day, xp in entries.by_day(seen.db, DAY_XP, first, seen.today).items():
        if (month := str(day)[:7]) in months:
            months[month] += xp
    seconds = Counter(
        {k: v for k, v in entries.totals(seen.db, SKILL_SECONDS).items() if "/" not in k}
    )
    return Stats(
        status(seen),
        entries.total(seen.db, PLAYER, "completions"),
        first,
        entries.by_day(seen.db, DAY_DONE, first, seen.today),
        months,
        dict(seconds.most_common()),
        findings(seen),
    )


def review(seen: Look, *, week: bool = False, on: str | None = None) -> Review:
    days = seen.past_days(on)
    first, *others = {week_of(day, seen.calendar.week_start) if week else day for day in days}
    if others:
        raise GrindError("A review covers one day, or with `week` one week. Name a day in it.")
    last, step = (min(first + WEEK - DAY, seen.today), WEEK) if week else (first, DAY)
    times, xp = Counter[str](), Counter[str]()
    for title, count, earned in entries.deeds_between(seen.db, first, last):
        times[title] += count
        xp[title] += earned
    before = entries.by_day(seen.db, DAY_XP, first - step, last - step)
    left = islice(quests.due_between(seen.db, first, last), MOST_LEFT_OVER)
    habits = open_habits(seen, first)
    return Review(
        first,
        last,
        xp.total(),
        sum(before.values()),
        [Deed(title, times[title], earned) for title, earned in xp.most_common()],
        _habits_kept(seen, habits, first, last),
        [quest.title for quest in left],
        seconds_by_skill(entries.tallies(seen.db, DAY_SKILL_SECONDS, first, last)),
        findings(seen, habits) if week and last == seen.today else [],
    )


def _habits_kept(seen: Look, habits: list[Habit], first: date, last: date) -> list[Kept]:
    kept = []
    for habit in habits:
        judged = [
            s
            for s in habit.judged(min(last + DAY, seen.today))
            if s.period and s.period.start <= last
        ]
        outcomes = Counter(s.outcome for s in judged if s.period and s.period.falls_in(first, last))
        if outcomes[MET] or outcomes[MISSED] or outcomes[OPEN]:
            streak = judged[-1].streak
            counts = outcomes[MET], outcomes[MISSED], outcomes[OPEN]
            kept.append(Kept(habit.quest.title, *counts, streak.length, streak.unit))
    return kept
