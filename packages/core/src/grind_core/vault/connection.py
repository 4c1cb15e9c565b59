"""Opening the vault, and its transactions."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from grind_core.errors import GrindError
from grind_core.home import private_dir, vault_path
from grind_core.vault import migrations

Clock = Callable[[], datetime]
BUSY_SECONDS = 30


def system_clock() -> datetime:
    return datetime.now(UTC)


class DamagedVault(GrindError):
    def __init__(self, path: Path, problem: str) -> None:
        self.problem = problem
        super().__init__(
            f"Cannot use the vault {path}: {problem}. It is damaged and was left untouched. "
            "`grind restore` lists the backups."
        )


class Vault:
    """An open vault. Any thread may use it: each gets a connection of its own."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self.path = path
        self.now = clock
        self._thread = threading.local()
        self._connections: list[sqlite3.Connection] = []

    @property
    def sql(self) -> sqlite3.Connection:
        """This thread's connection. Outside `write()` each statement commits by itself."""
        if not hasattr(self._thread, "sql"):
            self._thread.sql = connect(self.path)
            self._connections.append(self._thread.sql)
        connection: sqlite3.Connection = self._thread.sql
        return connection

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, with other writers kept out from the first read. Never await inside."""
        sql = self.sql
        nested = sql.in_transaction
        sql.execute("SAVEPOINT nested" if nested else "BEGIN IMMEDIATE")
        try:
            yield sql
            sql.execute("RELEASE nested" if nested else "COMMIT")
        except BaseException:
            if nested and sql.in_transaction:
                sql.execute("ROLLBACK TO nested")
                sql.execute("RELEASE nested")
            else:
                sql.rollback()
            raise

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Several reads that see one state, whatever other processes write meanwhile."""
        sql = self.sql
        if sql.in_transaction:
            yield sql
            return
        sql.execute("BEGIN")
        try:
            yield sql
            with suppress(sqlite3.OperationalError):  # a full disk must not spoil a look
                sql.commit()
        finally:
            sql.rollback()

    @contextmanager
    def write_if_free(self) -> Iterator[None]:
        """Save what could be worked out again. For use inside `read()`, after its first query.

        There SQLite refuses at once if another program is writing or has written since. The block
        is then dropped, so that a look never waits for an import and nothing stale is kept.
        """
        try:
            with self.write():
                yield
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_READONLY")):
                raise

    def local(self, key: str, default: Any = None) -> Any:
        """A small value that belongs to this vault alone and is never exported or synced."""
        row = self.sql.execute("SELECT value FROM local WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_local(self, key: str, value: object) -> None:
        self.sql.execute("REPLACE INTO local VALUES (?, ?)", (key, json.dumps(value)))

    def data_version(self) -> int:
        """Changes whenever another connection commits."""
        return int(self.sql.execute("PRAGMA data_version").fetchone()[0])

    def close(self) -> None:
        while self._connections:
            self._connections.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_vault(
    path: Path | str | None = None, *, clock: Clock = system_clock, to_rescue: bool = False
) -> Vault:
    """Open the vault, creating or upgrading it first. `to_rescue` lets known damage pass."""
    file = Path(path) if path else vault_path()
    if not file.exists():
        private_dir(file.parent)
        os.close(os.open(file, os.O_CREAT, 0o600))
    elif not file.stat().st_size and _was_emptied(file):
        raise DamagedVault(file, "the file is empty")
    db = Vault(file, clock)
    try:
        if not to_rescue and damage_mark(file).exists():
            _require_mended(db)
        migrations.bring_up_to_date(db)
    except sqlite3.DatabaseError as error:
        db.close()
        raise explain(error, file) from None
    except GrindError:
        db.close()
        raise
    return db


def connect(path: Path) -> sqlite3.Connection:
    sql = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    sql.row_factory = sqlite3.Row
    sql.execute("PRAGMA foreign_keys = ON")
    sql.execute("PRAGMA secure_delete = ON")
    return sql


def explain(error: sqlite3.DatabaseError, path: Path) -> GrindError:
    """SQLite's complaint as something a user can act on."""
    if is_damage(error):
        return DamagedVault(path, str(error))
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        cure = "Another program is writing to it. Nothing changed; try again"
    else:
        cure = "Nothing changed. Check the disk's free space and the file's permissions"
    return GrindError(f"Cannot use the vault {path}: {error}. {cure}.")


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT"))


def damage_in(sql: sqlite3.Connection) -> str | None:
    """Read every page and index, and name the first thing wrong."""
    verdict: str = sql.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if verdict == "ok" else verdict.splitlines()[-1]


def damage_mark(vault: Path) -> Path:
    """Left by a full check that failed, since a command reads too few pages to notice."""
    return vault.with_name(f"{vault.name}.suspect")


def _require_mended(db: Vault) -> None:
    if problem := damage_in(db.sql):
        raise DamagedVault(db.path, problem)
    damage_mark(db.path).unlink(missing_ok=True)


def _was_emptied(file: Path) -> bool:
    """A vault that is just being made is empty too, but it has no backups."""
    from grind_core.vault import backups

    return bool(backups.listed(file))
