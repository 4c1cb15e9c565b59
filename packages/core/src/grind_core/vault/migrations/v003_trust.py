"""Trust and file undo. None of it is in the ledger, so no import or sync can bring it in."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "trust_log",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("level", sa.Integer, nullable=False),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("actor", "tool", "subject", "reason", "rule", "workspace", "conversation")
        ),
    )
    op.create_table(
        "standing_answers",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("workspace", sa.Text, nullable=False),
        sa.Column("conversation", sa.Text, nullable=False),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("at", sa.Text, nullable=False),
        sa.UniqueConstraint("workspace", "conversation", "rule"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "grants",
        sa.Column("workspace", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, primary_key=True),
    )
    op.create_table(
        "sightings",
        sa.Column("conversation", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False),
    )
    op.create_table(
        "file_changes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.Text, nullable=False, index=True),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("conversation", sa.Text, nullable=False),
        sa.Column("digest_after", sa.Text, nullable=False),
        sa.Column("before", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
