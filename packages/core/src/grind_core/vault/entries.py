"""Reading what happened on which day, and the running totals."""

from collections.abc import Sequence
from datetime import date

from grind_core.game import facts
from grind_core.game.achievements import PLAYER, SKILL_XP
from grind_core.game.facts import Entry, Fact
from grind_core.game.xp import xp_for_level
from grind_core.vault import ledger
from grind_core.vault.connection import Vault


def of_subject(db: Vault, subject: str, since: date = date.min) -> list[Entry]:
    """A quest's entries that reach `since` or later."""
    rows = db.sql.execute(
        "SELECT counter, kind, day, until, occurrence, xp, amount FROM day_entries"
        " WHERE subject = ? AND until >= ?",
        (subject, str(since)),
    )
    read = date.fromisoformat
    return [
        Entry(counter, kind, subject, read(day), read(until), occurrence, xp, amount)
        for counter, kind, day, until, occurrence, xp, amount in rows
    ]


def facts_between(db: Vault, first: date, last: date, kinds: Sequence[str]) -> list[Fact]:
    """The facts that count, of these kinds, on these days."""
    among = f"day BETWEEN ? AND ? AND counts AND +kind IN ({','.join('?' * len(kinds))})"
    where = f"id IN (SELECT fact FROM day_entries WHERE {among})"
    return list(ledger.select(db, where, (str(first), str(last), *kinds)))


def by_day(db: Vault, first: date, last: date) -> dict[date, tuple[int, int]]:
    """For each day with any: how many things were done, and their XP."""
    rows = db.sql.execute(
        "SELECT day, count(*), sum(xp) FROM day_entries"
        " WHERE day BETWEEN ? AND ? AND counts AND +kind IN (?, ?) GROUP BY day",
        (str(first), str(last), facts.COMPLETED, facts.LOGGED),
    )
    return {date.fromisoformat(day): (count, xp) for day, count, xp in rows}


def running_timer(db: Vault) -> Fact | None:
    """The newest start, unless it was stopped."""
    row = db.sql.execute(
        "SELECT fact FROM (SELECT fact, subject FROM day_entries WHERE kind = ?"
        " ORDER BY position DESC LIMIT 1) AS start WHERE NOT EXISTS"
        " (SELECT 1 FROM day_entries WHERE subject = start.subject AND occurrence = start.fact)",
        (facts.TIMER_STARTED,),
    ).fetchone()
    return ledger.by_id(db, row[0]) if row else None


def totals(db: Vault, kind: str) -> dict[str, int]:
    return dict(db.sql.execute("SELECT key, value FROM totals WHERE kind = ?", (kind,)))


def total(db: Vault, kind: str, key: str) -> int:
    row = db.sql.execute("SELECT value FROM totals WHERE kind = ? AND key = ?", (kind, key))
    return int((row.fetchone() or [0])[0])


def player_counts(db: Vault) -> dict[str, int]:
    """XP, gold and everything else that an achievement reads."""
    [(best_run,)] = db.sql.execute("SELECT coalesce(max(best_run), 0) FROM checkpoints")
    [(best_skill, grown)] = db.sql.execute(
        "SELECT coalesce(max(value), 0), count(*) FILTER (WHERE value >= ? AND key NOT LIKE '%/%')"
        " FROM totals WHERE kind = ?",
        (xp_for_level(2), SKILL_XP),
    )
    derived = {"best run": best_run, "best skill": best_skill, "grown skills": grown}
    return {"xp": 0, "gold": 0} | totals(db, PLAYER) | derived


def rewards(db: Vault) -> list[tuple[str, str, int]]:
    """Each reward's id, title and cost, cheapest first."""
    return db.sql.execute("SELECT id, title, cost FROM rewards ORDER BY cost, title, id").fetchall()
