"""Which quest a task from another app is, so that importing it again adds nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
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


Match = tuple[str, Quest | None]  # a task's id, and its quest if there is one
MOST_FILES_REMEMBERED = 200


class Matcher:
    """Gives each task of one file its ids."""

    def __init__(self, turn: Turn, format: str, path: Path) -> None:
        self.turn = turn
        self.format = format
        self._name = ascii(path.name)
        self._names = turn.db.local("imported_files", [])
        self._place = f"imported:{digest(format, path.resolve()).hex()}" if path.is_file() else None
        self._seen: Counter[tuple[object, ...]] = Counter()
        self._claimed: set[str] = set()
        self._shorts: set[str] = set()

    def match_all(self, tasks: Sequence[Task]) -> dict[int, Match]:
        """By the `id()` of each task. The file is remembered for its next import."""
        open_first = sorted(tasks, key=lambda task: task.finished is not None)
        matches = {id(task): self._match(task) for task in open_first}
        nameless = [task for task in open_first if task.key is None and not task.grind_id]
        if self._place and nameless:
            gone = self._gone(self.turn.db.local(self._place, []))
            for task in nameless:
                if not matches[id(task)][1] and (quest := self._moved(task, gone)):
                    matches[id(task)] = quest.id, quest
            self.turn.db.set_local(self._place, [matches[id(task)][0] for task in nameless])
        names = list(dict.fromkeys([self._name, *self._names]))
        self.turn.db.set_local("imported_files", names[:MOST_FILES_REMEMBERED])
        return matches

    def habit_of(self, task: Task) -> Quest | None:
        """The habit that this finished task was one time of, if another file brought it."""
        if not (task.was_repeating and task.finished):
            return None
        quest = quests.get(self.turn.db, self._id(task.title.casefold(), task.context, 1))
        return quest if quest and quest.eras else None

    def _gone(self, last_time: list[str]) -> dict[str, list[Quest]]:
        """The quests that are no longer where this file had them, by their title there."""
        gone = defaultdict(list)
        for id in last_time:
            if id not in self._claimed and (quest := quests.get(self.turn.db, id)):
                gone[(as_last_imported(self.turn, id) or quest).title.casefold()].append(quest)
        return gone

    def _moved(self, task: Task, gone: dict[str, list[Quest]]) -> Quest | None:
        """A task that has gone to another section or project, as to a Done column."""
        namesakes = gone.get(task.title.casefold(), [])
        for at, quest in enumerate(namesakes):
            is_anew = not task.is_done and imported_facts(self.turn, quest.id, facts.COMPLETED)
            if (
                not is_anew
                and bool(quest.eras) == bool(task.schedule)
                and self._is_same(quest, task)
            ):
                return namesakes.pop(at)
        return None

    def _match(self, task: Task) -> Match:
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
        may_move = self._name in self._names and quest.status == "open"
        if not (same_due or task.schedule or may_move):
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
