"""Finding batches: the actions that history lists and undo takes back."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grind_core.vault.connection import Vault


class Batch(NamedTuple):
    position: int
    id: str
    actor: str
    is_undo: bool
    undone: bool


def newest_first(db: Vault, where: str = "1", values: Sequence[object] = ()) -> Iterator[Batch]:
    rows = db.sql.execute(f"SELECT * FROM batches WHERE {where} ORDER BY position DESC", values)
    return (Batch(at, id, actor, bool(undo), bool(undone)) for at, id, actor, undo, undone in rows)


def starting_with(db: Vault, prefix: str) -> list[Batch]:
    return list(newest_first(db, "id >= ?1 AND id < ?1 || '~'", (prefix,)))


def touching(db: Vault, subject: str) -> Iterator[Batch]:
    return newest_first(db, "id IN (SELECT batch FROM facts WHERE subject = ?)", (subject,))


def newest_standing(db: Vault, actors: Sequence[str]) -> Batch | None:
    where = f"NOT undone AND NOT is_undo AND actor IN ({','.join('?' * len(actors))})"
    return next(newest_first(db, where, actors), None)


def made_in(db: Vault, conversation: str) -> Iterator[Batch]:
    where = "id IN (SELECT batch FROM batch_origins WHERE conversation = ?)"
    return newest_first(db, where, (conversation,))


def note_origin(db: Vault, batch: str, conversation: str) -> None:
    db.sql.execute("REPLACE INTO batch_origins VALUES (?, ?)", (batch, conversation))


def size_of(db: Vault, batch: str) -> tuple[int, int]:
    """How many facts a batch has, and the XP they were priced at."""
    query = "SELECT count(*), total(json_extract(payload, '$.xp')) FROM facts WHERE batch = ?"
    count, xp = db.sql.execute(query, (batch,)).fetchone()
    return count, int(xp)


def kinds_in(db: Vault, batch: str) -> dict[str, int]:
    query = "SELECT kind, count(*) FROM facts WHERE batch = ? GROUP BY kind"
    return dict(db.sql.execute(query, (batch,)))


def was_paid_elsewhere(db: Vault, fact: str) -> bool:
    return bool(
        db.sql.execute(
            "SELECT 1 FROM day_entries WHERE fact = ? AND NOT counts", (fact,)
        ).fetchone()
    )


def later_than(db: Vault, batch: Batch) -> Iterator[Batch]:
    return newest_first(db, "position > ? AND NOT undone AND NOT is_undo", (batch.position,))
