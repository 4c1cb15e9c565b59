"""The quick questions that everyday commands ask of the forge's tables. It imports nothing more."""

from datetime import UTC

from grind_core.vault.connection import Vault


def has_check(db: Vault, quest: str) -> bool:
    return bool(db.sql.execute("SELECT 1 FROM checks WHERE quest = ?", (quest,)).fetchone())


def may_have_agenda(db: Vault) -> bool:
    """False if there is surely no event, missed reminder, question or overdue rule to show."""
    query = (
        "SELECT EXISTS (SELECT 1 FROM reminders WHERE seen = 0 AND delivered = 0 AND due <= ?1)"
        " OR EXISTS (SELECT 1 FROM calendars) OR EXISTS (SELECT 1 FROM questions)"
        " OR EXISTS (SELECT 1 FROM rules WHERE next_at <= ?1)"
    )
    now = db.now().astimezone(UTC).isoformat(timespec="seconds")
    return bool(db.sql.execute(query, (now,)).fetchone()[0])
