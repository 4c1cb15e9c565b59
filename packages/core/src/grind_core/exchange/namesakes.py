"""Tasks that are here already under another id: made by hand, or renamed in Loop."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from grind_core.exchange.haul import Task
from grind_core.game.quests import Quest
from grind_core.vault import Vault, quests

LEAST_AGREEMENT = 0.8  # of two histories of one habit. A day may be ticked or unticked later


def hand_made(db: Vault) -> dict[str, list[Quest]]:
    """The open quests that came from no other app, by their titles in lower case."""
    imported = (
        "SELECT 1 FROM facts WHERE subject = quests.id AND kind = 'quest_created'"
        " AND actor = 'import' AND instr(facts.id, batch) = 1"
    )
    found = defaultdict(list)
    for quest in quests.select(db, f"{quests.OPEN} AND NOT EXISTS ({imported})"):
        found[quest.title.casefold()].append(quest)
    return found


def could_be(task: Task, quest: Quest) -> bool:
    """Whether an open task and the quest that has its title say nothing against each other."""
    if task.parent or task.after or quest.parent or bool(task.schedule) != bool(quest.eras):
        return False
    return not (task.due and quest.due) or task.due.day == quest.due


def two_of_a_name(quest: Quest) -> str:
    return f"you now have two of this name. If one is enough: `grind quest delete {quest.short}`"


def days_of(task: Task) -> set[date]:
    return {*(done.when.day for done in task.history), *task.amounts, *task.skips}


def paired(
    tasks: Sequence[Task], known: Sequence[tuple[Quest, str, set[date]]]
) -> dict[int, Quest]:
    """By the `id()` of each task, the habit that it was: known by its history, or else its name.

    `known` gives each habit with the name and the days that it was last imported with.
    """
    found: dict[int, Quest] = {}
    days = {id(task): days_of(task) for task in tasks}
    left = {habit[0].id: habit for habit in known}
    for same_name, least in ((True, LEAST_AGREEMENT), (False, LEAST_AGREEMENT), (True, 0)):
        pairs = [
            (_agreement(days[id(task)], past), task, quest)
            for task in tasks
            if id(task) not in found
            for quest, name, past in left.values()
            if not same_name or name.casefold() == task.title.casefold()
        ]
        for agreement, task, quest in sorted(pairs, key=lambda pair: -pair[0]):
            if agreement >= least and id(task) not in found and quest.id in left:
                found[id(task)] = left.pop(quest.id)[0]
    return found


def _agreement(days: set[date], past: set[date]) -> float:
    """The share of days that both have, up to the last that was imported."""
    last = max(past, default=date.min)
    until_then = {day for day in days if day <= last}
    return len(until_then & past) / (len(until_then | past) or 1)
