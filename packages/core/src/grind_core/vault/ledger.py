"""The append-only table of facts."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

from grind_core.game.facts import Fact
from grind_core.vault.connection import Vault

ORDER = "counter, device, id"
BY_BATCH = f"(SELECT position FROM batches WHERE batches.id = facts.batch), {ORDER}"
STANDING = "NOT (SELECT undone FROM batches WHERE batches.id = facts.batch)"
RESERVED = "reserved_counter"  # the local value under which a draft keeps counters for its facts
_INSERT = f"INSERT INTO facts VALUES ({','.join('?' * 11)}) ON CONFLICT (id) DO NOTHING"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
_decode = json.JSONDecoder().raw_decode  # twice as quick as `loads`, for text that we wrote


def append(db: Vault, facts: Iterable[Fact], encode: Callable[[Any], str] = _encode) -> None:
    """Add the facts that are not there yet. The caller updates the projections."""
    rows = (
        (
            *fact[:7],
            encode(fact.payload),
            fact.recorded_at.isoformat(),
            fact.happened_at and fact.happened_at.isoformat(),
            fact.day.isoformat(),
        )
        for fact in facts
    )
    db.sql.executemany(_INSERT, rows)


def select(db: Vault, where: str = "1", values: Sequence[object] = ()) -> Iterator[Fact]:
    """Facts in ledger order. `where` is our own SQL, never a user's text."""
    query = f"SELECT * FROM facts WHERE {where} ORDER BY {ORDER}"
    return map(_read, db.sql.execute(query, values))


def standing(db: Vault, subject: str, kinds: Sequence[str]) -> list[Fact]:
    among = ",".join("?" * len(kinds))
    return list(select(db, f"subject = ? AND kind IN ({among}) AND {STANDING}", (subject, *kinds)))


def quest_payloads(db: Vault, ids: Sequence[str]) -> Iterator[tuple[str, str, int, Any]]:
    """The subject, kind, counter and payload of the standing facts that describe these quests."""
    query = (
        "SELECT subject, kind, counter, payload FROM facts"
        f" WHERE subject IN (SELECT value FROM json_each(?)) AND kind GLOB 'quest_*' AND {STANDING}"
        f" ORDER BY +{ORDER}"
    )
    rows = db.sql.execute(query, (json.dumps(ids),))
    return ((id, kind, counter, _decode(payload)[0]) for id, kind, counter, payload in rows)


def as_json(
    db: Vault, where: str = "1", values: Sequence[object] = (), order: str = ORDER
) -> sqlite3.Cursor:
    """Each fact's batch, and the fact as the JSON object that exports and sync files hold."""
    pairs = (f"'{name}', {'json(payload)' if name == 'payload' else name}" for name in Fact._fields)
    columns = f"batch, json_object({', '.join(pairs)})"
    return db.sql.execute(f"SELECT {columns} FROM facts WHERE {where} ORDER BY {order}", values)


def of_batch(db: Vault, batch: str) -> Iterator[Fact]:
    return select(db, "batch = ?", (batch,))


def by_id(db: Vault, id: str) -> Fact:
    return next(select(db, "id = ?", (id,)))


def highest_counter(db: Vault) -> int:
    return int(db.sql.execute("SELECT coalesce(max(counter), 0) FROM facts").fetchone()[0])


def last_counter(db: Vault) -> int:
    """The one that the next fact follows."""
    return max(highest_counter(db), int(db.local(RESERVED, 0)))


def bookmark(db: Vault, row: int | None = None) -> list[Any]:
    """The last row stored, or the given one. While it stands, whatever is new comes after it."""
    last = "(SELECT max(rowid) FROM facts)"
    query = f"SELECT rowid, id, batch FROM facts WHERE rowid = coalesce(?, {last})"
    return list(db.sql.execute(query, (row,)).fetchone() or [0])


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
        _decode(payload)[0],
        datetime.fromisoformat(recorded),
        happened and datetime.fromisoformat(happened),
        date.fromisoformat(day),
    )
