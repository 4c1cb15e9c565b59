"""Streaks as Grind works them out, against a slow walk through every day that shares no code."""

import random
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.completing import complete_quest
from grind_core.actions.resting import pause_quest
from grind_core.actions.turn import begin, look
from grind_core.actions.undoing import undo
from grind_core.actions.views import show_quest
from grind_core.errors import GrindError
from grind_core.game.days import Calendar

DAY = timedelta(1)
ZONES = ["UTC", "Pacific/Auckland", "America/Los_Angeles", "Europe/Berlin", "Asia/Kathmandu"]
PATTERNS = {
    "daily": lambda day, made: True,
    "every mon, wed, fri": lambda day, made: day.weekday() in (0, 2, 4),
    "every sunday": lambda day, made: day.weekday() == 6,
    "every 4 days": lambda day, made: (day - made).days % 4 == 0,
    "monthly on the 30th": lambda day, made: (
        day.day == 30 or (day + DAY).timetuple()[1:3] == (3, 1)
    ),
}
SCHEDULES = [*PATTERNS, "1x a week", "3x a week", "5x a week", "3 days after done"]


def each_day(first, last):
    return [first + DAY * n for n in range((last - first).days + 1)]


def by_pattern(falls_on, made, done, paused, today):
    dues = [day for day in each_day(made - 40 * DAY, today + 40 * DAY) if falls_on(day, made)]

    def nearest(day):
        possible = [due for due in dues if due >= made or day < made]
        return min(possible, key=lambda due: (abs(due - day), due))

    met = {nearest(day) for day in done}
    for due in dict.fromkeys(nearest(day) for day in each_day(min([made, *done]), today)):
        if due in met:
            yield True
        elif due not in paused and due != nearest(today):
            yield False


def by_week(times, week_start, made, done, paused, today):
    for day in each_day(made - 14 * DAY, today):
        if day.weekday() == week_start:
            week = each_day(day, day + 6 * DAY)
            need = times * sum(d >= made and d not in paused for d in week) // 7
            if len(done.intersection(week)) >= max(need, 1):
                yield True
            elif need and week[-1] < today:
                yield False


def after_done(gap, made, done, paused, today):
    due = made
    for day in each_day(made - 7 * DAY, today):
        if day == due + gap:
            if due not in paused:
                yield False
            due = day
        if day in done:
            yield True
            due = day + gap


def reference(schedule, week_start, *record):
    if schedule in PATTERNS:
        outcomes = by_pattern(PATTERNS[schedule], *record)
    elif "week" in schedule:
        outcomes = by_week(int(schedule[0]), week_start, *record)
    else:
        outcomes = after_done(3 * DAY, *record)
    streak = shields = 0
    for met in outcomes:
        if met:
            streak += 1
            shields = min(2, shields + (streak % 7 == 0))
        elif shields:
            shields -= 1
        else:
            streak = 0
    return streak, shields


@pytest.mark.parametrize("seed", range(45))
def test_streaks_and_shields_agree(db, clock, seed):
    rng, schedule = random.Random(seed), SCHEDULES[seed % len(SCHEDULES)]
    zone, hour, week_start = ZoneInfo(rng.choice(ZONES)), rng.choice([0, 4]), rng.choice([0, 6])
    clock.set(datetime(2027, 2, 10, tzinfo=UTC) + timedelta(hours=rng.randrange(500)))

    def today():
        return (clock().astimezone(zone).replace(tzinfo=None) - timedelta(hours=hour)).date()

    calendar, made, diligence = Calendar(zone, time(hour), week_start), today(), rng.uniform(0.5, 1)
    with begin(db, calendar) as turn:
        add_quest(turn, NewQuest("Habit", repeat=schedule))
    standing = []  # each action's days done and days paused
    for _ in range(70):
        roll, past = rng.random(), today() - DAY * rng.choice([1, 2, 3, 6, 20])
        with suppress(GrindError), begin(db, calendar) as turn:
            if roll < 0.05:
                last = past + DAY * rng.randrange(9)
                pause_quest(turn, "habit", since=str(past), until=str(last))
                standing.append((set(), set(each_day(past, last))))
            elif roll < 0.1 and standing:
                undo(turn)
                standing.pop()
            elif rng.random() < diligence:
                day = past if roll < 0.3 else today()
                complete_quest(turn, "habit", on=str(day))
                standing.append(({day}, set()))
        clock.advance(hours=rng.choice([0, 9, 20, 24, 24, 24, 30, 24 * rng.choice([1, 1, 1, 18])]))
        if rng.random() < 0.3:
            done, paused = (set[date]().union(*(pair[n] for pair in standing)) for n in (0, 1))
            with look(db, calendar) as seen:
                view, _ = show_quest(seen, "habit")
            expected = reference(schedule, week_start, made, done, paused, today())
            assert (view.streak, view.shields) == expected, (schedule, made, sorted(done), today())
