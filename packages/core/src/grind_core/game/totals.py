"""The running totals, and what each standing fact adds to them."""

from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.game.skills import with_ancestors
from grind_core.game.xp import gold_for

HOUR = 3600
NO_SKILL = "no skill"

# The kinds of total. The player's have a count's name as key; the others a skill or a quest.
PLAYER, SKILL_XP, SKILL_SECONDS = "player", "skill xp", "skill seconds"
QUEST_XP, QUEST_DONE, QUEST_SECONDS = "quest xp", "quest done", "quest seconds"
# These have a day as key, and the last three after it a space and an hour or a top-level skill.
DAY_DONE, DAY_XP, DAY_HOUR_DONE = "day done", "day xp", "day hour done"
DAY_SKILL_DONE, DAY_SKILL_SECONDS = "day skill done", "day skill seconds"

Totals = dict[tuple[str, str], int]


def totals_of(fact: Fact) -> Totals:
    """What one standing fact adds, by kind of total and key."""
    payload = fact.payload
    xp, seconds = payload.get("xp", 0), payload.get("seconds", 0)
    counts = {"xp": xp, "gold": gold_for(xp) - payload.get("cost", 0), "seconds": seconds}
    is_deed = fact.kind in (facts.COMPLETED, facts.LOGGED, facts.TIME_SPENT)
    totals = _by_day(fact, xp, seconds) if is_deed else {}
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


def _by_day(fact: Fact, xp: int, seconds: int) -> Totals:
    day, totals = fact.day.isoformat(), {}
    skills = [path.partition("/")[0] for path in fact.payload.get("skills", ())]
    if seconds:
        for skill in skills or [NO_SKILL]:
            totals[DAY_SKILL_SECONDS, f"{day} {skill}"] = seconds
    if fact.kind != facts.TIME_SPENT:
        totals[DAY_DONE, day], totals[DAY_XP, day] = 1, xp
        for skill in skills:
            totals[DAY_SKILL_DONE, f"{day} {skill}"] = 1
        if fact.happened_at:
            totals[DAY_HOUR_DONE, f"{day} {fact.happened_at.hour:02}"] = 1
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
