"""The ledger and its projections."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "local",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
