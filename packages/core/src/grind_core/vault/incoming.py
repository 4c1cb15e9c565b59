"""Checked facts from a file, waiting in a temporary table, where they need no lock and no memory.

An import of Grind's own export copies facts into one batch, under their own ids. So an id may
turn up in several versions: the original beats any copy, and a later copy an earlier one.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from grind_core.game import facts
from grind_core.vault import ledger
from grind_core.vault.connection import Vault

Row = tuple[str, str, str, int, str, str, str, str, str, str | None, str]  # as the ledger stores it


def is_original(fact: str) -> str:
    """SQL, as is what `beats` returns."""
    return f"instr({fact}.id, {fact}.batch || '-') = 1"


def beats(one: str, other: str) -> str:
    mine, theirs = (f"({is_original(fact)}, {fact}.counter, {fact}.batch)" for fact in (one, other))
    return f"{mine} > {theirs}"


_HELD = f"SELECT 1 FROM facts WHERE facts.id = incoming.id AND {ledger.STANDING}"
_UNDONE = f"SELECT subject FROM incoming WHERE kind = '{facts.UNDONE}'"
# It stands in the file, and the ledger has at most a copy of it that was undone.
_NEW = (
    f"batch NOT IN ({_UNDONE}) AND NOT EXISTS (SELECT 1 FROM facts"
    f" WHERE facts.id = incoming.id AND ({is_original('facts')} OR {ledger.STANDING}))"
)


@contextmanager
def receiving(db: Vault) -> Iterator[None]:
    """Inside, there is a table `incoming`."""
    make_room(db)
    db.sql.execute("CREATE TEMP TABLE incoming AS SELECT * FROM facts LIMIT 0")
    db.sql.execute(f"CREATE INDEX undos ON incoming (subject) WHERE kind = '{facts.UNDONE}'")
    try:
        yield
    finally:
        for table in ("incoming", "known"):
            db.sql.execute(f"DROP TABLE IF EXISTS temp.{table}")


def make_room(db: Vault, size: int = 0) -> None:
    """Set this connection up for bulk work, with memory for the indexes of so many facts."""
    db.sql.execute("PRAGMA temp.page_size = 8192")
    db.sql.execute(f"PRAGMA temp.cache_size = -{max(48_000, size // 5)}")  # in KB
    db.sql.execute("PRAGMA main.cache_size = -16000")
    db.sql.execute("PRAGMA temp.secure_delete = OFF")


def add(db: Vault, rows: Iterable[Row]) -> None:
    with aside(db):
        db.sql.executemany(f"INSERT INTO incoming VALUES ({','.join('?' * 11)})", rows)


@contextmanager
def aside(db: Vault) -> Iterator[None]:
    """A transaction for temporary tables. It sees one state of the vault, and takes no lock."""
    db.sql.execute("SAVEPOINT aside")
    try:
        yield
    except BaseException:
        if db.sql.in_transaction:
            db.sql.execute("ROLLBACK TO aside")
        raise
    finally:
        if db.sql.in_transaction:
            db.sql.execute("RELEASE aside")


def quest_names(db: Vault) -> tuple[set[str], set[str]]:
    """The ids and the short ids that are taken."""
    ids, shorts = (db.sql.execute(f"SELECT {name} FROM quests") for name in ("id", "short"))
    return {id for (id,) in ids}, {short for (short,) in shorts}


def work_of_copying(db: Vault) -> int:
    """How many facts it may project. One that the ledger knows can mean a rebuild."""
    known = "EXISTS (SELECT 1 FROM incoming JOIN facts USING (id))"
    query = f"SELECT count(*) + iif({known}, (SELECT count(*) FROM facts), 0) FROM incoming"
    return int(db.sql.execute(query).fetchone()[0])


def highest_counter(db: Vault) -> int:
    return int(db.sql.execute("SELECT coalesce(max(counter), 0) FROM incoming").fetchone()[0])


def is_held(db: Vault, id: str, batch: str, counter: int) -> bool:
    query = "SELECT 1 FROM facts WHERE id = ? AND batch = ? AND counter = ?"
    return bool(db.sql.execute(query, (id, batch, counter)).fetchone())


def held_kinds(db: Vault) -> Counter[str]:
    """How many of each kind already stand in the ledger, and stand in the file."""
    where = f"EXISTS ({_HELD}) AND batch NOT IN ({_UNDONE})"
    return Counter(kind for (kind,) in db.sql.execute(f"SELECT kind FROM incoming WHERE {where}"))


def new_kinds(db: Vault) -> Counter[str]:
    """How many of each kind the ledger lacks, of those that stand in the file."""
    return Counter(kind for (kind,) in db.sql.execute(f"SELECT kind FROM incoming WHERE {_NEW}"))


def unknown(db: Vault, kinds: Sequence[str]) -> dict[str, str]:
    """The subject of each fact of these kinds whose id is new to the ledger, in ledger order."""
    query = (
        f"SELECT id, subject FROM incoming WHERE kind IN ({','.join('?' * len(kinds))})"
        f" AND {_NEW} ORDER BY {ledger.ORDER}"
    )
    return dict(db.sql.execute(query, kinds))


def set_aside_known(db: Vault) -> str:
    """Leave only what the ledger lacks. Returns SQL for its facts that were not among the rest."""
    version = "id = {1}.id AND batch = {1}.batch AND counter = {1}.counter"
    same = f"EXISTS (SELECT 1 FROM {{0}} WHERE {version})"
    with aside(db):
        db.sql.execute(
            "CREATE TEMP TABLE known AS SELECT rowid AS row, id, batch, counter FROM incoming"
            f" WHERE {same.format('facts', 'incoming')}"
        )
        db.sql.execute("CREATE INDEX known_id ON known (id, batch, counter)")
        db.sql.execute("DELETE FROM incoming WHERE rowid IN (SELECT row FROM known)")
    return f"NOT {same.format('known', 'facts')}"


def keep_what_to_copy(db: Vault) -> None:
    """Leave the standing facts that the ledger lacks, and the undoing of any that it has."""
    sql = db.sql
    taken_back = f"SELECT batch FROM incoming WHERE batch IN ({_UNDONE}) AND EXISTS ({_HELD})"
    sql.execute(
        f"DELETE FROM incoming WHERE (kind = ? OR batch IN ({_UNDONE}) OR EXISTS ({_HELD}))"
        f" AND batch NOT IN ({taken_back}) AND subject NOT IN ({taken_back})",
        (facts.UNDONE,),
    )
    # An original that was undone here stays undone, so it comes back under another id.
    original = f"SELECT 1 FROM facts WHERE facts.id = %s AND {is_original('facts')}"
    void = f"EXISTS ({original} AND NOT ({ledger.STANDING})) AND batch NOT IN ({_UNDONE})"
    start = "json_extract(incoming.payload, '$.occurrence')"  # of the timer that a fact stops
    rename_start = (
        f"UPDATE incoming SET payload = json_set(payload, '$.occurrence', {start} || '+')"
        f" WHERE kind = '{facts.TIME_SPENT}' AND {void % start}"
    )
    while sql.execute(rename_start).rowcount:
        pass
    while sql.execute(f"UPDATE incoming SET id = id || '+' WHERE {void % 'incoming.id'}").rowcount:
        sql.execute(f"DELETE FROM incoming WHERE id GLOB '*+' AND EXISTS ({_HELD})")


def make_copies(db: Vault, batch: str, actor: str, now: datetime) -> int:
    """Turn the standing facts into one batch that follows the whole ledger, and count them."""
    update = (
        "UPDATE incoming SET batch = ?, actor = ?, recorded_at = ?, counter = counter + ?"
        f" WHERE kind != ? AND batch NOT IN ({_UNDONE})"
    )
    values = (batch, actor, now.isoformat(), ledger.last_counter(db), facts.UNDONE)
    return db.sql.execute(update, values).rowcount
