"""Reading the quests projection."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice

from grind_core.game.quests import Quest, read_quest
from grind_core.vault.connection import Vault

OPEN = "status = 'open'"
CLOSED = "status IN ('completed', 'abandoned')"
_UNSPACED_SCRIPTS = 0x0E00  # from Thai on, scripts may put no spaces between words


def select(
    db: Vault, where: str, values: Sequence[object] = (), order: str = "position"
) -> Iterator[Quest]:
    """`where` and `order` are our own SQL, never a user's text."""
    tie = "id DESC" if order.endswith("DESC") else "id"  # two devices can give one position
    query = f"SELECT id, body FROM quests WHERE {where} ORDER BY {order}, {tie}"
    rows = db.sql.execute(query, values)
    return (read_quest(id, json.loads(body)) for id, body in rows)


def get(db: Vault, id: str) -> Quest | None:
    return next(select(db, "id = ?", (id,)), None)


def with_id(db: Vault, typed: str) -> list[Quest]:
    return list(select(db, "(short = ?1 OR id = ?1) AND +status != 'deleted'", (typed.lower(),)))


def short_is_taken(db: Vault, short: str) -> bool:
    return bool(db.sql.execute("SELECT 1 FROM quests WHERE short = ?", (short,)).fetchone())


def matching(db: Vault, text: str, among: str) -> Iterator[Quest]:
    """Quests in whose title each word of the text begins a word."""
    needles = [_needle(word) for word in search_words(text)[:50]]
    tests = "".join(" AND instr(words, ?)" for _ in needles) or " AND words = ''"
    index = "quests INDEXED BY ix_quests_words"  # scanned without reading any quest's body
    return select(db, f"rowid IN (SELECT rowid FROM {index} WHERE {among}{tests})", needles)


def steps_of(db: Vault, parent: str) -> list[Quest]:
    return list(select(db, "parent = ? AND +status != 'deleted'", (parent,)))


def open_steps_of(db: Vault, parent: str) -> Iterator[Quest]:
    return select(db, f"parent = ? AND +{OPEN}", (parent,))


def open_step_before(db: Vault, step: Quest) -> list[Quest]:
    where = f"parent = ? AND +{OPEN} AND (position, id) < (?, ?)"
    earlier = select(db, where, (step.parent, step.position, step.id), "position DESC")
    return list(islice(earlier, 1))


def count_steps(db: Vault, parent: str) -> tuple[int, int]:
    """How many are completed, of those that were not given up."""
    done, total = db.sql.execute(
        "SELECT count(*) FILTER (WHERE status = 'completed'), count(*) FROM quests"
        " WHERE parent = ? AND +status IN ('open', 'completed')",
        (parent,),
    ).fetchone()
    return done, total


def open_habits(db: Vault) -> Iterator[Quest]:
    return select(db, f"{OPEN} AND repeats = 1")


def due_between(db: Vault, first: date, last: date, latest_first: bool = False) -> Iterator[Quest]:
    where = f"{OPEN} AND repeats = 0 AND due BETWEEN ? AND ?"
    order = "due DESC, position DESC" if latest_first else "due, position"
    return select(db, where, (str(first), str(last)), order)


def count_due_between(db: Vault, first: date, last: date) -> int:
    query = f"SELECT count(*) FROM quests WHERE {OPEN} AND repeats = 0 AND due BETWEEN ? AND ?"
    return int(db.sql.execute(query, (str(first), str(last))).fetchone()[0])


def undated(db: Vault) -> Iterator[Quest]:
    return select(db, f"{OPEN} AND repeats = 0 AND due IS NULL", order="position DESC")


def count_undated(db: Vault) -> int:
    query = f"SELECT count(*) FROM quests WHERE {OPEN} AND repeats = 0 AND due IS NULL"
    return int(db.sql.execute(query).fetchone()[0])


def open_skills(db: Vault) -> list[str]:
    query = f"SELECT DISTINCT value FROM quests, json_each(body, '$.skills') WHERE {OPEN}"
    return [path for (path,) in db.sql.execute(query)]


def search_words(text: str) -> list[str]:
    """Words without case, accents or punctuation."""
    if text.isascii():
        return re.findall("[a-z0-9]+", text.lower())
    plain = unicodedata.normalize("NFKD", text.casefold())
    kept = (c if c.isalnum() else "" if unicodedata.category(c)[0] == "M" else " " for c in plain)
    return "".join(kept).split()


def _needle(word: str) -> str:
    if word[-1].isdecimal():
        return f" {word} "  # "chapter 1" is not the start of "chapter 12"
    return word if ord(word[0]) >= _UNSPACED_SCRIPTS else f" {word}"
