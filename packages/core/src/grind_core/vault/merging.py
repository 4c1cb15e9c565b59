"""Joining facts from elsewhere to the ledger.

An import of Grind's own export copies facts into one batch, under their own ids. So an id may
turn up in several versions: the original beats any copy, and a later copy an earlier one.
"""

from collections.abc import Iterable
from datetime import date

from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.vault import ledger, projection
from grind_core.vault.connection import Vault

Version = tuple[bool, int, str]  # whether it is the original, its counter and its batch


def version_of(id: str, batch: str, counter: int) -> Version:
    return id.startswith(f"{batch}-"), counter, batch


def versions(db: Vault) -> dict[str, Version]:
    rows = db.sql.execute("SELECT id, batch, counter FROM facts")
    return {id: version_of(id, batch, counter) for id, batch, counter in rows}


def undone_batches(db: Vault) -> set[str]:
    return {id for (id,) in db.sql.execute("SELECT id FROM batches WHERE undone")}


def merge(db: Vault, incoming: Iterable[Fact], today: date, week_start: int) -> list[Fact]:
    """Take the facts that are new or better, bring the projections in step, and return them."""
    with db.write() as sql:
        known, taken = versions(db), dict[str, Fact]()
        held = set(known)
        for fact in incoming:
            version = version_of(fact.id, fact.batch, fact.counter)
            if fact.id not in known or version > known[fact.id]:
                known[fact.id], taken[fact.id] = version, fact
        new = sorted(taken.values(), key=lambda fact: (fact.counter, fact.device, fact.id))
        if not new:
            return new
        replaced = held.intersection(taken)
        follows_on = not replaced and _follows_on(db, new)
        sql.executemany("DELETE FROM facts WHERE id = ?", ((id,) for id in replaced))
        ledger.append(db, new)
        if follows_on:
            projector = projection.Projector(db, today, week_start)
            for fact in new:
                projector.add(fact)
            projector.settle()
        else:
            projection.rebuild(db, today, week_start)
    return new


def _follows_on(db: Vault, new: list[Fact]) -> bool:
    """Whether the facts only continue the ledger, so that nothing before them can change."""
    undone = {fact.subject for fact in ledger.select(db, "kind = ?", (facts.UNDONE,))}
    return new[0].counter > ledger.highest_counter(db) and not any(
        fact.kind == facts.UNDONE or fact.batch in undone for fact in new
    )


def summary(db: Vault) -> list[tuple[object, ...]]:
    """What the projections say, in a form that a rebuild must reproduce."""
    queries = (
        "SELECT * FROM totals ORDER BY kind, key",
        "SELECT id, status, body FROM quests ORDER BY id",
        "SELECT * FROM rewards ORDER BY id",
        "SELECT count(*), total(xp), total(counts) FROM day_entries",
    )
    return [tuple(row) for query in queries for row in db.sql.execute(query)]


def has_entry(db: Vault, subject: str) -> bool:
    query = "SELECT 1 FROM day_entries WHERE subject = ? LIMIT 1"
    return bool(db.sql.execute(query, (subject,)).fetchone())
