"""Reading what happened on which day, and the running totals."""

import json
from collections.abc import Sequence
from datetime import date

from grind_core.game import facts
from grind_core.game.facts import Entry, Fact
from grind_core.game.totals import PLAYER, QUEST_DONE, QUEST_SECONDS, QUEST_XP, SKILL_XP
from grind_core.game.xp import xp_for_level
from grind_core.vault import ledger
from grind_core.vault.connection import Vault
from grind_core.vault.quests import REMOVED


def of_subject(db: Vault, subject: str, since: date = date.min) -> list[Entry]:
    """A quest's entries that reach `since` or later."""
    return _select(db, "subject = ? AND until >= ?", (subject, str(since)))


def pauses_and_resumes(db: Vault, since: date) -> list[Entry]:
    """Of any quest, those that reach `since` or later."""
    return _select(db, "kind IN (?, ?) AND until >= ?", (facts.PAUSED, facts.RESUMED, str(since)))


def _select(db: Vault, where: str, values: Sequence[object]) -> list[Entry]:
    columns = "counter, kind, subject, day, until, occurrence, xp, amount"
    rows = db.sql.execute(f"SELECT {columns} FROM day_entries WHERE {where}", values)
    read = date.fromisoformat
    return [
        Entry(counter, kind, subject, read(day), read(until), occurrence, xp, amount)
        for counter, kind, subject, day, until, occurrence, xp, amount in rows
    ]


def facts_between(db: Vault, first: date, last: date, kinds: Sequence[str]) -> list[Fact]:
    """The facts that count, of these kinds, on these days."""
    among = f"day BETWEEN ? AND ? AND counts AND +kind IN ({','.join('?' * len(kinds))})"
    where = f"id IN (SELECT fact FROM day_entries WHERE {among})"
    return list(ledger.select(db, where, (str(first), str(last), *kinds)))


def deeds_between(db: Vault, first: date, last: date) -> list[tuple[str, int, int]]:
    """The title, times and XP of each quest completed and each thing logged, earliest first."""
    return db.sql.execute(
        "SELECT coalesce("
        "  (SELECT json_extract(body, '$.title') FROM quests WHERE id = entry.subject),"
        "  (SELECT json_extract(payload, '$.title') FROM facts WHERE id = fact), ?5"
        " ), count(*), sum(xp) FROM day_entries AS entry"
        " WHERE day BETWEEN ?1 AND ?2 AND counts AND +kind IN (?3, ?4)"
        " GROUP BY iif(kind = ?3, subject, fact) ORDER BY min(position)",
        (str(first), str(last), facts.COMPLETED, facts.LOGGED, REMOVED),
    ).fetchall()


def logs_between(db: Vault, first: date, last: date) -> list[tuple[date, str]]:
    """The day and title of each thing logged. Logs are few, so their kind finds them soonest."""
    rows = db.sql.execute(
        "SELECT entry.day, json_extract(payload, '$.title') FROM day_entries AS entry"
        " JOIN facts ON id = fact WHERE entry.kind = ? AND counts AND +entry.day BETWEEN ? AND ?",
        (facts.LOGGED, str(first), str(last)),
    )
    return [(date.fromisoformat(day), title) for day, title in rows]


def tallies(db: Vault, kind: str, first: date, last: date) -> list[tuple[date, str, int]]:
    """Totals of a kind that is kept by day: each one's day, hour or skill if any, and value."""
    query = "SELECT key, value FROM totals WHERE kind = ? AND key BETWEEN ? AND ?"
    rows = db.sql.execute(query, (kind, str(first), f"{last}~"))
    return [(date.fromisoformat(key[:10]), key[11:], value) for key, value in rows]


def by_day(db: Vault, kind: str, first: date, last: date) -> dict[date, int]:
    return {day: value for day, _, value in tallies(db, kind, first, last)}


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


def quest_totals(db: Vault, ids: list[str]) -> dict[tuple[str, str], int]:
    """The completions, XP and seconds of these quests, by kind of total and id."""
    rows = db.sql.execute(
        "SELECT kind, key, value FROM totals"
        " WHERE kind IN (?, ?, ?) AND key IN (SELECT value FROM json_each(?))",
        (QUEST_DONE, QUEST_XP, QUEST_SECONDS, json.dumps(ids)),
    )
    return {(kind, id): value for kind, id, value in rows}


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
