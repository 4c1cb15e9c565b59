"""Long work on the game that keeps no other writer waiting.

A draft is a set of temporary tables with the names and the rows of the game's own. SQLite looks
at those first, so the usual code works on them, and needs no lock. The draft then takes the game's
place in one short transaction. What was played meanwhile is merged in, as in a sync.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from itertools import zip_longest

from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.vault import incoming, ledger, merging, projection
from grind_core.vault.connection import Vault
from grind_core.vault.records import rehearsing

MOST_IN_PLACE = 20_000  # facts. A second or two of work
SHARE_IN_PLACE = 0.1  # of the ledger. Recording that many facts takes as long as copying it all
_GAME = ("facts", *projection.TABLES)
# What the projections say, in a form that a rebuild must reproduce.
_SUMMARY = (
    "SELECT * FROM {}.totals ORDER BY kind, key",
    "SELECT id, status, body FROM {}.quests ORDER BY id",
    "SELECT * FROM {}.rewards ORDER BY id",
    "SELECT fact, xp, counts FROM {}.day_entries ORDER BY position",
    "SELECT id, undone FROM {}.batches ORDER BY position",
)


@contextmanager
def changing(
    db: Vault,
    today: date,
    week_start: int,
    *,
    work: int,
    reach: int,
    dry_run: bool = False,
    is_import: bool = False,
) -> Iterator[None]:
    """All or nothing, for about `work` facts whose counters go no higher than `reach`."""
    incoming.make_room(db, work)
    if db.sql.in_transaction or work <= max(MOST_IN_PLACE, ledger.bookmark(db)[0] * SHARE_IN_PLACE):
        with rehearsing(db) if dry_run else db.write():
            yield
    elif dry_run:
        with _shadowing(db, (*_GAME, "local"), filled=True):
            yield
    else:
        with _reserving(db, reach), _draft(db, today, week_start, is_import):
            yield


def totals_follow_facts(db: Vault, today: date, week_start: int) -> bool:
    incoming.make_room(db, ledger.bookmark(db)[0])
    with _shadowing(db, projection.TABLES, filled=False):
        for index in ("kind", "day", "until"):  # which only a look at the game needs
            db.sql.execute(f"DROP INDEX IF EXISTS temp.ix_day_entries_{index}")
        projection.rebuild(db, today, week_start, streaks=False)
        for query in _SUMMARY:
            stored, rebuilt = (db.sql.execute(query.format(name)) for name in ("main", "temp"))
            same = all(one == other for one, other in zip_longest(stored, rebuilt))
            stored.close()
            rebuilt.close()
            if not same:
                return False
    return True


@contextmanager
def _reserving(db: Vault, reach: int) -> Iterator[None]:
    """What is played meanwhile gets higher counters than the draft's, so it is quick to merge."""
    with db.write():
        ledger.device_id(db)
        db.set_local(ledger.RESERVED, max(reach, ledger.last_counter(db)))
    try:
        yield
    finally:
        with suppress(sqlite3.OperationalError):  # one that stays only leaves counters unused
            db.sql.execute("DELETE FROM local WHERE key = ?", (ledger.RESERVED,))


@contextmanager
def _draft(db: Vault, today: date, week_start: int, is_import: bool) -> Iterator[None]:
    sql, tables = db.sql, (*_GAME, "local")
    try:
        with incoming.aside(db):
            _shadow(db, tables, filled=True)
            start, local = ledger.bookmark(db), dict(sql.execute("SELECT * FROM local"))
            yield
        sql.execute("PRAGMA main.secure_delete = OFF")  # the same facts are written straight back
        with db.write():
            at_start = "SELECT rowid, id, batch FROM main.facts WHERE rowid = ?"
            meanwhile = f"(SELECT * FROM main.facts WHERE rowid > {start[0]:d})"
            is_replaced = list(sql.execute(at_start, start[:1]).fetchone() or [0]) != start
            if is_replaced or (is_import and _unsettles_an_import(db, meanwhile)):
                raise GrindError(
                    "An import, a sync, a restore or an undo changed the game while this ran, "
                    "so this changed nothing. Run it again."
                )
            merging.merge(db, today, week_start, meanwhile)
            for table in _GAME:  # into an empty table, SQLite copies rows and indexes as they lie
                sql.execute(f"DELETE FROM main.{table}")
                sql.execute(f"INSERT INTO main.{table} SELECT * FROM temp.{table}")
            changed = dict(sql.execute("SELECT * FROM temp.local")).items() - local.items()
            sql.executemany("REPLACE INTO main.local VALUES (?, ?)", changed)
    finally:
        sql.execute("PRAGMA main.secure_delete = ON")
        _drop(db, tables)


def _unsettles_an_import(db: Vault, meanwhile: str) -> bool:
    """An import builds on the quests that it found, and adds what it did not find."""
    query = (
        f"SELECT 1 FROM {meanwhile} WHERE actor = 'import'"
        f" OR (kind = ? AND subject NOT IN (SELECT batch FROM {meanwhile}))"
    )
    return bool(db.sql.execute(query, (facts.UNDONE,)).fetchone())


@contextmanager
def _shadowing(db: Vault, tables: Sequence[str], filled: bool) -> Iterator[None]:
    """A draft that is thrown away."""
    try:
        with incoming.aside(db):
            _shadow(db, tables, filled)
            yield
    finally:
        _drop(db, tables)


def _shadow(db: Vault, tables: Sequence[str], filled: bool) -> None:
    schema = "SELECT sql FROM main.sqlite_schema WHERE tbl_name = ? AND sql NOT NULL"
    for table in tables:
        for (creation,) in db.sql.execute(f"{schema} ORDER BY type DESC", (table,)).fetchall():
            db.sql.execute(creation.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
        if filled:
            db.sql.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
    if "local" in tables:
        db.sql.execute("DELETE FROM temp.local WHERE key = ?", (ledger.RESERVED,))


def _drop(db: Vault, tables: Sequence[str]) -> None:
    for table in tables:
        db.sql.execute(f"DROP TABLE IF EXISTS temp.{table}")
