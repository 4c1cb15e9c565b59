"""Keeping the tables that commands read in step with the facts."""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from datetime import date
from itertools import islice
from typing import Any, TypeVar

from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.game.quests import Quest
from grind_core.game.totals import PLAYER, totals_of
from grind_core.vault import habits, ledger, outlooks, quests
from grind_core.vault.connection import Vault

T = TypeVar("T")
AT_ONCE = 2000  # facts or quests. More would take memory and save no time
TABLES = ("batches", "quests", "day_entries", "totals", "rewards", "checkpoints", "outlooks")
_encode = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class Projector:
    """Takes facts in ledger order. What many of them touch is worked out once, by `settle`."""

    def __init__(self, db: Vault, today: date, week_start: int) -> None:
        self.db = db
        self.today = today
        self.week_start = week_start
        self._totals: dict[tuple[str, str], int] = defaultdict(int)
        self._quests: set[str] = set()
        self._rewards: set[str] = set()
        self._changed_since: dict[str, date] = {}
        self._subjects: set[str] = set()
        self._batch = ""

    def add(self, some: Iterable[Fact], undone: Container[str] = ()) -> None:
        """Take facts that are in the ledger. `undone` names the batches that are void."""
        for chunk in _chunks(some):
            batches, entries = [], []
            for fact in chunk:
                is_void = fact.batch in undone
                if fact.batch != self._batch:
                    self._batch = fact.batch
                    batches.append((fact.batch, fact.actor, fact.kind == facts.UNDONE, is_void))
                if not is_void:
                    self._note(fact)
                    if fact.kind in facts.ENTRY_KINDS:
                        entries.append(fact)
            insert = "INSERT OR IGNORE INTO batches VALUES (NULL, ?, ?, ?, ?)"
            self.db.sql.executemany(insert, batches)
            if entries:
                self._add_entries(entries)

    def void(self, batch: str) -> None:
        self.db.sql.execute("UPDATE batches SET undone = 1 WHERE id = ?", (batch,))
        for chunk in _chunks(ledger.of_batch(self.db, batch)):
            if len(chunk) == AT_ONCE:  # an import, which is spread all over the indexes
                self.db.sql.execute("PRAGMA main.cache_size = -48000")
            for fact in chunk:
                self._note(fact)
            self._remove_entries({f.id: f for f in chunk if f.kind in facts.ENTRY_KINDS})

    def settle(self, streaks: bool = True) -> None:
        self._store_totals()
        for ids in _chunks(sorted(self._quests)):  # in the indexes' order, to keep their pages warm
            self._refold_quests(ids)
        for id in self._rewards:
            self._refold_reward(id)
        if streaks:
            habits.retake_checkpoints(self.db, self._changed_since, self.today, self.week_start)
            outlooks.retake(self.db, self._subjects, self.today, self.week_start)
        for pending in (self._quests, self._rewards, self._changed_since, self._subjects):
            pending.clear()

    def _note(self, fact: Fact) -> None:
        subject, since = fact.subject, None
        self._subjects.add(subject)
        if fact.kind in facts.QUEST_KINDS or fact.payload.get("occurrence") == facts.ONCE:
            self._quests.add(subject)
            since = date.min if "eras" in fact.payload else None
        elif fact.kind in facts.REWARD_KINDS:
            self._rewards.add(subject)
        elif fact.kind == facts.COMPLETED or fact.kind in facts.REST_KINDS:
            since = fact.day
        if since:
            self._changed_since[subject] = min(since, self._changed_since.get(subject, since))

    def _count(self, fact: Fact, times: int) -> None:
        totals = self._totals
        for key, value in totals_of(fact).items():
            totals[key] += times * value

    def _store_totals(self) -> None:
        changes = [(*key, change) for key, change in self._totals.items() if change]
        self._totals.clear()
        self.db.sql.executemany(
            "INSERT INTO totals VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET value = value + excluded.value",
            changes,
        )
        # Only the player's gold can reach zero from below.
        emptied = ((kind, key) for kind, key, change in changes if change < 0 or kind == PLAYER)
        delete = "DELETE FROM totals WHERE kind = ? AND key = ? AND value = 0"
        self.db.sql.executemany(delete, emptied)

    def _add_entries(self, entries: list[Fact]) -> None:
        sql = self.db.sql
        insert = "INSERT INTO day_entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)"
        sql.executemany(insert, map(_entry_row, entries))
        # Two devices may each record one occurrence. The first in ledger order counts.
        rows = sql.execute(
            "UPDATE day_entries AS new SET counts = 0, xp = 0, amount = 0"
            " WHERE position > last_insert_rowid() - ? AND EXISTS (SELECT 1 FROM day_entries"
            " WHERE subject = new.subject AND occurrence = new.occurrence"
            " AND position < new.position) RETURNING fact",
            (len(entries),),
        )
        repeats = {id for (id,) in rows}
        for fact in entries:
            if fact.id not in repeats:
                self._count(fact, 1)
        if len(self._totals) > 25 * AT_ONCE:
            self._store_totals()

    def _remove_entries(self, entries: dict[str, Fact]) -> None:
        sql = self.db.sql
        for id, counted, subject, occurrence in sql.execute(
            "DELETE FROM day_entries WHERE fact IN (SELECT value FROM json_each(?))"
            " RETURNING fact, counts, subject, occurrence",
            (json.dumps(list(entries)),),
        ).fetchall():
            if counted:
                self._count(entries[id], -1)
                self._promote_next(subject, occurrence)

    def _promote_next(self, subject: str, occurrence: str | None) -> None:
        sql, same = self.db.sql, "subject = ? AND occurrence = ?"
        first = f"SELECT fact FROM day_entries WHERE {same} ORDER BY position LIMIT 1"
        for (id,) in sql.execute(first, (subject, occurrence)).fetchall():
            heir = ledger.by_id(self.db, id)
            promote = "UPDATE day_entries SET counts = 1, xp = ?, amount = ? WHERE fact = ?"
            sql.execute(promote, (*_worth(heir.payload), id))
            self._count(heir, 1)
            self._note(heir)

    def _refold_quests(self, ids: list[str]) -> None:
        sql, bodies = self.db.sql, dict[str, dict[str, Any]]()
        for id, kind, counter, payload in ledger.quest_payloads(self.db, ids):
            if kind == facts.QUEST_CREATED:  # the same import on two devices creates it twice
                bodies.setdefault(id, payload | {"position": counter})
            elif id in bodies:
                bodies[id] |= payload
        for id, day in sql.execute(
            "SELECT subject, day FROM day_entries"
            " WHERE subject IN (SELECT value FROM json_each(?)) AND occurrence = ? AND counts",
            (json.dumps(list(bodies)), facts.ONCE),
        ):
            bodies[id]["finished"] = day
        rows = (_quest_row(id, bodies[id]) for id in ids if id in bodies)
        sql.executemany("REPLACE INTO quests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        sql.executemany("DELETE FROM quests WHERE id = ?", ((id,) for id in ids - bodies.keys()))

    def _refold_reward(self, id: str) -> None:
        self.db.sql.execute("DELETE FROM rewards WHERE id = ?", (id,))
        history = ledger.standing(self.db, id, facts.REWARD_KINDS)
        if history and history[-1].kind == facts.REWARD_DEFINED:
            title, cost = history[-1].payload["title"], history[-1].payload["cost"]
            self.db.sql.execute("INSERT INTO rewards VALUES (?, ?, ?)", (id, title, cost))


def rebuild(db: Vault, today: date, week_start: int, streaks: bool = True) -> None:
    """Work every projection out again from the facts, as after a merge."""
    with db.write() as sql:
        for table in TABLES:
            sql.execute(f"DELETE FROM {table}")
        projector = Projector(db, today, week_start)
        projector.add(ledger.select(db), _named_by_an_undo(db))
        projector.settle(streaks)


def _named_by_an_undo(db: Vault) -> set[str]:
    rows = db.sql.execute("SELECT subject FROM facts WHERE kind = ?", (facts.UNDONE,))
    return {batch for (batch,) in rows}


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, AT_ONCE)), [])


def _entry_row(fact: Fact) -> tuple[object, ...]:
    payload, day = fact.payload, fact.day.isoformat()
    until, occurrence = payload.get("until", day), payload.get("occurrence")
    return fact.id, fact.counter, fact.kind, fact.subject, day, until, occurrence, *_worth(payload)


def _quest_row(id: str, body: dict[str, Any]) -> tuple[object, ...]:
    quest = Quest(id, **body)  # with its days still as text, which is all that a row needs
    words = "".join([f" {word} " for word in quests.search_words(quest.title)])
    return (
        *(id, quest.position, quest.short, words, quest.status, bool(quest.eras)),
        *(quest.parent, quest.due, _encode(body)),
    )


def _worth(payload: dict[str, Any]) -> tuple[int, float]:
    return payload.get("xp", 0), payload.get("amount", payload.get("seconds", 0))
