"""The quick questions that everyday commands ask of the forge's tables. It imports nothing more."""

from datetime import UTC

from grind_core.vault.connection import Vault

# Due by ?1, and it reached nobody. Today's view says afresh what is due, at risk or in the inbox,
# and an old brief is of no use.
MISSED = (
    "seen = 0 AND delivered = 0 AND due <= ?1 AND state != 'unworded'"
    " AND kind NOT IN ('due', 'streak', 'inbox')"
    " AND (kind != 'brief' OR julianday(?1) - julianday(due) < 0.5)"
)


def has_check(db: Vault, quest: str) -> bool:
    return bool(db.sql.execute("SELECT 1 FROM checks WHERE quest = ?", (quest,)).fetchone())


def with_checks(db: Vault) -> set[str]:
    return {quest for (quest,) in db.sql.execute("SELECT quest FROM checks")}


def may_have_agenda(db: Vault) -> bool:
    """False if there is surely no event, missed reminder, question or overdue rule to show."""
    query = (
        f"SELECT EXISTS (SELECT 1 FROM reminders WHERE {MISSED})"
        " OR EXISTS (SELECT 1 FROM calendars) OR EXISTS (SELECT 1 FROM questions)"
        " OR EXISTS (SELECT 1 FROM rules WHERE next_at <= ?1)"
    )
    now = db.now().astimezone(UTC).isoformat(timespec="seconds")
    return bool(db.sql.execute(query, (now,)).fetchone()[0])
