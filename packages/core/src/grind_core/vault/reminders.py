"""Everything that Grind says first: reminders, warnings, briefs and reports."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from grind_core.vault.agenda import MISSED
from grind_core.vault.connection import Vault
from grind_core.vault.records import Records, stored

LATE_AFTER = timedelta(minutes=5)


class Reminder(NamedTuple):
    id: int
    text: str
    due: datetime
    kind: str = "reminder"  # or due, streak, brief, rule, inbox, report, problem
    state: str = "waiting"  # then raised. A brief that a model is to word starts as unworded
    key: str | None = None  # what has a key is made only once
    quest: str | None = None  # its short id
    repeat: dict[str, Any] | None = None  # a timetable. The row stays, and raises copies
    urgent: bool = False  # quiet hours do not hold it
    raised: datetime | None = None
    seen: bool = False  # on one of Grind's own screens
    delivered: bool = False  # by at least one channel
    unsent: tuple[str, ...] = ()  # channels
    tries: int = 0
    retry_at: datetime | None = None

    @property
    def late(self) -> bool:
        return self.raised is not None and self.raised - self.due > LATE_AFTER


reminders = Records("reminders", Reminder)


def waiting(db: Vault) -> list[Reminder]:
    return reminders.select(db, "state = 'waiting'", order="due, id")


def due_by(db: Vault, now: datetime) -> list[Reminder]:
    return reminders.select(db, "state = 'waiting' AND due <= ?", now, order="due, id")


def next_due(db: Vault, now: datetime) -> datetime | None:
    found = reminders.select(db, "state = 'waiting' AND due > ?", now, order="due LIMIT 1")
    return found[0].due if found else None


def missed(db: Vault, now: datetime) -> list[Reminder]:
    return reminders.select(db, MISSED, now, order="due, id")


def unseen(db: Vault, since: datetime) -> list[Reminder]:
    where = f"seen = 0 AND +state = 'raised' AND (raised >= ?2 OR ({MISSED}))"
    return reminders.select(db, where, db.now(), since, order="due, id")


def to_send(db: Vault, now: datetime) -> list[Reminder]:
    return reminders.select(db, "retry_at <= ? AND unsent != '[]'", now, order="due, id")


def last_raised(db: Vault, most: int = 1) -> list[Reminder]:
    return reminders.select(db, "state = 'raised'", order=f"raised DESC, id DESC LIMIT {most:d}")


def forget_before(db: Vault, moment: datetime) -> None:
    """What the user asked to be told is kept until they were told."""
    db.sql.execute(
        "DELETE FROM reminders WHERE raised < ? AND (seen OR delivered OR kind != 'reminder')",
        (stored(moment),),
    )
