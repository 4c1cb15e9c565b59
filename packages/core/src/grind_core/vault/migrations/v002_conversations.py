"""Conversations, memories and what the models cost. None of it is in the ledger."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("title", sa.Text, nullable=False, server_default=""),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("started", sa.Text, nullable=False),
        sa.Column("updated", sa.Text, nullable=False),
        sa.Column("last_entry", sa.Integer, nullable=False, server_default="0", index=True),
        sa.Column("messages", sa.Integer, nullable=False, server_default="0"),
        sa.Column("model", sa.Text),
        sa.Column("context_tokens", sa.Integer, nullable=False, server_default="0"),
        sa.Column("context_window", sa.Integer),
        sa.Column("outside", sa.Boolean, nullable=False, server_default="0"),
        # Entry ids that say which part of the history is sent, and how.
        sa.Column("epoch", sa.Integer, nullable=False, server_default="0"),
        sa.Column("summary", sa.Integer, nullable=False, server_default="0"),
        sa.Column("kept_from", sa.Integer, nullable=False, server_default="0"),
        sa.Column("images_from", sa.Integer, nullable=False, server_default="0"),
    )
    op.create_table(
        "entries",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("conversation", sa.Text, sa.ForeignKey("conversations.id"), nullable=False),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("details", sa.Text),
        sa.Index("ix_entries_conversation", "conversation"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "memories",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False, index=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("pinned", sa.Boolean, nullable=False, index=True),
        sa.Column("expires", sa.Text),
        sa.Column("workspace", sa.Text),
        sa.Column("hours", sa.Text),
        sa.Column("saved", sa.Text, nullable=False),
        sa.Column("saved_by", sa.Text, nullable=False),
        sa.Column("conversation", sa.Text),
        sa.Column("outside", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "usage",
        sa.Column("day", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("conversation", sa.Text, primary_key=True, index=True),
        sa.Column("requests", sa.Integer, nullable=False),
        sa.Column("input_tokens", sa.Integer, nullable=False),
        sa.Column("output_tokens", sa.Integer, nullable=False),
        sa.Column("reasoning_tokens", sa.Integer, nullable=False),
        sa.Column("cache_read_tokens", sa.Integer, nullable=False),
        sa.Column("cache_write_tokens", sa.Integer, nullable=False),
        sa.Column("cost_usd", sa.Float, nullable=False),
        sa.Column("unpriced_requests", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Float, nullable=False),
    )
    for index in ("entry_words", "memory_words"):
        op.execute(
            f"CREATE VIRTUAL TABLE {index} USING fts5"
            "(text, tokenize = 'porter unicode61 remove_diacritics 2')"
        )
