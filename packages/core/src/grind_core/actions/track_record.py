"""How the companion has behaved, and what that suggests. Acting on it is up to the user."""

from pathlib import Path
from typing import NamedTuple

from grind_core.vault import Vault, trust, trust_record
from grind_core.vault.trust_record import Tally

APPROVALS_FOR_A_RULE = 5
CALLS_FOR_A_LEVEL, DAYS_FOR_A_LEVEL, TOLERATED_SHARE = 30, 3, 0.05


class Suggestion(NamedTuple):
    because: str
    rule: str | None = None  # a standing answer for the workspace
    level: int | None = None


class TrackRecord(NamedTuple):
    tally: Tally
    suggestions: list[Suggestion]


def track_record(db: Vault, workspace: Path) -> TrackRecord:
    standing = trust.standing_rules(db, workspace, "")
    suggestions = [
        Suggestion(f"You approved {rule} {times} times here, and never took it back.", rule=rule)
        for rule, times in trust_record.unbroken_approvals(db, workspace).items()
        if times >= APPROVALS_FOR_A_RULE and rule not in standing
    ]
    level = trust.trust_level(db)
    recent = trust_record.tally(db, at_this_level=True)
    # Level 4 drops the prompts, so only the answers to prompts speak for it.
    good = recent.approved + (recent.allowed if level < 3 else 0)
    seasoned = good >= CALLS_FOR_A_LEVEL and recent.days >= DAYS_FOR_A_LEVEL
    bad = recent.denied + recent.undone + recent.refused
    if level < 4 and seasoned and bad <= good * TOLERATED_SHARE:
        because = (
            f"{good:,} calls went well at this level over {recent.days} days, and {bad} did not."
        )
        suggestions.append(Suggestion(because, level=level + 1))
    return TrackRecord(trust_record.tally(db), suggestions)
