"""Giving a quest up, or removing it. Neither takes XP away."""

from grind_core.actions.finding import descendants, find_quest
from grind_core.actions.receipts import Receipt, receipt
from grind_core.actions.timing import end_timer, timed_day
from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.quests import Quest
from grind_core.text import counted
from grind_core.vault import quests


def abandon_quest(turn: Turn, typed: str) -> Receipt:
    """Close a quest and its open steps. It keeps its history and can be resumed."""
    quest = find_quest(turn, typed)
    if quest.status != "open":
        raise GrindError(f'"{quest.title}" is already {quest.status}.')
    family = [one for one in (quest, *descendants(turn, quest)) if one.status == "open"]
    notes = _drop(turn, family, facts.QUEST_ABANDONED, {"abandoned": turn.today})
    return receipt(turn, "abandoned", f"Abandoned {_named(family)}", quest, notes=notes)


def delete_quest(turn: Turn, typed: str) -> Receipt:
    """Take a quest and its steps off every list."""
    quest = find_quest(turn, typed)
    family = [quest, *descendants(turn, quest)]
    notes = _drop(turn, family, facts.QUEST_DELETED, {"deleted": True})
    return receipt(turn, "deleted", f"Deleted {_named(family)}", quest, notes=notes)


def _drop(turn: Turn, family: list[Quest], kind: str, payload: dict[str, object]) -> list[str]:
    timed = any(timed_day(turn, one) for one in family)
    notes = [end_timer(turn, settle_target=False).summary] if timed else []
    with turn.in_bulk():
        for one in family:
            turn.record(kind, one.id, payload)
    goal = quests.get(turn.db, family[0].parent) if family[0].parent else None
    if goal and goal.status == "open" and not any(quests.open_steps_of(turn.db, goal.id)):
        notes.append(
            f'"{goal.title}" has no open steps left. `grind done {goal.short}` finishes it.'
        )
    return notes


def _named(family: list[Quest]) -> str:
    return family[0].title + (f" and {counted(len(family) - 1, 'step')}" if family[1:] else "")
