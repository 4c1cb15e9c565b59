"""Joining facts from elsewhere to the ledger.

An import of Grind's own export copies facts into one batch, under their own ids. So an id may
turn up in several versions: the original beats any copy, and a later copy an earlier one.
"""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.vault import ledger, projection
from grind_core.vault.connection import Vault

Version = tuple[bool, int, str]  # whether it is the original, its counter and its batch


def version_of(id: str, batch: str, counter: int) -> Version:
    return id.startswith(f"{batch}-"), counter, batch


def versions(db: Vault, ids: Iterable[str]) -> dict[str, Version]:
    """Of those that the ledger has."""
    return _versions(db, "id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def versions_since(db: Vault, row: int) -> dict[str, Version]:
    return _versions(db, "rowid > ?", row)


def bookmark(db: Vault, row: int | None = None) -> list[Any] | None:
    """The last row stored, or the given one. While it stands, whatever is new comes after it."""
    last = "(SELECT max(rowid) FROM facts)"
    query = f"SELECT rowid, id, batch FROM facts WHERE rowid = coalesce(?, {last})"
    found = db.sql.execute(query, (row,)).fetchone()
    return list(found) if found else None


def undone_batches(db: Vault) -> set[str]:
    return {id for (id,) in db.sql.execute("SELECT id FROM batches WHERE undone")}


def make_room(db: Vault) -> None:
    """Let this connection keep the indexes in memory, so that bulk work stays linear."""
    db.sql.execute("PRAGMA cache_size = -200000")


def merge(db: Vault, incoming: Sequence[Fact], today: date, week_start: int) -> list[Fact]:
    """Take the facts that are new or better, bring the projections in step, and return them."""
    with db.write() as sql:
        held, taken = versions(db, (fact.id for fact in incoming)), dict[str, Fact]()
        best = dict(held)
        for fact in incoming:
            version = version_of(fact.id, fact.batch, fact.counter)
            if fact.id not in best or version > best[fact.id]:
                best[fact.id], taken[fact.id] = version, fact
        new = sorted(taken.values(), key=in_order)
        if replaced := held.keys() & taken.keys():
            sql.executemany("DELETE FROM facts WHERE id = ?", ((id,) for id in replaced))
            ledger.append(db, new)
            projection.rebuild(db, today, week_start)
        elif new:
            _weave_in(db, new, projection.Projector(db, today, week_start))
    return new


def in_order(fact: Fact) -> tuple[int, str, str]:
    return fact.counter, fact.device, fact.id


def _weave_in(db: Vault, new: list[Fact], projector: projection.Projector) -> None:
    """Wind the projections back to where the new facts begin, and play on from there.

    It ends as a rebuild would, but costs only what happened since the devices last met.
    """
    since, reach = 0, new[0].counter
    touched = json.dumps(list({fact.batch for fact in new}))
    while since != reach:  # back to a point that no batch spans
        since = reach
        [(reach,)] = db.sql.execute(
            "SELECT min(?1, coalesce(min(counter), ?1)) FROM facts WHERE batch IN"
            " (SELECT batch FROM facts WHERE counter >= ?1 UNION SELECT value FROM json_each(?2))",
            (since, touched),
        )
    later = list(ledger.select(db, "counter >= ?", (since,)))
    was_undone = undone_batches(db)
    undos = [*new, *ledger.select(db, "kind = ?", (facts.UNDONE,))]
    undone = {fact.subject for fact in undos if fact.kind == facts.UNDONE}
    replayed = {fact.batch for fact in later}
    for batch in (replayed | undone) - was_undone:
        projector.void(batch)
    db.sql.executemany("DELETE FROM batches WHERE id = ?", ((batch,) for batch in replayed))
    ledger.append(db, new)
    projector.add(sorted(later + new, key=in_order), undone)
    projector.settle()


def _versions(db: Vault, where: str, value: object) -> dict[str, Version]:
    rows = db.sql.execute(f"SELECT id, batch, counter FROM facts WHERE {where}", (value,))
    return {id: version_of(id, batch, counter) for id, batch, counter in rows}


def summary(db: Vault) -> list[tuple[object, ...]]:
    """What the projections say, in a form that a rebuild must reproduce."""
    queries = (
        "SELECT * FROM totals ORDER BY kind, key",
        "SELECT id, status, body FROM quests ORDER BY id",
        "SELECT * FROM rewards ORDER BY id",
        "SELECT fact, xp, counts FROM day_entries ORDER BY position",
        "SELECT id, undone FROM batches ORDER BY position",
    )
    return [tuple(row) for query in queries for row in db.sql.execute(query)]


def has_entry(db: Vault, subject: str) -> bool:
    query = "SELECT 1 FROM day_entries WHERE subject = ? LIMIT 1"
    return bool(db.sql.execute(query, (subject,)).fetchone())
