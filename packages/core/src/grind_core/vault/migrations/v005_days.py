"""How each habit stands today, and totals by day, so that looking back reads no facts."""

import json
from collections import Counter

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "outlooks",
        sa.Column("quest", sa.Text, primary_key=True),
        sa.Column("day", sa.Text, nullable=False),
        sa.Column("week_start", sa.Integer, nullable=False),
        sa.Column("short", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("section", sa.Text, nullable=False),
        sa.Column("due", sa.Text),
        sa.Column("at", sa.Text),
        sa.Column("at_risk", sa.Boolean, nullable=False),
        sa.Column("streak", sa.Integer, nullable=False),
        sa.Column("streak_unit", sa.Text, nullable=False),
        sa.Column("shields", sa.Integer, nullable=False),
        sa.Column("progress", sa.Text, nullable=False),
    )
    _add_up_past_days()


def _add_up_past_days() -> None:
    """Repeats what `game.totals` did at this version, since that may change and this may not."""
    vault, totals = op.get_bind(), Counter[tuple[str, str]]()
    for kind, day, happened_at, text in vault.exec_driver_sql(
        "SELECT facts.kind, facts.day, happened_at, payload FROM day_entries"
        " JOIN facts ON facts.id = fact"
        " WHERE counts AND +day_entries.kind IN ('completed', 'logged', 'time_spent')"
    ):
        payload = json.loads(text)
        skills = {path.partition("/")[0] for path in payload.get("skills", ())}
        if seconds := payload.get("seconds"):
            for skill in skills or ["no skill"]:
                totals["day skill seconds", f"{day} {skill}"] += seconds
        if kind != "time_spent":
            totals["day done", day] += 1
            totals["day xp", day] += payload.get("xp", 0)
            for skill in skills:
                totals["day skill done", f"{day} {skill}"] += 1
            if happened_at:
                totals["day hour done", f"{day} {happened_at[11:13]}"] += 1
    if rows := [(*key, value) for key, value in totals.items() if value]:
        vault.exec_driver_sql("INSERT INTO totals VALUES (?, ?, ?)", rows)
