"""Marking a quest done, or part of the way to its target."""

from datetime import date

from grind_core.actions.finding import blockers, find_quest
from grind_core.actions.paying import finish_goals_above, pay_habit, pay_once
from grind_core.actions.receipts import Paid, Receipt, receipt
from grind_core.actions.timing import end_timer, timed_day
from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import WEEK, day_name, relative_day
from grind_core.game.habits import AlreadyDone, Habit
from grind_core.game.phrases.amounts import amount_toward
from grind_core.game.quests import Quest
from grind_core.game.rests import span_holding
from grind_core.vault import quests
from grind_core.vault.agenda import has_check


class CheckNeeded(GrindError):
    """Run the quest's check, and if it passes complete the quest again with `checked`."""

    def __init__(self, quest: Quest) -> None:
        self.quest = quest
        super().__init__(
            f'"{quest.title}" is completed by passing its check. '
            f"`grind done {quest.short}` runs it."
        )


def complete_quest(
    turn: Turn,
    typed: str,
    *,
    on: str | None = None,
    amount: str | None = None,
    ended: str | None = None,
    verified: bool = False,
    checked: bool = False,
) -> Receipt:
    """Mark a quest done and pay its XP. Only code that saw it may pass `verified` or `checked`."""
    quest = find_quest(turn, typed)
    days, notes = turn.past_days(on), []
    timed = timed_day(turn, quest)
    if timed and not on and quest.eras and turn.habit(quest, timed).is_open_on(timed):
        days = [min(timed, turn.today)]  # work begun before midnight belongs to that day
    if timed and (timed in days or not quest.eras):
        notes.append(end_timer(turn, ended, settle_target=False).summary)
    if amount and not quest.eras:
        raise GrindError(
            f'"{quest.title}" is done all at once, so it takes no amount. '
            "Leave the amount out to complete it."
        )
    toward = amount_toward(quest.target, amount) if amount else None
    verified = verified or (checked and (not on or days == [turn.today]))
    awards, remarks = complete(turn, quest, days, toward, verified, checked=checked)
    action, summary = ("completed", quest.title) if awards else ("progressed", remarks.pop())
    return receipt(turn, action, summary, quest, awards=awards, notes=notes + remarks)


def complete(
    turn: Turn,
    quest: Quest,
    days: list[date],
    amount: float | None = None,
    verified: bool = False,
    *,
    checked: bool = False,
) -> tuple[list[Paid], list[str]]:
    """What was paid, and anything else worth saying."""
    if quest.finished:
        raise AlreadyDone(
            f'"{quest.title}" is already done ({relative_day(quest.finished, turn.today)}).'
        )
    if quest.status != "open":
        raise GrindError(
            f'"{quest.title}" is abandoned. `grind quest resume {quest.short}` reopens it.'
        )
    earliest = min([quest.made, *(era.schedule.start for era in quest.eras[:1])]) - WEEK
    if days[0] < earliest:
        raise GrindError(
            f'"{quest.title}" can be filled in back to {day_name(earliest, turn.today)}, '
            "a week before it was made."
        )
    if quest.eras:
        awards, notes = _complete_habit(turn, quest, days, amount, verified)
    elif len(days) > 1:
        raise GrindError(f'"{quest.title}" is done once, so name one day.')
    else:
        awards, notes = _complete_once(turn, quest, days[0], verified)
    # Last, so that no check is run for a completion that something else would refuse.
    if awards and not checked and has_check(turn.db, quest.id):
        raise CheckNeeded(quest)
    return awards, notes


def _complete_once(
    turn: Turn, quest: Quest, day: date, verified: bool
) -> tuple[list[Paid], list[str]]:
    for waits, why in (
        (blockers(turn, quest), "waits for"),
        (list(quests.open_steps_of(turn.db, quest.id)), "finishes with its last step. Still open:"),
    ):
        if waits:
            names = ", ".join(f'{other.short} "{other.title}"' for other in waits[:3])
            raise GrindError(f'"{quest.title}" {why} {names}{", …" if waits[3:] else "."}')
    awards = [pay_once(turn, quest, day, verified=verified), *finish_goals_above(turn, quest, day)]
    return awards, _what_is_next(turn, quest)


def _what_is_next(turn: Turn, step: Quest) -> list[str]:
    others = quests.open_steps_of(turn.db, step.parent) if step.parent else []
    ready = next((other for other in others if not blockers(turn, other)), None)
    if not ready or not step.parent:
        return []
    done, total = quests.count_steps(turn.db, step.parent)
    return [f"Step {done} of {total}. Next: {ready.short} {ready.title}"]


def _complete_habit(
    turn: Turn, quest: Quest, days: list[date], amount: float | None, verified: bool
) -> tuple[list[Paid], list[str]]:
    habit = turn.habit(quest, days[0])
    awards, notes, repeats = [], [], []
    with turn.in_bulk():
        for day in days:
            if span_holding(habit.pauses, day):
                raise GrindError(
                    f'"{quest.title}" is paused for {relative_day(day, turn.today)}. '
                    f"End the pause with `grind quest resume {quest.short}"
                    f"{'' if day == turn.today else f' --from {day}'}`."
                )
            if progress := _record_amount(turn, habit, day, amount):
                notes.append(progress)
                continue
            try:
                awards.append(pay_habit(turn, habit, day, verified=verified))
            except AlreadyDone as already:
                repeats.append(str(already))
    if not awards and not notes:
        raise AlreadyDone(" ".join(dict.fromkeys(repeats[:7])))
    return awards, [*dict.fromkeys(repeats), *notes]


def _record_amount(turn: Turn, habit: Habit, day: date, amount: float | None) -> str | None:
    """Record the amount, or what the target still lacks. Says how it stands, unless that met it."""
    target, so_far = habit.quest.target, habit.amount_on(day)
    if amount is None and not target:
        return None
    try:
        habit.claim(day, turn.today)
        is_open = True
    except AlreadyDone:
        is_open = False
    if amount is None:
        amount = max(target.amount - so_far, 0) if target and is_open else 0
    if not amount:
        return None
    turn.record(facts.PROGRESSED, habit.quest.id, {"amount": amount}, day)
    total = round(so_far + amount, 6)
    if is_open and (not target or total >= round(target.amount, 6)):
        return None
    when = relative_day(day, turn.today)
    return f"{habit.quest.title}: {target.shown(total) if target else f'{total:g}'} {when}"
