"""Days off that break no streak: skip, pause and resume."""

from datetime import date

from grind_core.actions.finding import ancestors, descendants, find_quest
from grind_core.actions.receipts import Receipt, receipt
from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import DAY, FOREVER, WEEK, day_name, relative_day, week_of
from grind_core.game.phrases.when import parse_when
from grind_core.game.phrases.words import WEEKDAY_WORDS
from grind_core.game.quests import Quest
from grind_core.game.streaks import MET, NEUTRAL
from grind_core.vault import quests
from grind_core.vault.pauses import Pauses


def skip_quest(turn: Turn, typed: str, *, on: str | None = None) -> Receipt:
    """Make the period that holds a day neutral: the day, the week or the occurrence."""
    quest, day = find_quest(turn, typed), _first_day(turn, on)
    if quest.status != "open":
        raise GrindError(f'"{quest.title}" is {quest.status}, so there is nothing to skip.')
    if not quest.eras:
        raise GrindError(
            f'"{quest.title}" does not repeat, so there is nothing to skip. '
            f"Move it with `grind quest edit {quest.short} --due DAY`."
        )
    standing = turn.habit(quest, day).standing(day)
    period, when = standing.period, relative_day(day, turn.today)
    if not period:
        raise GrindError(f'"{quest.title}" is not scheduled for {when}.')
    weekly = period.schedule.kind == "weekly"
    first, last = (period.start, period.end) if weekly else (period.due, period.due)
    which = (
        f"the week of {day_name(first, turn.today)}" if weekly else relative_day(first, turn.today)
    )
    if standing.outcome in (MET, NEUTRAL):
        state = "done" if standing.outcome == MET else "off"
        raise GrindError(f'"{quest.title}" is already {state} for {which}.')
    turn.record(facts.SKIPPED, quest.id, {"until": last}, first)
    return receipt(turn, "skipped", f"Skipped {quest.title} for {which}", quest)


def pause_quest(
    turn: Turn, typed: str | None, *, until: str | None = None, since: str | None = None
) -> Receipt:
    """Pause a quest with its steps, or with no quest all of them, through the day `until`."""
    quest, first = find_quest(turn, typed) if typed else None, _first_day(turn, since)
    if quest and quest.status != "open":
        raise GrindError(f'"{quest.title}" is {quest.status}, so it cannot be paused.')
    last = _last_day(turn, until, first) if until else FOREVER
    if last < first:
        raise GrindError(
            f"The pause would end on {day_name(last, turn.today)}, before it starts on "
            f"{day_name(first, turn.today)}. Give its first day with --from."
        )
    for subject in _subjects(turn, quest):
        turn.record(facts.PAUSED, subject, {"until": last}, first)
    start = "" if first == turn.today else f" from {day_name(first, turn.today)}"
    end = f"through {day_name(last, turn.today)}" if until else "until you resume it"
    return receipt(
        turn, "paused", f"Paused {quest.title if quest else 'everything'}{start} {end}", quest
    )


def resume_quest(turn: Turn, typed: str | None, *, since: str | None = None) -> Receipt:
    """End a pause, or every pause, or reopen an abandoned quest."""
    first = _first_day(turn, since)
    pauses = Pauses(turn.db, first)

    def is_resting(quest: Quest) -> bool:
        return quest.status == "abandoned" or bool(pauses.holding(quest))

    quest = find_quest(turn, typed, prefer=is_resting) if typed else None
    if quest and quest.status == "abandoned":
        return _reopen(turn, quest)
    if quest and quest.finished:
        raise GrindError(f'"{quest.title}" is completed. `grind undo` takes a completion back.')
    watched = [quest] if quest else quests.select(turn.db, quests.OPEN)
    spans = sorted(span for one in watched for span in pauses.spans_of(one))
    if not spans:
        raise GrindError(f'"{quest.title}" is not paused.' if quest else "Nothing is paused.")
    # The pause in force ends, and one booked for later stays. With none in force, the next goes.
    last = max(end for start, end in spans if start <= max(first, spans[0][0]))
    for subject in _subjects(turn, quest):
        turn.record(facts.RESUMED, subject, {"until": last}, first)
    return receipt(turn, "resumed", f"Resumed {quest.title if quest else 'everything'}", quest)


def _reopen(turn: Turn, quest: Quest) -> Receipt:
    goals = list(ancestors(turn, quest))
    if closed := next((goal for goal in goals if goal.status != "open"), None):
        raise GrindError(
            f'"{quest.title}" is a step of "{closed.title}", which is {closed.status}.'
        )
    for one in (quest, *descendants(turn, quest)):
        if one.status == "abandoned" and one.abandoned == quest.abandoned:
            turn.record(facts.QUEST_REOPENED, one.id, {"abandoned": None})
    if quest.eras and quest.abandoned and quest.abandoned < turn.today:
        turn.record(facts.PAUSED, quest.id, {"until": turn.today - DAY}, quest.abandoned)
    return receipt(turn, "resumed", f"Reopened {quest.title}", quest)


def _subjects(turn: Turn, quest: Quest | None) -> list[str]:
    if not quest:
        return [facts.EVERY_QUEST]
    return [one.id for one in (quest, *descendants(turn, quest)) if one.status == "open"]


def _last_day(turn: Turn, phrase: str, first: date) -> date:
    """The first such day from the pause's start, so that "mon" to "tue" is two days."""
    earlier, later = (parse_when(phrase, turn.present, past=past).day for past in (True, False))
    if later < first and phrase.strip().lower() in WEEKDAY_WORDS:
        return week_of(first + WEEK - DAY, later.weekday())
    return earlier if earlier >= first else later


def _first_day(turn: Turn, phrase: str | None) -> date:
    """Of the last such day and the next, the nearer: "fri" on a Monday is three days ago."""
    readings = (parse_when(phrase, turn.present, past=p).day for p in (True, False) if phrase)
    day = min(readings, key=lambda reading: abs(reading - turn.today), default=turn.today)
    if day < turn.today - WEEK:
        limit = day_name(turn.today - WEEK, turn.today)
        raise GrindError(f"A skip or pause can be dated at most a week back, to {limit}.")
    return day
