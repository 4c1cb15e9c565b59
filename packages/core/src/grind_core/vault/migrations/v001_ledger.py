"""The ledger and its projections."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "local",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "facts",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("batch", sa.Text, nullable=False, index=True),
        sa.Column("device", sa.Text, nullable=False),
        sa.Column("counter", sa.Integer, nullable=False, index=True),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("payload", sa.Text, nullable=False),
        sa.Column("recorded_at", sa.Text, nullable=False),
        sa.Column("happened_at", sa.Text),
        sa.Column("day", sa.Text, nullable=False),
        sa.Index("ix_facts_subject", "subject", "kind"),
    )
    # Which conversation made a batch. Not a fact, since conversations stay on this machine.
    op.create_table(
        "batch_origins",
        sa.Column("batch", sa.Text, primary_key=True),
        sa.Column("conversation", sa.Text, nullable=False, index=True),
    )
    _create_projections()


def _create_projections() -> None:
    op.create_table(
        "batches",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("is_undo", sa.Boolean, nullable=False),
        sa.Column("undone", sa.Boolean, nullable=False),
    )
    op.create_table(
        "quests",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("short", sa.Text, nullable=False, index=True),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("repeats", sa.Boolean, nullable=False),
        sa.Column("parent", sa.Text),
        sa.Column("due", sa.Text),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("ix_quests_due", "status", "repeats", "due", "position"),
        sa.Index("ix_quests_parent", "parent", "position"),
        sa.Index("ix_quests_words", "status", "words"),
    )
    op.create_table(
        "day_entries",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("fact", sa.Text, nullable=False, unique=True),
        sa.Column("counter", sa.Integer, nullable=False),
        sa.Column("kind", sa.Text, nullable=False, index=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("day", sa.Text, nullable=False, index=True),
        sa.Column("until", sa.Text, nullable=False),
        sa.Column("occurrence", sa.Text),
        sa.Column("xp", sa.Integer, nullable=False),
        sa.Column("amount", sa.Float, nullable=False),
        sa.Column("counts", sa.Boolean, nullable=False),
        sa.Index("ix_day_entries_until", "subject", "until"),
        sa.Index("ix_day_entries_occurrence", "subject", "occurrence"),
    )
    op.create_table(
        "totals",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rewards",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("cost", sa.Integer, nullable=False),
    )
    op.create_table(
        "checkpoints",
        sa.Column("quest", sa.Text, primary_key=True),
        sa.Column("best_run", sa.Integer, nullable=False),
        sa.Column("week_start", sa.Integer, nullable=False),
        sa.Column("taken", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
    )
