"""What one day asks of a habit."""

from datetime import date, time
from typing import NamedTuple

from grind_core.game.days import WEEK
from grind_core.game.habits import Habit, Standing
from grind_core.game.rests import span_holding
from grind_core.game.streaks import NEUTRAL, OPEN

PAUSED, NOTHING = "paused", ""


class Outlook(NamedTuple):
    short: str
    title: str
    type: str
    position: int
    section: str = NOTHING  # where today's view lists it, or PAUSED
    due: date | None = None
    at: time | None = None
    at_risk: bool = False  # leave it today, and a streak breaks or spends a shield
    streak: int = 0
    streak_unit: str = ""
    shields: int = 0
    progress: str = ""


def outlook_of(habit: Habit, day: date) -> Outlook:
    quest = habit.quest
    quiet = Outlook(quest.short, quest.title, quest.type, quest.position)
    if span_holding(habit.pauses, day):
        return quiet._replace(section=PAUSED)
    if day in habit.done:
        return quiet
    streak, period, outcome, done, need, _ = standing = habit.standing(day)
    # A weekly quest made late in its week asks for nothing yet, and is still on offer.
    on_offer = outcome == NEUTRAL and not span_holding(habit.rests, day) and quest.type == "weekly"
    if not period or not (outcome == OPEN or on_offer):
        return quiet
    progress = [quest.target.shown(habit.amount_on(day))] if quest.target else []
    if period.schedule.kind == "weekly":
        spare = habit.days_left(period, day) - (need - done)
        section, due, last_chance = "today" if spare == 0 else "week", day, spare == 0
        progress.append(week_in_words(standing) + ", out of reach" * (spare < 0))
    elif period.due <= day + WEEK:
        section = "overdue" if period.due < day else "today" if period.due == day else "soon"
        due, last_chance = period.due, period.end == day
    else:
        return quiet
    if streak.missed == day.toordinal() - 1 and streak.best:
        when = "yesterday" if period.schedule.kind == "daily" else "last time"
        progress.append(f"a shield covered {when}" if streak.length else f"missed {when}")
    return quiet._replace(
        section=section,
        due=due,
        at=period.schedule.at,
        at_risk=last_chance and streak.length > 0,
        streak=streak.length,
        streak_unit=streak.unit,
        shields=streak.shields,
        progress=", ".join(progress),
    )


def week_in_words(standing: Standing) -> str:
    period, done, need = standing.period, standing.done, standing.need
    if not period or period.schedule.kind != "weekly":
        return ""
    if need == period.schedule.times and done <= need:
        return f"{done} of {need} this week"
    if done >= max(need, 1):
        return f"{done} this week, met"
    return f"{done} of {need} this short week" if need else "optional this week"
