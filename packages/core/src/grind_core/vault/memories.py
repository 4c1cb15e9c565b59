"""What the companion keeps about the player between conversations."""

from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from grind_core.errors import GrindError
from grind_core.jsonable import jsonable
from grind_core.vault import Vault
from grind_core.vault.words import match_any

Kind = Literal["fact", "preference", "instruction"]


class Memory(NamedTuple):
    id: int
    text: str
    kind: Kind
    pinned: bool
    expires: date | None  # the last day it holds
    workspace: str | None  # it applies only in this folder and below
    hours: str | None  # it applies only at these times, such as "22:00-06:00"
    saved: datetime
    saved_by: str
    conversation: str | None
    outside: bool  # saved after outside content had entered that conversation


_LIVE = "(expires IS NULL OR expires >= ?)"


def save(db: Vault, memory: Memory) -> Memory:
    """Add it if its id is 0; otherwise replace the one with that id."""
    row = jsonable(memory) | {"id": memory.id or None}
    with db.write() as sql:
        names = ", ".join(f":{name}" for name in row)
        id = sql.execute(
            f"REPLACE INTO memories ({', '.join(row)}) VALUES ({names})", row
        ).lastrowid
        sql.execute("REPLACE INTO memory_words (rowid, text) VALUES (?, ?)", (id, memory.text))
    return memory._replace(id=id or 0)


def get(db: Vault, id: int) -> Memory:
    for memory in _select(db, "WHERE id = ?", id if id.bit_length() < 64 else 0):
        return memory
    raise GrindError(f"There is no memory {id}. `grind memory` lists them.")


def with_text(db: Vault, text: str) -> list[Memory]:
    return _select(db, "WHERE text = ?", text)


def listed(db: Vault, limit: int = -1) -> list[Memory]:
    """Pinned ones first, then the newest. Expired ones are here too."""
    return _select(db, "ORDER BY pinned DESC, id DESC LIMIT ?", limit)


def pinned(db: Vault, today: date) -> list[Memory]:
    return _select(db, f"WHERE pinned = 1 AND {_LIVE} ORDER BY id", str(today))


def search(db: Vault, query: str, today: date = date.min, limit: int = 20) -> list[Memory]:
    """The best matches among those that have not expired by `today`."""
    return _select(
        db,
        "JOIN memory_words ON memory_words.rowid = id"
        f" WHERE memory_words MATCH ? AND {_LIVE} ORDER BY rank, id DESC LIMIT ?",
        match_any(query),
        str(today),
        limit,
    )


def _select(db: Vault, clause: str, *values: object) -> list[Memory]:
    return [_read(row) for row in db.sql.execute(f"SELECT m.* FROM memories m {clause}", values)]


def _read(row: Any) -> Memory:
    typed: dict[str, Any] = {
        "pinned": bool(row["pinned"]),
        "outside": bool(row["outside"]),
        "saved": datetime.fromisoformat(row["saved"]),
        "expires": row["expires"] and date.fromisoformat(row["expires"]),
    }
    return Memory(**dict(row) | typed)
