"""Joining facts from elsewhere to the ledger."""

from datetime import date

from grind_core.vault import ledger, projection
from grind_core.vault.connection import Vault
from grind_core.vault.incoming import beats

_COLUMNS = "batch, device, counter, actor, kind, subject, payload, recorded_at, happened_at, day"


def work_of_merge(db: Vault) -> int:
    """How many facts a merge of `incoming` would project."""
    first, count, replaced = _news(db, "incoming")
    query = f"SELECT count(*) FROM facts WHERE batch IN ({_undone_by('incoming')})"
    [(voided,)] = db.sql.execute(query)
    return count + int(voided) + _count_from(db, 0 if replaced else first)


def merge(db: Vault, today: date, week_start: int, source: str = "incoming") -> int:
    """Take the facts that are new or better. They are the ledger's rows after the one returned.

    `source` is a table of facts, or a query in brackets.
    """
    with db.write() as sql:
        first, count, replaced = _news(db, source)
        if replaced:
            sql.execute(f"DELETE FROM facts WHERE id IN (SELECT old.id FROM {_better(source)})")
        row: int = ledger.bookmark(db)[0]
        if not count:
            return row
        since = 0 if replaced or not row else _start_of_replay(db, first, source)
        if 4 * _count_from(db, since) >= row or replaced:  # taking back one costs as much as three
            _insert(db, source)
            projection.rebuild(db, today, week_start)
        else:
            _weave_in(db, since, source, projection.Projector(db, today, week_start))
    return row


def batches_after(db: Vault, row: int) -> int:
    query = "SELECT count(DISTINCT +batch) FROM facts WHERE rowid > ?"
    return int(db.sql.execute(query, (row,)).fetchone()[0])


def quests_after(db: Vault, row: int) -> set[str]:
    """Those that the rows after this one are about."""
    query = "SELECT id FROM quests WHERE id IN (SELECT subject FROM facts WHERE rowid > ?)"
    return {id for (id,) in db.sql.execute(query, (row,))}


def _news(db: Vault, source: str) -> tuple[int, int, int]:
    """Of the facts that are new or better: the lowest counter, their number, and the better's."""
    columns = "coalesce(min(new.counter), 1 << 62), count(*), count(old.id)"
    query = f"SELECT {columns} FROM {_better(source)}"
    first, count, replaced = db.sql.execute(query).fetchone()
    return first, count, replaced


def _count_from(db: Vault, counter: int) -> int:
    query = "SELECT count(*) FROM facts WHERE counter >= ?"
    return int(db.sql.execute(query, (counter,)).fetchone()[0])


def _better(source: str) -> str:
    return (
        f"{source} AS new LEFT JOIN facts AS old USING (id)"
        f" WHERE (old.id IS NULL OR {beats('new', 'old')})"
    )


def _undone_by(source: str) -> str:
    return f"SELECT new.subject FROM {_better(source)} AND new.kind = 'undone'"


def _insert(db: Vault, source: str) -> None:
    """The source may itself have several versions of a fact."""
    better = ", ".join(f"excluded.{column}" for column in _COLUMNS.split(", "))
    db.sql.execute(
        f"INSERT INTO facts SELECT * FROM {source} WHERE 1 ON CONFLICT (id)"
        f" DO UPDATE SET ({_COLUMNS}) = ({better}) WHERE {beats('excluded', 'facts')}"
    )


def _start_of_replay(db: Vault, first: int, source: str) -> int:
    """Back to a counter that no batch spans."""
    since, reach = 0, first
    while since != reach:
        since = reach
        [(reach,)] = db.sql.execute(
            "SELECT min(?1, coalesce(min(counter), ?1)) FROM facts WHERE batch IN"
            " (SELECT batch FROM facts WHERE counter >= ?1"
            f" UNION SELECT new.batch FROM {_better(source)})",
            (since,),
        )
    return since


def _weave_in(db: Vault, since: int, source: str, projector: projection.Projector) -> None:
    """Wind the projections back to where the new facts begin, and play on from there.

    It ends as a rebuild would, but costs only what happened since the devices last met.
    """
    sql = db.sql
    replayed = "SELECT batch FROM facts WHERE counter >= ?"
    undos = _undone_by(source)
    standing = f"SELECT id FROM batches WHERE NOT undone AND id IN ({replayed} UNION {undos})"
    for (batch,) in sql.execute(standing, (since,)).fetchall():
        projector.void(batch)
    sql.execute(f"DELETE FROM batches WHERE id IN ({replayed})", (since,))
    _insert(db, source)
    void = f"SELECT subject FROM facts WHERE kind = 'undone' AND subject IN ({replayed})"
    undone = {batch for (batch,) in sql.execute(void, (since,))}
    projector.add(ledger.select(db, "counter >= ?", (since,)), undone)
    projector.settle()
