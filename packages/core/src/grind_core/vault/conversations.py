"""Conversations: an append-only list of entries each, and an index of what was said."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from grind_core.errors import GrindError
from grind_core.text import one_line, shorten, valid_unicode
from grind_core.vault import Vault
from grind_core.vault.words import match_all, match_any

TITLE_LENGTH = 60
_NEWEST = 1 << 62


class ConversationRow(NamedTuple):
    id: str
    title: str
    actor: str
    started: datetime
    updated: datetime
    messages: int
    model: str | None
    context_tokens: int
    context_window: int | None
    outside: bool  # whether text from files, pages or commands has entered it
    epoch: int
    summary: int
    kept_from: int
    images_from: int


class EntryRow(NamedTuple):
    id: int
    at: datetime
    kind: str
    body: dict[str, Any]
    details: Any


class Hit(NamedTuple):
    conversation: ConversationRow
    at: datetime
    kind: str
    excerpt: str


_COLUMNS = ", ".join(f"c.{name}" for name in ConversationRow._fields)


def create(db: Vault, actor: str = "companion") -> str:
    id, now = os.urandom(6).hex(), db.now().isoformat()
    db.sql.execute(
        "INSERT INTO conversations (id, actor, started, updated) VALUES (?, ?, ?, ?)",
        (id, actor, now, now),
    )
    return id


def find(db: Vault, id: str) -> ConversationRow:
    """By its id, or the start of it."""
    start = valid_unicode(id).strip().lower()
    found = _select(db, "WHERE id >= ? AND id < ? LIMIT 2", start, start + "~") if start else []
    if len(found) != 1:
        problem = "More than one conversation starts with" if found else "There is no conversation"
        raise GrindError(f'{problem} "{id}". `grind conversations` lists them.')
    return found[0]


def recent(db: Vault, limit: int = 20, actor: str | None = None) -> list[ConversationRow]:
    """The last spoken in come first. Empty ones are left out."""
    where = "WHERE messages > 0 AND actor = coalesce(?, actor) ORDER BY last_entry DESC LIMIT ?"
    return _select(db, where, actor, limit)


def latest(db: Vault) -> ConversationRow | None:
    """The user's own last conversation, and not a background job's."""
    return next(iter(recent(db, 1, "companion")), None)


def titles(db: Vault) -> dict[str, str]:
    """By id, the last spoken in first. Empty ones are left out."""
    listed = "SELECT id, title FROM conversations WHERE messages > 0 ORDER BY last_entry DESC"
    return dict(db.sql.execute(listed))


def update(db: Vault, id: str, **columns: object) -> None:
    changes = ", ".join(f"{name} = :{name}" for name in columns)
    db.sql.execute(f"UPDATE conversations SET {changes} WHERE id = :id", columns | {"id": id})


def as_title(text: str) -> str:
    return shorten(one_line(valid_unicode(text[:1000])), TITLE_LENGTH)


def append(
    db: Vault, id: str, kind: str, body: str, details: str | None = None, said: str = ""
) -> int:
    """Add an entry. `body` and `details` are JSON; `said` is the text to find it by."""
    now, is_message = db.now().isoformat(), kind in ("user", "assistant", "tool")
    with db.write() as sql:
        entry = sql.execute(
            "INSERT INTO entries (conversation, at, kind, body, details) VALUES (?, ?, ?, ?, ?)",
            (id, now, kind, body, details),
        ).lastrowid
        sql.execute(
            "UPDATE conversations SET updated = ?, last_entry = ?, messages = messages + ?,"
            " title = iif(title = '', ?, title) WHERE id = ?",
            (now, entry, is_message, as_title(said) if kind == "user" else "", id),
        )
        if said:
            sql.execute("INSERT INTO entry_words (rowid, text) VALUES (?, ?)", (entry, said))
    return entry or 0


def body_of(db: Vault, entry: int) -> str | None:
    row = db.sql.execute("SELECT body FROM entries WHERE id = ?", (entry,)).fetchone()
    return row[0] if row else None


def messages_from(db: Vault, id: str, first: int) -> Iterator[tuple[int, str, str]]:
    """The id, kind and body of each message from entry `first` on."""
    rows = db.sql.cursor()
    rows.row_factory = None  # plain tuples
    return rows.execute(
        "SELECT id, kind, body FROM entries WHERE conversation = ? AND id >= ?"
        " AND kind IN ('user', 'assistant', 'tool') ORDER BY id",
        (id, first),
    )


def entry(db: Vault, id: str, number: int) -> EntryRow | None:
    found = page(db, id, before=number + 1, limit=1)
    return found[0] if found and found[0].id == number else None


def page(db: Vault, id: str, before: int | None = None, limit: int = 50) -> list[EntryRow]:
    """The last `limit` entries before the given one, oldest first. A limit of -1 gives all."""
    rows = db.sql.execute(
        "SELECT id, at, kind, body, details FROM entries WHERE conversation = ? AND id < ?"
        " AND kind != 'epoch' ORDER BY id DESC LIMIT ?",
        (id, _NEWEST if before is None else before, limit),
    ).fetchall()
    return [
        EntryRow(n, datetime.fromisoformat(at), kind, json.loads(body), json.loads(more or "null"))
        for n, at, kind, body, more in reversed(rows)
    ]


def search(db: Vault, query: str, limit: int = 20) -> list[Hit]:
    """Conversations with every word in their title or in one message, newest first."""
    words = re.findall(r"\w+", valid_unicode(query).casefold())
    named = (id for id, title in titles(db).items() if all(w in title.casefold() for w in words))
    rows = [find(db, id) for id in islice(named, limit if words else 0)]
    hits = {row.id: Hit(row, row.updated, "title", row.title) for row in rows}
    match = match_all(query)
    newest: dict[str, int] = {}
    matching = db.sql.execute(
        "SELECT e.conversation, e.id FROM entry_words CROSS JOIN entries e"
        " ON e.id = entry_words.rowid WHERE entry_words MATCH ? ORDER BY entry_words.rowid DESC",
        (match,),
    )
    with closing(matching):
        while len(newest) < limit and (row := matching.fetchone()):
            newest.setdefault(*row)
    found = _hits(db, match, list(newest.values()))
    hits |= {hit.conversation.id: hit for hit in found}
    return sorted(hits.values(), key=lambda hit: hit.conversation.updated, reverse=True)[:limit]


def best_passages(db: Vault, query: str, limit: int, asked_in: str | None) -> list[Hit]:
    """The messages that best match, leaving out those the asker still has in view."""
    match = match_any(query)
    best = db.sql.execute(
        "SELECT e.id FROM entry_words JOIN entries e ON e.id = entry_words.rowid"
        " JOIN conversations c ON c.id = e.conversation WHERE entry_words MATCH ?"
        " AND (c.id IS NOT ? OR e.id < c.kept_from) ORDER BY rank, e.id DESC LIMIT ?",
        (match, asked_in, limit),
    )
    return _hits(db, match, [row[0] for row in best])


def _hits(db: Vault, match: str, entries: list[int]) -> list[Hit]:
    # The + keeps SQLite from running the whole search again for each entry.
    rows = db.sql.execute(
        "SELECT e.id, e.conversation, e.at, e.kind, snippet(entry_words, 0, '', '', '…', 40)"
        " FROM entry_words CROSS JOIN entries e ON e.id = entry_words.rowid"
        " WHERE entry_words MATCH ? AND entry_words.rowid >= ?"
        " AND +entry_words.rowid IN (SELECT value FROM json_each(?))",
        (match, min(entries, default=_NEWEST), json.dumps(entries)),
    )
    hits = {
        entry: Hit(find(db, id), datetime.fromisoformat(at), kind, shorten(one_line(excerpt), 300))
        for entry, id, at, kind, excerpt in rows.fetchall()
    }
    return [hits[entry] for entry in entries if entry in hits]


def _select(db: Vault, clause: str, *values: object) -> list[ConversationRow]:
    def read(row: Any) -> ConversationRow:
        moments: dict[str, Any] = {
            key: datetime.fromisoformat(row[key]) for key in ("started", "updated")
        }
        return ConversationRow(**dict(row) | moments)._replace(outside=bool(row["outside"]))

    rows = db.sql.execute(f"SELECT {_COLUMNS} FROM conversations c {clause}", values)
    return [read(row) for row in rows]
