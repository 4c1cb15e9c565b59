"""What the ledger holds. docs/data.md gives each kind's payload."""

from datetime import date, datetime
from typing import Any, NamedTuple

# These describe a quest. Their payloads, merged in order, are the quest.
QUEST_CREATED = "quest_created"
QUEST_EDITED = "quest_edited"
QUEST_ABANDONED = "quest_abandoned"
QUEST_REOPENED = "quest_reopened"
QUEST_DELETED = "quest_deleted"
QUEST_KINDS = (QUEST_CREATED, QUEST_EDITED, QUEST_ABANDONED, QUEST_REOPENED, QUEST_DELETED)

REWARD_DEFINED = "reward_defined"
REWARD_REMOVED = "reward_removed"
REWARD_KINDS = (REWARD_DEFINED, REWARD_REMOVED)

# These happen on a day.
COMPLETED = "completed"
PROGRESSED = "progressed"
LOGGED = "logged"
SKIPPED = "skipped"
PAUSED = "paused"
RESUMED = "resumed"
TIMER_STARTED = "timer_started"
TIME_SPENT = "time_spent"
REWARD_BOUGHT = "reward_bought"
REST_KINDS = (SKIPPED, PAUSED, RESUMED)
ENTRY_KINDS = (COMPLETED, PROGRESSED, LOGGED, TIMER_STARTED, TIME_SPENT, REWARD_BOUGHT, *REST_KINDS)

UNDONE = "undone"  # its subject is the batch it voids

EVERY_QUEST = "*"  # the subject of a pause or resume that covers them all
ONCE = "once"  # the occurrence of a quest that does not repeat


class Fact(NamedTuple):
    id: str
    batch: str  # one action by one actor
    device: str
    counter: int
    actor: str
    kind: str
    subject: str
    payload: dict[str, Any]
    recorded_at: datetime
    happened_at: datetime | None  # None when only the day is known
    day: date

    def seconds_before(self, now: datetime) -> int:
        """Never negative, though a clock may have been set back."""
        return max(int(now.timestamp() - (self.happened_at or self.recorded_at).timestamp()), 0)


class Entry(NamedTuple):
    """A standing fact that happened on a day, cut down to what the rules read."""

    counter: int
    kind: str
    subject: str
    day: date
    until: date  # the last day it covers
    occurrence: str | None
    xp: int
    amount: float  # of the target's unit, or seconds
