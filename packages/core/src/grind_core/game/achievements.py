"""Achievements, and the counts of standing facts that they are read from."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.game.skills import with_ancestors
from grind_core.game.xp import gold_for, xp_for_level

HOUR = 3600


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

# The kinds of total. The player's have a count's name as key; the others a skill or a quest.
PLAYER, SKILL_XP, SKILL_SECONDS = "player", "skill xp", "skill seconds"
QUEST_XP, QUEST_DONE, QUEST_SECONDS = "quest xp", "quest done", "quest seconds"


def won(counts: Mapping[str, int]) -> list[Achievement]:
    return [one for one in ACHIEVEMENTS if counts.get(one.reads, 0) >= one.goal]


def totals_of(fact: Fact) -> Counter[tuple[str, str]]:
    """What one standing fact adds to the totals, by kind of total and key."""
    payload = fact.payload
    xp, seconds = payload.get("xp", 0), payload.get("seconds", 0)
    counts = {"xp": xp, "gold": gold_for(xp) - payload.get("cost", 0), "seconds": seconds}
    totals: Counter[tuple[str, str]] = Counter()
    if fact.kind == facts.COMPLETED:
        totals[QUEST_DONE, fact.subject], totals[QUEST_XP, fact.subject] = 1, xp
        if xp:
            counts |= _feats_of(fact)
    elif fact.kind == facts.TIME_SPENT:
        totals[QUEST_SECONDS, fact.subject] = seconds
        counts["deep work"] = seconds >= 1.5 * HOUR
    counts |= {"logs": fact.kind == facts.LOGGED, "purchases": fact.kind == facts.REWARD_BOUGHT}
    for name, count in counts.items():
        if count:
            totals[PLAYER, name] = int(count)
    for skill in with_ancestors(payload.get("skills", ())):
        totals[SKILL_XP, skill], totals[SKILL_SECONDS, skill] = xp, seconds
    return totals


def _feats_of(completion: Fact) -> dict[str, bool]:
    payload, moment = completion.payload, completion.happened_at
    days_late = payload.get("days_late", 0)
    return {
        "completions": True,
        "goals": payload.get("steps_xp", 0) > 0,
        "hard": payload.get("difficulty") in ("hard", "epic"),
        "early": days_late < 0,
        "late": days_late >= 7,
        "mornings": moment is not None and 4 <= moment.hour < 8,
        "verified": "verified" in payload.get("proof", ""),
        "comebacks": payload.get("run") == 1 and payload.get("best_run", 0) >= 7,
    }
