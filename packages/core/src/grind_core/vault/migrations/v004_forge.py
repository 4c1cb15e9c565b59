"""Reminders, rules, checks, calendars, delegations and the inbox.

None of it is in the ledger, so no import or sync can bring in something that runs.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    _table(
        "reminders",
        *_required(sa.Text, "text", "due", "kind", "state", "unsent"),
        *_optional(sa.Text, "key", "quest", "repeat", "raised", "retry_at"),
        *_required(sa.Boolean, "urgent", "seen", "delivered"),
        *_required(sa.Integer, "tries"),
        sa.UniqueConstraint("key"),
        sa.Index("ix_reminders_unseen", "seen", "delivered", "due"),
        sa.Index("ix_reminders_state", "state", "due"),
    )
    _table(
        "rules",
        *_required(sa.Text, "trigger", "watch", "action", "task", "workspace", "author"),
        *_required(sa.Text, "matching", "status", "why", "mark"),
        *_optional(sa.Text, "timetable", "next_at"),
        *_required(sa.Integer, "ceiling", "seconds", "failures"),
        *_required(sa.Boolean, "approved"),
    )
    _table(
        "firings",
        sa.Column("rule", sa.Integer, sa.ForeignKey("rules.id", ondelete="CASCADE")),
        *_required(sa.Text, "key", "at", "happened", "cause", "status", "outcome", "chain"),
        *_optional(sa.Text, "batch", "conversation"),
        *_required(sa.Boolean, "verified"),
        sa.UniqueConstraint("rule", "key"),
        sa.Index("ix_firings_status", "status", "rule"),
        sa.Index("ix_firings_at", "rule", "at"),
    )
    _table(
        "shifts",
        *_required(sa.Text, "job", "workspace", "chain"),
        *_required(sa.Float, "began"),
        *_optional(sa.Float, "ended"),
    )
    _table(
        "checks",
        *_required(sa.Text, "quest", "command", "workspace"),
        *_required(sa.Boolean, "approved"),
        sa.UniqueConstraint("quest"),
    )
    _table(
        "questions",
        *_required(sa.Text, "at", "owner", "source", "request"),
        *_optional(sa.Text, "answer"),
    )
    _create_calendars()
    _create_delegations()


def _create_calendars() -> None:
    _table(
        "calendars",
        *_required(sa.Text, "name", "source", "tried", "read", "digest", "problem"),
        sa.UniqueConstraint("name"),
    )
    _table(
        "events",
        sa.Column("calendar", sa.Integer, sa.ForeignKey("calendars.id", ondelete="CASCADE")),
        *_required(sa.Text, "title", "place", "starts", "ends"),
        *_required(sa.Boolean, "all_day"),
        sa.Index("ix_events_starts", "starts"),
    )


def _create_delegations() -> None:
    _table(
        "delegations",
        *_required(sa.Text, "quest", "workspace", "status", "report"),
        *_required(sa.Integer, "ceiling", "most_requests", "requests", "replans"),
        *_required(sa.Float, "budget", "cost"),
        sa.UniqueConstraint("quest"),
    )
    _table(
        "assignments",
        sa.Column("delegation", sa.Integer, sa.ForeignKey("delegations.id", ondelete="CASCADE")),
        *_required(sa.Text, "quest", "stage", "result"),
        *_optional(sa.Text, "writes", "conversation"),
        *_required(sa.Integer, "failures"),
        sa.UniqueConstraint("delegation", "quest"),
    )


def _table(name: str, *parts: Any) -> None:
    # Ids are typed by people and name locks, so a removed one must never come back.
    id = sa.Column("id", sa.Integer, primary_key=True)
    op.create_table(name, id, *parts, sqlite_autoincrement=True)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]
