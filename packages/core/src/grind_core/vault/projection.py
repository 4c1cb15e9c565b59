"""Keeping the tables that commands read in step with the facts."""

from collections import Counter
from datetime import date
from typing import Any

from grind_core.game import facts
from grind_core.game.achievements import totals_of
from grind_core.game.facts import Fact
from grind_core.vault import habits, ledger, quests
from grind_core.vault.connection import Vault

TABLES = ("batches", "quests", "day_entries", "totals", "rewards", "checkpoints")


class Projector:
    """Takes facts in ledger order. What many of them touch is worked out once, by `settle`."""

    def __init__(self, db: Vault, today: date, week_start: int) -> None:
        self.db = db
        self.today = today
        self.week_start = week_start
        self._totals: Counter[tuple[str, str]] = Counter()
        self._quests: set[str] = set()
        self._rewards: set[str] = set()
        self._changed_since: dict[str, date] = {}
        self._batch = ""

    def add(self, fact: Fact, undone: bool = False) -> None:
        if fact.batch != self._batch:
            self._batch = fact.batch
            self.db.sql.execute(
                "INSERT OR IGNORE INTO batches VALUES (NULL, ?, ?, ?, ?)",
                (fact.batch, fact.actor, fact.kind == facts.UNDONE, undone),
            )
        if undone:
            return
        self._note(fact)
        if fact.kind in facts.ENTRY_KINDS:
            self._add_entry(fact)

    def void(self, batch: str) -> None:
        self.db.sql.execute("UPDATE batches SET undone = 1 WHERE id = ?", (batch,))
        for fact in ledger.of_batch(self.db, batch):
            self._note(fact)
            if fact.kind in facts.ENTRY_KINDS:
                self._remove_entry(fact)

    def settle(self) -> None:
        sql = self.db.sql
        changes = [(*key, change) for key, change in self._totals.items() if change]
        sql.executemany(
            "INSERT INTO totals VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET value = value + excluded.value",
            changes,
        )
        emptied = "DELETE FROM totals WHERE kind = ? AND key = ? AND value = 0"
        sql.executemany(emptied, (change[:2] for change in changes))
        for id in sorted(self._quests):  # in the order of the indexes, which keeps their pages warm
            self._refold_quest(id)
        for id in self._rewards:
            self._refold_reward(id)
        habits.retake_checkpoints(self.db, self._changed_since, self.today, self.week_start)
        for pending in (self._totals, self._quests, self._rewards, self._changed_since):
            pending.clear()

    def _note(self, fact: Fact) -> None:
        subject, since = fact.subject, None
        if fact.kind in facts.QUEST_KINDS or fact.payload.get("occurrence") == facts.ONCE:
            self._quests.add(subject)
            since = date.min if "eras" in fact.payload else None
        elif fact.kind in facts.REWARD_KINDS:
            self._rewards.add(subject)
        elif fact.kind == facts.COMPLETED or fact.kind in facts.REST_KINDS:
            since = fact.day
        if since:
            self._changed_since[subject] = min(since, self._changed_since.get(subject, since))

    def _add_entry(self, fact: Fact) -> None:
        # Two devices may each record one occurrence. The first in ledger order counts.
        payload = fact.payload
        counts = self._first_entry(fact) is None
        self.db.sql.execute(
            "INSERT INTO day_entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(fact.id, fact.counter, fact.kind, fact.subject, str(fact.day)),
                payload.get("until", str(fact.day)),
                payload.get("occurrence"),
                *(_worth(payload) if counts else (0, 0)),
                counts,
            ),
        )
        if counts:
            self._totals.update(totals_of(fact))

    def _remove_entry(self, fact: Fact) -> None:
        sql = self.db.sql
        [(counted,)] = sql.execute("SELECT counts FROM day_entries WHERE fact = ?", (fact.id,))
        sql.execute("DELETE FROM day_entries WHERE fact = ?", (fact.id,))
        if not counted:
            return
        self._totals.subtract(totals_of(fact))
        if next_in_line := self._first_entry(fact):
            heir = ledger.by_id(self.db, next_in_line)
            promote = "UPDATE day_entries SET counts = 1, xp = ?, amount = ? WHERE fact = ?"
            sql.execute(promote, (*_worth(heir.payload), heir.id))
            self._totals.update(totals_of(heir))
            self._note(heir)

    def _first_entry(self, fact: Fact) -> str | None:
        row = self.db.sql.execute(
            "SELECT fact FROM day_entries WHERE subject = ? AND occurrence = ? ORDER BY position",
            (fact.subject, fact.payload.get("occurrence")),
        ).fetchone()
        return str(row[0]) if row else None

    def _refold_quest(self, id: str) -> None:
        body: dict[str, Any] = {}
        for kind, counter, payload in ledger.standing_payloads(self.db, id, facts.QUEST_KINDS):
            if kind != facts.QUEST_CREATED:
                body |= payload if body else {}
            elif not body:  # the same import on two devices creates it twice
                body = payload | {"position": counter}
        finish = self.db.sql.execute(
            "SELECT day FROM day_entries WHERE subject = ? AND occurrence = ? AND counts",
            (id, facts.ONCE),
        ).fetchone()
        if body and finish:
            body["finished"] = finish[0]
        quests.store(self.db, id, body)

    def _refold_reward(self, id: str) -> None:
        self.db.sql.execute("DELETE FROM rewards WHERE id = ?", (id,))
        history = ledger.standing(self.db, id, facts.REWARD_KINDS)
        if history and history[-1].kind == facts.REWARD_DEFINED:
            title, cost = history[-1].payload["title"], history[-1].payload["cost"]
            self.db.sql.execute("INSERT INTO rewards VALUES (?, ?, ?)", (id, title, cost))


def rebuild(db: Vault, today: date, week_start: int) -> None:
    """Work every projection out again from the facts, as after a merge."""
    with db.write() as sql:
        for table in TABLES:
            sql.execute(f"DELETE FROM {table}")
        undone = {fact.subject for fact in ledger.select(db, "kind = ?", (facts.UNDONE,))}
        projector = Projector(db, today, week_start)
        for fact in ledger.select(db):
            projector.add(fact, fact.batch in undone)
        projector.settle()


def _worth(payload: dict[str, Any]) -> tuple[int, float]:
    return payload.get("xp", 0), payload.get("amount", payload.get("seconds", 0))
