"""The append-only table of facts."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

from grind_core.game.facts import Fact
from grind_core.vault.connection import Vault

ORDER = "counter, device, id"
STANDING = "NOT (SELECT undone FROM batches WHERE batches.id = facts.batch)"
_INSERT = f"INSERT INTO facts VALUES ({','.join('?' * 11)}) ON CONFLICT (id) DO NOTHING"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def append(db: Vault, facts: Iterable[Fact]) -> int:
    """Add the facts that are not there yet, and count them. The caller updates the projections."""
    rows = (
        (
            *fact[:7],
            _encode(fact.payload),
            fact.recorded_at.isoformat(),
            fact.happened_at and fact.happened_at.isoformat(),
            fact.day.isoformat(),
        )
        for fact in facts
    )
    return db.sql.executemany(_INSERT, rows).rowcount


def select(db: Vault, where: str = "1", values: Sequence[object] = ()) -> Iterator[Fact]:
    """Facts in ledger order. `where` is our own SQL, never a user's text."""
    query = f"SELECT * FROM facts WHERE {where} ORDER BY {ORDER}"
    return map(_read, db.sql.execute(query, values))


def standing(db: Vault, subject: str, kinds: Sequence[str]) -> list[Fact]:
    among = ",".join("?" * len(kinds))
    return list(select(db, f"subject = ? AND kind IN ({among}) AND {STANDING}", (subject, *kinds)))


def standing_payloads(db: Vault, subject: str, kinds: Sequence[str]) -> list[tuple[str, int, Any]]:
    """Only the kind, counter and payload of each, which is quicker to read."""
    query = (
        "SELECT kind, counter, payload FROM facts"
        f" WHERE subject = ? AND {STANDING} AND kind IN ({','.join('?' * len(kinds))})"
        f" ORDER BY {ORDER}"
    )
    rows = db.sql.execute(query, (subject, *kinds))
    return [(kind, counter, json.loads(payload)) for kind, counter, payload in rows]


def of_batch(db: Vault, batch: str) -> Iterator[Fact]:
    return select(db, "batch = ?", (batch,))


def by_id(db: Vault, id: str) -> Fact:
    return next(select(db, "id = ?", (id,)))


def highest_counter(db: Vault) -> int:
    return int(db.sql.execute("SELECT coalesce(max(counter), 0) FROM facts").fetchone()[0])


def device_id(db: Vault) -> str:
    """This vault's name among the player's devices. A copy of the file gets a new one."""
    place = f"{os.uname().nodename}:{os.stat(db.path).st_ino}"
    known = db.local("device", {})
    if known.get("place") != place:
        known = {"id": os.urandom(6).hex(), "place": place}
        db.set_local("device", known)
    return str(known["id"])


def _read(row: sqlite3.Row) -> Fact:
    id, batch, device, counter, actor, kind, subject, payload, recorded, happened, day = row
    return Fact(
        id,
        batch,
        device,
        counter,
        actor,
        kind,
        subject,
        json.loads(payload),
        datetime.fromisoformat(recorded),
        happened and datetime.fromisoformat(happened),
        date.fromisoformat(day),
    )
