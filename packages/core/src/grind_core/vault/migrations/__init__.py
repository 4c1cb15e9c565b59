"""The schema, as numbered steps: `vNNN_name.py`, each with an `upgrade()` of Alembic operations.

The vault's `user_version` is the last step applied. A released step is never edited.
"""

import os
import sqlite3
import threading
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from grind_core.errors import GrindError

if TYPE_CHECKING:
    from grind_core.vault.connection import Vault

APPLICATION_ID = int.from_bytes(b"Grnd")
_ONE_AT_A_TIME = threading.Lock()  # Alembic's `op` is global


def steps() -> dict[int, str]:
    names = (name for name in sorted(os.listdir(__path__[0])) if name.startswith("v"))
    return {int(name[1:4]): name.removesuffix(".py") for name in names}


def stored_version(sql: sqlite3.Connection, path: Path) -> int:
    """The vault's schema version. Refuses a file that this release must not touch."""
    version, application, tables = sql.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise GrindError(f"{path} is not a Grind vault. Move it away, or change GRIND_HOME.")
    if version > max(steps()):
        raise GrindError(f"{path} was written by a newer Grind. Upgrade Grind to open it.")
    return int(version)


def bring_up_to_date(db: "Vault") -> None:
    if stored_version(db.sql, db.path) < max(steps()):
        _migrate(db)


def _migrate(db: "Vault") -> None:
    import fcntl

    import sqlalchemy as sa
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    # SQLite does not wait its turn to enter WAL mode, so first uses queue on the folder.
    folder = os.open(db.path.parent, os.O_RDONLY)
    engine = sa.create_engine("sqlite://", creator=lambda: db.sql, poolclass=sa.StaticPool)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        version = stored_version(db.sql, db.path)
        if 0 < version < max(steps()):
            from grind_core.vault import backups

            backups.take(db.path, "before-upgrade", db.now())
        db.sql.execute("PRAGMA journal_mode = WAL")
        with (
            _ONE_AT_A_TIME,
            engine.connect() as connection,
            db.write() as sql,
            Operations.context(MigrationContext.configure(connection)),
        ):
            for number, name in steps().items():
                if number > version:
                    import_module(f"{__name__}.{name}").upgrade()
                    sql.execute(f"PRAGMA user_version = {number}")
            sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    finally:
        os.close(folder)
