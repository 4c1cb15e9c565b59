"""Starting and stopping the timer."""

from grind_core.actions.completing import complete
from grind_core.actions.finding import find_quest
from grind_core.actions.receipts import Receipt, receipt
from grind_core.actions.timing import end_timer, running_timer, timed_day
from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.habits import AlreadyDone


def start_timer(turn: Turn, typed: str, *, ended: str | None = None) -> Receipt:
    """Time a quest, first stopping any other timer. `ended` says when a forgotten one did."""
    quest = find_quest(turn, typed)
    if quest.status != "open":
        raise GrindError(f'"{quest.title}" is {quest.status}, so it cannot be timed.')
    timer = running_timer(turn)
    if timer and timed_day(turn, quest) and not timer.is_forgotten:
        raise GrindError(
            f'The timer on "{quest.title}" has been running since {timer.started:%H:%M}.'
        )
    stopped = end_timer(turn, ended) if timer else None
    turn.record(facts.TIMER_STARTED, quest.id, {})
    notes, awards = ([stopped.summary], stopped.awards) if stopped else ([], [])
    summary = f"Started {quest.title} at {turn.now:%H:%M}"
    return receipt(turn, "started", summary, quest, awards=awards, notes=notes)


def stop_timer(
    turn: Turn, *, at: str | None = None, done: bool = False, discard: bool = False
) -> Receipt:
    """Keep the time on the day the timer started. `done` also completes the quest on that day."""
    quest, day, summary, awards = end_timer(turn, at, discard=discard)
    notes: list[str] = []
    if done and quest and not awards:
        try:
            awards, notes = complete(turn, quest, [day if quest.eras else turn.today])
        except AlreadyDone as already:
            notes = [str(already)]
    return receipt(turn, "stopped", summary, quest, awards=awards, notes=notes)
