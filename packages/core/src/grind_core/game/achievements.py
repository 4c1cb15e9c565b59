"""Achievements, each read from a count of standing facts."""

from collections.abc import Mapping
from typing import NamedTuple

from grind_core.game.totals import HOUR
from grind_core.game.xp import xp_for_level


class Achievement(NamedTuple):
    name: str
    description: str
    reads: str  # the name of a count
    goal: int


ACHIEVEMENTS = (
    Achievement("First Step", "Complete a quest", "completions", 1),
    Achievement("Regular", "Complete 100 quests", "completions", 100),
    Achievement("Thousand Deeds", "Complete 1,000 quests", "completions", 1000),
    Achievement("Kindled", "Keep a habit 7 times in a row", "best run", 7),
    Achievement("Second Nature", "Keep a habit 30 times in a row", "best run", 30),
    Achievement("Centurion", "Keep a habit 100 times in a row", "best run", 100),
    Achievement("Around the Sun", "Keep a habit 365 times in a row", "best run", 365),
    Achievement("Comeback", "Return to a habit whose streak of 7 or more broke", "comebacks", 1),
    Achievement("Dragon Slayer", "Finish an epic or a chain", "goals", 1),
    Achievement("Saga", "Finish 10 epics or chains", "goals", 10),
    Achievement("The Hard Way", "Complete 25 hard or epic quests", "hard", 25),
    Achievement("Ahead of Time", "Finish 10 quests before their due day", "early", 10),
    Achievement("Better Late", "Finish a quest a week or more overdue", "late", 1),
    Achievement("Early Bird", "Complete 10 quests between 04:00 and 08:00", "mornings", 10),
    Achievement("Deep Work", "Time 90 minutes in one sitting", "deep work", 1),
    Achievement("Hundred Hours", "Record 100 hours", "seconds", 100 * HOUR),
    Achievement("Proven", "Complete 10 quests with verified proof", "verified", 10),
    Achievement("Chronicler", "Log 25 unplanned things", "logs", 25),
    Achievement("Specialist", "Raise a skill to level 5", "best skill", xp_for_level(5)),
    Achievement("Polymath", "Raise 5 top-level skills to level 2", "grown skills", 5),
    Achievement("Well Earned", "Buy a reward", "purchases", 1),
    Achievement("Seasoned", "Reach level 10", "xp", xp_for_level(10)),
)


def won(counts: Mapping[str, int]) -> list[Achievement]:
    return [one for one in ACHIEVEMENTS if counts.get(one.reads, 0) >= one.goal]
