"""The year in numbers, and the review of a day or a week."""

from collections import Counter
from datetime import date
from itertools import islice
from typing import NamedTuple

from grind_core.actions.finding import title_of
from grind_core.actions.insights import findings
from grind_core.actions.player import Status, status
from grind_core.actions.turn import Look
from grind_core.game import facts
from grind_core.game.achievements import PLAYER, SKILL_SECONDS
from grind_core.game.days import DAY, WEEK, shifted, week_of
from grind_core.game.insights import Finding, seconds_by_skill
from grind_core.game.streaks import MET, MISSED, OPEN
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
    days = entries.by_day(seen.db, first, seen.today)
    months = {f"{shifted(seen.today, -back, 'month'):%Y-%m}": 0 for back in range(11, -1, -1)}
    for day, (_, xp) in days.items():
        if (month := str(day)[:7]) in months:
            months[month] += xp
    seconds = Counter(
        {k: v for k, v in entries.totals(seen.db, SKILL_SECONDS).items() if "/" not in k}
    )
    return Stats(
        status(seen),
        entries.total(seen.db, PLAYER, "completions"),
        first,
        {day: count for day, (count, _) in days.items()},
        months,
        dict(seconds.most_common()),
        findings(seen),
    )


def review(seen: Look, *, week: bool = False, on: str | None = None) -> Review:
    day = seen.past_days(on)[0]
    first = week_of(day, seen.calendar.week_start) if week else day
    last, step = (min(first + WEEK - DAY, seen.today), WEEK) if week else (day, DAY)
    kinds = (facts.COMPLETED, facts.LOGGED, facts.TIME_SPENT)
    happened = entries.facts_between(seen.db, first, last, kinds)
    times, xp = Counter[str](), Counter[str]()
    for fact in happened:
        if fact.kind != facts.TIME_SPENT:
            title = title_of(seen, fact)
            times[title] += 1
            xp[title] += fact.payload["xp"]
    before = entries.by_day(seen.db, first - step, last - step)
    left = islice(quests.due_between(seen.db, first, last), MOST_LEFT_OVER)
    return Review(
        first,
        last,
        xp.total(),
        sum(earned for _, earned in before.values()),
        [Deed(title, times[title], earned) for title, earned in xp.most_common()],
        _habits_kept(seen, first, last),
        [quest.title for quest in left],
        seconds_by_skill(happened),
        findings(seen) if week and last == seen.today else [],
    )


def _habits_kept(seen: Look, first: date, last: date) -> list[Kept]:
    kept = []
    for quest in quests.open_habits(seen.db):
        habit = seen.habit(quest, first)
        judged = [
            s
            for s in habit.judged(min(last + DAY, seen.today))
            if s.period and s.period.start <= last
        ]
        outcomes = Counter(s.outcome for s in judged if s.period and s.period.falls_in(first, last))
        if outcomes[MET] or outcomes[MISSED] or outcomes[OPEN]:
            streak = judged[-1].streak
            counts = outcomes[MET], outcomes[MISSED], outcomes[OPEN]
            kept.append(Kept(quest.title, *counts, streak.length, streak.unit))
    return kept
