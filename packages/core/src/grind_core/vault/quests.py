"""Reading the quests projection."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice

from grind_core.game.facts import QUEST_CREATED
from grind_core.game.quests import Quest, read_quest
from grind_core.vault import ledger
from grind_core.vault.connection import Vault

REMOVED = "a removed quest"
OPEN = "status = 'open'"
CLOSED = "status IN ('completed', 'abandoned')"
OPEN_HABIT = f"{OPEN} AND repeats = 1"
DUE_BETWEEN = f"{OPEN} AND repeats = 0 AND due BETWEEN ? AND ?"
UNDATED = f"{OPEN} AND repeats = 0 AND due IS NULL"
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


def count(db: Vault, where: str, values: Sequence[object] = ()) -> int:
    return int(db.sql.execute(f"SELECT count(*) FROM quests WHERE {where}", values).fetchone()[0])


def title_of(db: Vault, id: str) -> str:
    """Also of a quest whose making was undone."""
    if quest := get(db, id):
        return quest.title
    made = ledger.select(db, "subject = ? AND kind = ?", (id, QUEST_CREATED))
    return str(next((creation.payload["title"] for creation in made), REMOVED))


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
    return select(db, OPEN_HABIT)


def habit_sections(db: Vault, day: date, week_start: int) -> list[str] | None:
    """The section of each open habit's outlook, or None if some have none kept for that day."""
    query = "SELECT section FROM outlooks WHERE day = ? AND week_start = ?"
    sections = [section for (section,) in db.sql.execute(query, (str(day), week_start))]
    return sections if len(sections) == count(db, OPEN_HABIT) else None


def due_between(db: Vault, first: date, last: date, latest_first: bool = False) -> Iterator[Quest]:
    order = "due DESC, position DESC" if latest_first else "due, position"
    return select(db, DUE_BETWEEN, (str(first), str(last)), order)


def undated(db: Vault) -> Iterator[Quest]:
    return select(db, UNDATED, order="position DESC")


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
