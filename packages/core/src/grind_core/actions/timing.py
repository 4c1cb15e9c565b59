"""The running timer, and ending it. Other actions stop it on their way."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from grind_core.actions.paying import pay_habit
from grind_core.actions.receipts import Paid
from grind_core.actions.turn import Look, Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import DAY, duration_name
from grind_core.game.phrases.amounts import read_duration
from grind_core.game.phrases.times import readings
from grind_core.game.phrases.when import read_when
from grind_core.game.phrases.words import words_of
from grind_core.game.quests import MINUTES, Quest
from grind_core.text import shorten
from grind_core.vault import entries, quests
from grind_core.vault.agenda import has_check

LONGEST_UNASKED = timedelta(hours=6)


class Timer(NamedTuple):
    quest: str  # its short id
    title: str
    started: datetime
    seconds: int

    @property
    def is_forgotten(self) -> bool:
        return self.seconds > LONGEST_UNASKED.total_seconds()


class ForgottenTimer(GrindError):
    """The timer ran so long that the player must say when the work ended."""

    def __init__(self, timer: Timer) -> None:
        self.timer = timer
        self.situation = (
            f'The timer on "{timer.title}" has run for {duration_name(timer.seconds)}, '
            f"since {timer.started:%a %H:%M}."
        )
        super().__init__(
            f"{self.situation} Say when the work ended with `grind stop --at 18:30` "
            "(or `--at now`), or drop the time with `grind stop --discard`."
        )


class Stopped(NamedTuple):
    quest: Quest | None
    day: date
    summary: str
    awards: list[Paid]


def running_timer(seen: Look) -> Timer | None:
    start = entries.running_timer(seen.db)
    if not start:
        return None
    quest = quests.get(seen.db, start.subject)
    began = seen.calendar.local(start.happened_at or start.recorded_at)
    title = quests.title_of(seen.db, start.subject)
    return Timer(quest.short if quest else "", title, began, start.seconds_before(seen.now))


def timed_day(seen: Look, quest: Quest) -> date | None:
    """The day on which this quest's timer started, if it is running."""
    start = entries.running_timer(seen.db)
    return start.day if start and start.subject == quest.id else None


def end_timer(
    turn: Turn, at: str | None = None, *, discard: bool = False, settle_target: bool = True
) -> Stopped:
    start, timer = entries.running_timer(turn.db), running_timer(turn)
    if not start or not timer:
        raise GrindError("No timer is running. Start one with `grind start QUEST`.")
    discard = discard or (at or "").strip().lower() == "discard"
    if at and not discard:
        seconds = _seconds_until(turn, timer, at)
    elif timer.is_forgotten and not discard:
        raise ForgottenTimer(timer)
    else:
        seconds = 0 if discard else timer.seconds
    quest = quests.get(turn.db, start.subject)
    payload = {"occurrence": start.id, "seconds": seconds, "skills": quest.skills if quest else ()}
    turn.record(facts.TIME_SPENT, start.subject, payload, start.day, timer.started)
    if discard:
        return Stopped(quest, start.day, f"Discarded the timer on {timer.title}", [])
    awards = _meet_target(turn, quest, start.day) if quest and settle_target else []
    return Stopped(
        quest, start.day, f"Stopped {timer.title} after {duration_name(seconds)}", awards
    )


def _seconds_until(turn: Turn, timer: Timer, at: str) -> int:
    """A bare time of day is the first one after the start. A duration is how long it ran."""
    if times := readings(words_of(at)):
        days = (timer.started.date(), timer.started.date() + DAY)
        ends = (turn.calendar.on_the_clock(day, time) for day in days for time in times)
        end = min(end for end in ends if end >= timer.started.replace(second=0))
        seconds = max(end.timestamp() - timer.started.timestamp(), 0)
    elif duration := read_duration(at):
        seconds = duration
    elif (when := read_when(words_of(at), turn.present, past=True)) and when.moment:
        seconds = when.moment.timestamp() - timer.started.timestamp()
    else:
        raise GrindError(
            f'"{shorten(at, 60)}" has no time of day. Try 18:30, "yesterday 6pm", '
            "or how long the work took, such as 45m."
        )
    if not 0 <= seconds <= timer.seconds:
        raise GrindError(
            f"The work must have ended between its start, {timer.started:%a %H:%M}, "
            f"and now, {turn.now:%a %H:%M}."
        )
    return int(seconds)


def _meet_target(turn: Turn, quest: Quest, day: date) -> list[Paid]:
    if not quest.target or quest.target.unit != MINUTES or quest.status != "open":
        return []
    if has_check(turn.db, quest.id):
        return []
    habit = turn.habit(quest, day)
    if habit.amount_on(day) < quest.target.amount or not habit.is_open_on(day):
        return []
    return [pay_habit(turn, habit, day)]
