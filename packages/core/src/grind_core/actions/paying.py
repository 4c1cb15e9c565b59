"""Recording completions and what they earn. The one place where a quest pays."""

from datetime import date, datetime
from typing import Any

from grind_core.actions.finding import ancestors, blockers
from grind_core.actions.receipts import Paid
from grind_core.actions.turn import LEFT_TO_THE_COMPANION, Turn
from grind_core.game import facts
from grind_core.game.habits import Claim, Habit
from grind_core.game.quests import GOAL_TYPES, Quest
from grind_core.game.totals import QUEST_SECONDS, QUEST_XP
from grind_core.game.xp import Award, price, proof_of, tier_of
from grind_core.vault import entries, quests
from grind_core.vault.agenda import has_check


def pay_habit(
    turn: Turn, habit: Habit, day: date, *, verified: bool = False, at: datetime | None = None
) -> Paid:
    """Complete a habit on one day. With one `Habit`, call it for several days, oldest first."""
    claim = habit.claim(day, turn.today)
    proof = proof_of(habit.seconds_for(claim, day), verified)
    award = price(habit.quest.difficulty, claim.run, proof)
    if not claim.pays:
        award = Award(0, f"past the week's {claim.period.schedule.times}, so recorded without pay")
    details = {"run": claim.run, "best_run": claim.best_run, "proof": proof}
    paid = _record(turn, habit.quest, claim.occurrence, award, details, day, at)
    habit.add(day, claim)
    elsewhen = claim.period.schedule.kind == "rule" and claim.period.due != day
    return paid._replace(tier=_tier_reached(claim), meets=claim.period.due if elsewhen else None)


def pay_once(
    turn: Turn, quest: Quest, day: date, *, verified: bool = False, at: datetime | None = None
) -> Paid:
    """Complete a quest that does not repeat."""
    steps = quests.steps_of(turn.db, quest.id) if quest.type in GOAL_TYPES else []
    steps_xp = sum(entries.total(turn.db, QUEST_XP, step.id) for step in steps)
    proof = proof_of(entries.total(turn.db, QUEST_SECONDS, quest.id), verified)
    details: dict[str, Any] = {"proof": proof}
    if steps:
        details["steps_xp"] = steps_xp
    if quest.due:
        details["days_late"] = (day - quest.due).days
    award = price(quest.difficulty, 1, proof, steps_xp)
    return _record(turn, quest, facts.ONCE, award, details, day, at)


def finish_goals_above(turn: Turn, step: Quest, day: date) -> list[Paid]:
    """Finish each goal whose last step this was."""
    finished = []
    for goal in ancestors(turn, step):
        steps = quests.steps_of(turn.db, goal.id)
        if goal.status != "open" or any(s.status == "open" for s in steps) or blockers(turn, goal):
            break
        if has_check(turn.db, goal.id):
            break
        finished.append(pay_once(turn, goal, max(s.finished or day for s in steps)))
    return finished


def _record(
    turn: Turn,
    quest: Quest,
    occurrence: str,
    award: Award,
    details: dict[str, Any],
    day: date,
    at: datetime | None,
) -> Paid:
    if turn.actor == LEFT_TO_THE_COMPANION:
        award = Award(0, "done by the companion")
    payload = {"occurrence": occurrence, "difficulty": quest.difficulty, "skills": quest.skills}
    turn.record(facts.COMPLETED, quest.id, payload | award._asdict() | details, day, at)
    return Paid(quest.title, day, award.xp, award.factors, quest=quest.short)


def _tier_reached(claim: Claim) -> str:
    tier = tier_of(claim.run)
    return tier if claim.pays and tier != tier_of(claim.run - 1) else ""
