"""Which quest a task from another app is, so that importing it again adds nothing."""

import re
from collections import Counter
from hashlib import sha256
from typing import Any

from grind_core.actions.adding import id_from
from grind_core.actions.turn import Turn
from grind_core.exchange.haul import Task
from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.game.quests import Quest, read_quest
from grind_core.vault import ledger, quests


def digest(*parts: object) -> bytes:
    return sha256("\0".join(map(str, parts)).encode("utf-8", "replace")).digest()[:16]


def imported_facts(turn: Turn, id: str, *kinds: str) -> list[Fact]:
    """Those that came from another app. A copy from Grind's own export is the player's work."""
    found = ledger.standing(turn.db, id, kinds)
    return [fact for fact in found if fact.actor == "import" and fact.id.startswith(fact.batch)]


def as_last_imported(turn: Turn, id: str) -> Quest | None:
    """The quest as the other app had it, without what the player has changed since."""
    history = imported_facts(turn, id, *facts.QUEST_KINDS)
    if not history or history[0].kind != facts.QUEST_CREATED:
        return None
    body: dict[str, Any] = {}
    for fact in history:
        body |= fact.payload
    return read_quest(id, body)


class Matcher:
    """Gives each task of one file its ids. `familiar`: a file of that name was imported before."""

    def __init__(self, turn: Turn, format: str, familiar: bool) -> None:
        self.turn = turn
        self.format = format
        self.familiar = familiar
        self._seen: Counter[tuple[object, ...]] = Counter()
        self._claimed: set[str] = set()
        self._shorts: set[str] = set()

    def match(self, task: Task) -> tuple[str, Quest | None]:
        """Its id, and the quest if there is one. Ask about open tasks before finished ones."""
        if task.grind_id and re.fullmatch("[a-z][2-9][a-z2-9]{14}", task.grind_id):
            id = task.grind_id
            if id in self._claimed:  # a row copied in a spreadsheet
                id = self._by_name(task)
        else:
            id = self._by_name(task) if task.key is None else self._numbered(task.key)
        self._claimed.add(id)
        return id, quests.get(self.turn.db, id)

    def short_for(self, id: str) -> str:
        # The quests of this import are not in the table yet.
        starts = (id[:n] for n in range(4, 16) if id[:n] not in self._shorts)
        short = next((s for s in starts if not quests.short_is_taken(self.turn.db, s)), id)
        self._shorts.add(short)
        return short

    def _by_name(self, task: Task) -> str:
        """One title may be one task that has moved on, or this month's and last month's."""
        name = (task.title.casefold(), task.context)
        dates = (
            task.due and not task.due_floats and task.due.day,
            task.finished and task.finished.day,
        )
        dated = self._numbered(*name, *dates)
        plain = self._id(*name, 1) if task.finished else self._numbered(*name)
        if quests.get(self.turn.db, dated):
            return dated
        if quest := quests.get(self.turn.db, plain):
            return plain if plain not in self._claimed and self._is_same(quest, task) else dated
        return dated if task.finished else plain

    def _is_same(self, quest: Quest, task: Task) -> bool:
        before = as_last_imported(self.turn, quest.id) or quest
        same_due = task.due_floats or before.due == (task.due and task.due.day)
        if not (same_due or task.schedule or (self.familiar and quest.status == "open")):
            return False
        if not task.finished or task.finished.day == quest.finished:
            return True
        closed_there = imported_facts(self.turn, quest.id, facts.COMPLETED)
        return not closed_there and task.finished.day >= quest.made

    def _numbered(self, *key: object) -> str:
        self._seen[key] += 1
        return self._id(*key, self._seen[key])

    def _id(self, *key: object) -> str:
        return id_from(digest(self.format, *key))
