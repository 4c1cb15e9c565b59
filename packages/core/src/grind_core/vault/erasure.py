"""Removing a conversation or a memory so that its text is nowhere in the vault's files."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from grind_core.vault import Vault, backups
from grind_core.vault.conversations import as_title
from grind_core.vault.memories import Memory

GONE = "[forgotten]"
# A shorter text, such as "vegan", also turns up where it is no copy of the memory.
DISTINCTIVE_LENGTH = 12
_STRUCTURE = {"kind", "id", "call_id", "name", "model", "media_type", "data", "signature", "field"}


class Erased(NamedTuple):
    last_backup_expires: datetime | None  # None if no backup can hold the text

    @property
    def note(self) -> str:
        if self.last_backup_expires is None:
            return "No backup holds it."
        return f"The last backup that holds it expires on {self.last_backup_expires:%Y-%m-%d}."


def erase_conversation(db: Vault, id: str) -> None:
    with _erasing(db) as sql:
        entries = "SELECT id FROM entries WHERE conversation = ?"
        sql.execute(f"DELETE FROM entry_words WHERE rowid IN ({entries})", (id,))
        sql.execute("DELETE FROM entries WHERE conversation = ?", (id,))
        sql.execute("DELETE FROM conversations WHERE id = ?", (id,))
        # `recall` quoted it in other conversations, on lines that carry its id.
        quoting = "SELECT * FROM entries WHERE kind = 'tool' AND instr(body, ?)"
        for row in sql.execute(quoting, (id,)).fetchall():
            _rewrite(
                sql, row, lambda text: "\n".join(GONE if id in s else s for s in text.split("\n"))
            )


def erase_memory(db: Vault, memory: Memory) -> None:
    with _erasing(db) as sql:
        sql.execute("DELETE FROM memories WHERE id = ?", (memory.id,))
        sql.execute("DELETE FROM memory_words WHERE rowid = ?", (memory.id,))
        _erase_copies(sql, memory.text, everywhere=len(memory.text) >= DISTINCTIVE_LENGTH)


def erase_old_wording(db: Vault, text: str) -> None:
    """After an edit, so that forgetting the memory later leaves no earlier form behind."""
    with _erasing(db) as sql:
        _erase_copies(sql, text, everywhere=False)


def backups_since(db: Vault, written: datetime, backup_days: int) -> Erased:
    """When the last backup taken since the text was written will be gone."""
    written = written.replace(microsecond=0)  # a backup's name gives only the second
    taken = (backup.taken for backup in backups.listed(db.path) if backup.reason != backups.HELD)
    last = max((moment for moment in taken if moment >= written), default=None)
    return Erased(last and (last + timedelta(days=backup_days)).astimezone())


@contextmanager
def _erasing(db: Vault) -> Iterator[sqlite3.Connection]:
    with db.write() as sql:
        yield sql
        # An index only marks words as deleted until it is merged.
        for index in ("entry_words", "memory_words"):
            sql.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    # The write-ahead log still holds the pages as they were.
    sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _erase_copies(sql: sqlite3.Connection, text: str, *, everywhere: bool) -> None:
    """Grind's own copies are the pinned facts it sent, and calls to the memory tools."""

    def without(value: str) -> str:
        return value.replace(text, GONE)

    as_json = json.dumps(text, ensure_ascii=False)[1:-1]
    holding = (
        "SELECT * FROM entries WHERE kind != 'epoch' AND (instr(body, :t) OR instr(details, :t))"
    )
    for row in sql.execute(holding, {"t": as_json}).fetchall():
        _rewrite(sql, row, without, everywhere)
    if everywhere:
        for id, title in sql.execute("SELECT id, title FROM conversations").fetchall():
            # A title may end in the middle of the text.
            tails = (title[n:-1] for n in range(len(title) - DISTINCTIVE_LENGTH))
            cut = next((t for t in tails if title.endswith("…") and text.startswith(t)), text)
            if (clean := without(title).replace(cut, GONE)) != title:
                sql.execute(
                    "UPDATE conversations SET title = ? WHERE id = ?", (as_title(clean), id)
                )


def _rewrite(
    sql: sqlite3.Connection, row: sqlite3.Row, clean: Callable[[str], str], everywhere: bool = True
) -> None:
    def walk(value: Any, inside: bool) -> Any:
        if isinstance(value, list):
            return [walk(item, inside) for item in value]
        if not isinstance(value, dict):
            return clean(value) if inside and isinstance(value, str) else value
        inside = inside or value.get("name") in ("remember", "recall")
        return {
            key: item if key in _STRUCTURE else walk(item, inside or key == "pinned")
            for key, item in value.items()
        }

    body = json.loads(row["body"])
    cleaned = walk(body, everywhere)
    details = row["details"]
    if details and (everywhere or cleaned != body):
        details = json.dumps(walk(json.loads(details), True), ensure_ascii=False)
    if (cleaned, details) == (body, row["details"]):
        return
    sql.execute(
        "UPDATE entries SET body = ?, details = ? WHERE id = ?",
        (json.dumps(cleaned, ensure_ascii=False), details, row["id"]),
    )
    if everywhere:
        for (said,) in sql.execute(
            "SELECT text FROM entry_words WHERE rowid = ?", (row["id"],)
        ).fetchall():
            sql.execute("UPDATE entry_words SET text = ? WHERE rowid = ?", (clean(said), row["id"]))
    # The history changed under the reasoning that was signed over it.
    sql.execute("UPDATE conversations SET epoch = 0 WHERE id = ?", (row["conversation"],))
