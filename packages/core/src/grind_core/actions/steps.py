"""The rules for joining quests: steps of a goal, and waiting on one another."""

from grind_core.actions.finding import ancestors, blockers, descendants
from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.quests import DEEPEST_STEP, GOAL_TYPES, Quest
from grind_core.vault import quests


def take_step(turn: Turn, goal: Quest, step: Quest) -> None:
    """Check that the goal can hold this step. A bounty that gains one becomes an epic."""
    if step.eras or goal.eras:
        habit = step if step.eras else goal
        raise GrindError(f'"{habit.title}" repeats, so it can be neither a goal nor a step.')
    if goal.status != "open":
        raise GrindError(f'"{goal.title}" is {goal.status}, so it takes no more steps.')
    line = [goal, *ancestors(turn, goal)]
    if step.id in (quest.id for quest in line):
        raise GrindError(f'"{step.title}" cannot be a step of itself or of its own step.')
    if len(line) + _height(turn, step) > DEEPEST_STEP:
        raise GrindError(f"Steps nest at most {DEEPEST_STEP} deep.")
    if goal.type not in GOAL_TYPES:
        turn.record(facts.QUEST_EDITED, goal.id, {"type": "epic"})


def require_sound_waits(turn: Turn, quest: Quest) -> None:
    """Refuse a recorded change that leaves the quest, or a step of it, waiting for ever."""
    if quest.id in quest.after:
        raise GrindError(f'"{quest.title}" cannot wait for itself.')
    for other in filter(None, (quests.get(turn.db, id) for id in quest.after)):
        if quest.eras or other.eras:
            raise GrindError("A repeating quest can neither wait nor be waited for.")
    for start in (quest, *descendants(turn, quest)):
        reached, frontier = set(), [start]
        while frontier:
            waiter = frontier.pop()
            for needed in (*quests.open_steps_of(turn.db, waiter.id), *blockers(turn, waiter)):
                if needed.id == start.id:
                    raise GrindError(
                        f'"{start.title}" and "{waiter.title}" would wait on each other.'
                    )
                if needed.id not in reached:
                    reached.add(needed.id)
                    frontier.append(needed)


def _height(turn: Turn, quest: Quest) -> int:
    depths = {quest.id: 0}
    for step in descendants(turn, quest):
        depths[step.id] = depths[step.parent or quest.id] + 1
    return max(depths.values())
