"""How one period after another moves a streak, its shields and the habit's strength."""

from typing import NamedTuple

from grind_core.game.days import shifted
from grind_core.game.periods import Period

MET, MISSED, NEUTRAL, OPEN = "met", "missed", "neutral", "open"
SHIELD_EVERY = 7
MOST_SHIELDS = 2
HALF_LIFE_DAYS = 14


class Streak(NamedTuple):
    length: int = 0  # met periods in a row
    unit: str = ""
    run: int = 0  # paid completions in those periods
    shields: int = 0
    strength: float = 0.0
    best: int = 0
    best_run: int = 0
    began: int = 0  # the ordinal of the day it began
    missed: int = 0  # the ordinal of the last day of the latest miss


def advance(streak: Streak, period: Period, outcome: str, paid: int) -> Streak:
    """The streak after a period in which `paid` completions paid."""
    length, unit, run, shields, strength, best, best_run, began, missed = streak
    if unit != period.schedule.streak_unit:
        # Days and weeks do not add up, so the same stretch of time is counted afresh.
        if period.schedule.kind == "weekly":
            best = length = min((period.start.toordinal() - began) // 7, length) if length else 0
        elif unit == "week":
            length, best = run, best_run
        unit = period.schedule.streak_unit
    run += paid
    best_run = max(best_run, run)
    if outcome == MET:
        if not length:  # the miss that ended the last streak is no part of this one
            began, missed = period.start.toordinal(), 0
        length += 1
        best = max(best, length)
        if length % SHIELD_EVERY == 0:
            shields = min(shields + 1, MOST_SHIELDS)
        strength = 1 - (1 - strength) * _kept(period)
    elif outcome == MISSED:
        strength, missed = strength * _kept(period), period.end.toordinal()
        if shields:
            shields -= 1
        else:
            length = run = 0
    return Streak(length, unit, run, shields, strength, best, best_run, began, missed)


def _kept(period: Period) -> float:
    """How much of the old strength outlasts a period. Rarer habits move further each time."""
    schedule = period.schedule
    if schedule.kind == "after":
        days = (shifted(period.due, schedule.times, schedule.unit) - period.due).days
    else:
        days = (period.end - period.start).days + 1
    kept: float = 0.5 ** (min(days, 365) ** 0.5 / HALF_LIFE_DAYS)
    return kept
