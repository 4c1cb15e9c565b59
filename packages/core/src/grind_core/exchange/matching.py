"""Which quest a task from another app is, so that importing it again adds nothing."""

import re
from collections import defaultdict
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any

from grind_core.actions.adding import id_from
from grind_core.actions.turn import Turn
from grind_core.exchange.haul import Haul, Task
from grind_core.exchange.namesakes import could_be, hand_made, paired, two_of_a_name
from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.game.quests import Quest, read_quest
from grind_core.vault import entries, incoming, ledger, quests


def digest(*parts: object) -> bytes:
    return sha256("\0".join(map(str, parts)).encode("utf-8", "replace")).digest()[:16]


def imported_facts(turn: Turn, id: str, *kinds: str) -> list[Fact]:
    """Those that came from another app. A copy from Grind's own export is the player's work."""
    found = ledger.standing(turn.db, id, kinds)
    return [fact for fact in found if fact.actor == "import" and fact.id.startswith(fact.batch)]


def as_last_imported(turn: Turn, id: str, blank: dict[str, Any] | None = None) -> Quest | None:
    """The quest as the other app had it, without what the player has changed since.

    One that no import made starts as `blank`, if that is given.
    """
    history = imported_facts(turn, id, *facts.QUEST_KINDS)
    body = {} if history and history[0].kind == facts.QUEST_CREATED else blank
    if body is None:
        return None
    for fact in history:
        body |= fact.payload
    return read_quest(id, body)


Match = tuple[str, Quest | None]  # a task's id, and its quest if there is one
MOST_FILES_REMEMBERED = 200
MOST_WITH_SHORTEST_IDS = 5000  # tasks. More would use up the ids of four characters
_MARKS = (facts.COMPLETED, facts.PROGRESSED, facts.SKIPPED)
_JOINED = "imported_as"  # the hand-made quest that a task was taken for, by the task's own id


class Matcher:
    """Gives each task of one file its ids."""

    def __init__(self, turn: Turn, format: str, path: Path) -> None:
        self.turn = turn
        self.format = format
        self._name = ascii(path.name)
        self._names = turn.db.local("imported_files", [])
        self._place = f"imported:{digest(format, path.resolve()).hex()}" if path.is_file() else None
        self._seen: dict[tuple[object, ...], int] = {}
        self._claimed: set[str] = set()
        self._ids, self._shorts = incoming.quest_names(turn.db)
        self._shortest = 4
        joined: dict[str, str] = turn.db.local(_JOINED, {})
        self._joined = {task: quest for task, quest in joined.items() if quest in self._ids}
        self._own = set(self._joined.values())

    def match_all(self, haul: Haul) -> dict[int, Match]:
        """By the `id()` of each task. The file is remembered for its next import."""
        self._shortest += len(haul.tasks) > MOST_WITH_SHORTEST_IDS
        open_first = sorted(haul.tasks, key=lambda task: task.finished is not None)
        matches = self._loop_habits(haul) if self.format == "loop" else {}
        matches |= {id(task): self._match(task) for task in open_first if id(task) not in matches}
        nameless = [task for task in open_first if task.key is None and not task.grind_id]
        if self._place and nameless:
            gone = self._gone(self.turn.db.local(self._place, []))
            for task in nameless:
                if not matches[id(task)][1] and (quest := self._moved(task, gone)):
                    matches[id(task)] = quest.id, quest
        self._join_hand_made(haul, matches)
        if self._place and nameless:
            self.turn.db.set_local(self._place, [matches[id(task)][0] for task in nameless])
        names = list(dict.fromkeys([self._name, *self._names]))
        self.turn.db.set_local("imported_files", names[:MOST_FILES_REMEMBERED])
        self._seen.clear()
        self._claimed.clear()
        return matches

    def as_last_imported(self, task: Task, quest: Quest) -> Quest | None:
        """To a hand-made quest, its task may add what it lacks."""
        blank = {"short": "", "title": task.title, "made": None} if quest.id in self._own else None
        return as_last_imported(self.turn, quest.id, blank)

    def habit_of(self, task: Task) -> Quest | None:
        """The habit that this finished task was one time of, if another file brought it."""
        if not (task.was_repeating and task.finished):
            return None
        quest = self._quest(self._id(task.title.casefold(), task.context, 1))
        return quest if quest and quest.eras else None

    def _quest(self, id: str) -> Quest | None:
        id = self._joined.get(id, id)
        return quests.get(self.turn.db, id) if id in self._ids else None

    def _join_hand_made(self, haul: Haul, matches: dict[int, Match]) -> None:
        """An open task is the open quest that the player made with its title, if it can be."""
        own, before = hand_made(self.turn.db), len(self._joined)
        taken = {quest.id for _, quest in matches.values() if quest}
        for task in haul.tasks if own else ():
            own_id, known = matches[id(task)]
            namesakes = [q for q in own.get(task.title.casefold(), ()) if q.id not in taken]
            if known or task.is_done or task.abandoned or not namesakes:
                continue
            if quest := next((one for one in namesakes if could_be(task, one)), None):
                matches[id(task)], self._joined[own_id] = (quest.id, quest), quest.id
                if task.key is None:  # whatever becomes of the quest's own due date
                    self._joined[self._id(*_name_and_dates(task), 1)] = quest.id
                taken.add(quest.id)
                self._own.add(quest.id)
                haul.remark(task, f"taken to be your quest {quest.short}, which has that title")
            else:
                haul.remark(task, two_of_a_name(namesakes[0]))
        if len(self._joined) > before:
            self.turn.db.set_local(_JOINED, self._joined)

    def _loop_habits(self, haul: Haul) -> dict[int, Match]:
        """Loop's files have no ids, so a habit that was renamed there is known by its history."""
        turn, known = self.turn, dict[str, tuple[Quest, str, set[date]]]()
        for quest in list(quests.select(turn.db, "repeats = 1")):
            first = ledger.standing(turn.db, quest.id, [facts.QUEST_CREATED])[0].payload["title"]
            names = (first, f"{first} ")  # as a phone's keyboard leaves it
            ids = (self._id(name, number) for name in names for number in range(1, 10))
            if quest.id in self._own or quest.id in ids:
                days = {f.day for f in imported_facts(turn, quest.id, *_MARKS)}
                past = entries.of_subject(turn.db, quest.id) if not days else ()
                before = as_last_imported(turn, quest.id)
                days |= {entry.day for entry in past if entry.kind in _MARKS}
                known[quest.id] = quest, before.title if before else first, days
        found = paired(haul.tasks, list(known.values()))
        for task in haul.tasks:
            was = known[found[id(task)].id][1] if id(task) in found else task.title
            if was.casefold() != task.title.casefold():
                haul.remark(task, f'taken to be "{was}" renamed, since it has the same history')
        self._claimed |= known.keys()
        return {task: (quest.id, quest) for task, quest in found.items()}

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
            # In Loop, another habit may once have had its name.
            while self.format == "loop" and self._joined.get(id, id) in self._claimed:
                id = self._numbered(task.key)
        quest = self._quest(id)
        self._claimed.update((id, quest.id) if quest else (id,))
        return quest.id if quest else id, quest

    def short_for(self, id: str) -> str:
        for length in range(self._shortest, len(id) + 1):
            short = id[:length]
            if short not in self._shorts:
                break
        self._shorts.add(short)
        return short

    def _by_name(self, task: Task) -> str:
        """One title may be one task that has moved on, or this month's and last month's."""
        key = _name_and_dates(task)
        name, dated = key[:2], self._numbered(*key)
        plain = self._id(*name, 1) if task.finished else self._numbered(*name)
        if self._quest(dated):
            return dated
        if quest := self._quest(plain):
            return plain if plain not in self._claimed and self._is_same(quest, task) else dated
        return dated if task.finished else plain

    def _is_same(self, quest: Quest, task: Task) -> bool:
        before = as_last_imported(self.turn, quest.id) or quest
        is_undated = task.due_floats or (quest.id in self._own and not task.due)
        same_due = is_undated or before.due == (task.due and task.due.day)
        may_move = self._name in self._names and quest.status == "open"
        if not (same_due or task.schedule or may_move):
            return False
        if not task.finished or task.finished.day == quest.finished:
            return True
        closed_there = imported_facts(self.turn, quest.id, facts.COMPLETED)
        return not closed_there and task.finished.day >= quest.made

    def _numbered(self, *key: object) -> str:
        self._seen[key] = number = self._seen.get(key, 0) + 1
        return self._id(*key, number)

    def _id(self, *key: object) -> str:
        return id_from(digest(self.format, *key))


def _name_and_dates(task: Task) -> tuple[object, ...]:
    due = task.due and not task.due_floats and task.due.day
    return task.title.casefold(), task.context, due, task.finished and task.finished.day
