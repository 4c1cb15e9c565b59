"""What files held before the file tools changed them."""

import zlib
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from grind_core.vault.connection import Vault

KEPT_FOR = timedelta(days=30)


class FileChange(NamedTuple):
    id: int
    at: datetime
    path: Path
    tool: str
    conversation: str
    created: bool


def save_change(
    db: Vault, path: Path, before: bytes | None, digest_after: str, tool: str, conversation: str
) -> int:
    packed = None if before is None else zlib.compress(before, 1)
    with db.write() as sql:
        sql.execute("DELETE FROM file_changes WHERE at < ?", ((db.now() - KEPT_FOR).isoformat(),))
        row = sql.execute(
            "INSERT INTO file_changes (at, path, tool, conversation, digest_after, before)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (db.now().isoformat(), str(path), tool, conversation, digest_after, packed),
        )
    return row.lastrowid or 0


def file_changes(db: Vault, most: int = 20, *, only: int | None = None) -> list[FileChange]:
    """The changes that can still be undone, newest first."""
    rows = db.sql.execute(
        "SELECT id, at, path, tool, conversation, before IS NULL FROM file_changes"
        " WHERE ?1 IS NULL OR id = ?1 ORDER BY id DESC LIMIT ?2",
        (only, most),
    )
    return [
        FileChange(id, datetime.fromisoformat(at), Path(path), tool, conversation, bool(created))
        for id, at, path, tool, conversation, created in rows
    ]


def snapshot(db: Vault, change: int) -> tuple[bytes | None, str]:
    """The content before the change, and the digest of the content after it."""
    before, digest = db.sql.execute(
        "SELECT before, digest_after FROM file_changes WHERE id = ?", (change,)
    ).fetchone()
    return None if before is None else zlib.decompress(before), digest


def drop_change(db: Vault, change: int) -> None:
    db.sql.execute("DELETE FROM file_changes WHERE id = ?", (change,))
