"""Importing Grind's own export.

Its standing facts are copied into one batch, so that one undo takes them back. They keep their
ids, so a second import adds nothing, and a sync with their source swaps them for the originals.
"""

from typing import Any

from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.exchange.checking import VERSION, checked_fact
from grind_core.exchange.haul import Haul
from grind_core.exchange.storing import Progress, Tally
from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.vault import ledger, merging, quests

_RECORDS = (facts.QUEST_CREATED, facts.LOGGED, facts.REWARD_DEFINED)


def read_export(document: Any, haul: Haul, progress: Progress) -> list[Fact]:
    """Every fact, checked. One bad fact refuses the file, since others may build on it."""
    if not isinstance(document, dict) or not isinstance(document.get("facts"), list):
        raise GrindError("This is no export of Grind's: it has no list of facts.")
    if document.get("version") != VERSION:
        raise GrindError(
            f"This Grind reads exports of version {VERSION}, and this one says "
            f"{document.get('version')!r:.20}. If a newer Grind wrote it, upgrade this one."
        )
    found, count = {}, len(document["facts"])
    for number, given in enumerate(document["facts"], 1):
        try:
            fact = checked_fact(given)
        except GrindError as error:
            raise GrindError(
                f"Fact {number:,} is not valid: {error}. Nothing was imported."
            ) from None
        found[fact.id] = fact
        progress(number, 2 * count)
    for part in ("memories", "conversations"):
        if document.get(part):
            haul.report(part, "no import brings these in; `grind restore` does, from a backup")
    return sorted(found.values(), key=merging.in_order)


def copy_in(turn: Turn, exported: list[Fact]) -> Tally:
    held, undone_here = merging.versions_since(turn.db, 0), merging.undone_batches(turn.db)
    undone_there = {fact.subject for fact in exported if fact.kind == facts.UNDONE}
    offset, tally = ledger.highest_counter(turn.db), Tally()
    copies: list[Fact] = []
    renamed: dict[str, str] = {}
    taken_back: set[str] = set()
    for fact in exported:
        id = fact.id
        if fact.batch in undone_there:
            if id in held and held[id][2] not in undone_here:
                taken_back.add(fact.batch)
            continue
        # An original that was undone here stays undone, so it comes back under another id.
        while id in held and held[id][0] and held[id][2] in undone_here:
            id = renamed[fact.id] = f"{id}+"
        if fact.kind == facts.UNDONE or (id in held and held[id][2] not in undone_here):
            tally.unchanged += fact.kind in _RECORDS
            continue
        start = renamed.get(fact.payload.get("occurrence", ""))  # of the timer that this stops
        copies.append(
            fact._replace(
                id=id,
                batch=turn.batch,
                counter=offset + fact.counter,
                actor=turn.actor,
                recorded_at=turn.now,
                payload=fact.payload | ({"occurrence": start} if start else {}),
            )
        )
    undoings = [f for f in exported if f.batch in taken_back or f.subject in taken_back]
    merging.merge(turn.db, copies + undoings, turn.today, turn.calendar.week_start)
    turn.recorded += len(copies)
    return _counted(turn, tally, copies, undoings)


def merge_in(turn: Turn, exported: list[Fact]) -> Tally:
    """Take the facts in their own batches, as a sync would. They replace any copies of them."""
    held = merging.versions(turn.db, (fact.id for fact in exported))
    taken = merging.merge(turn.db, exported, turn.today, turn.calendar.week_start)
    undone = merging.undone_batches(turn.db)
    new = [fact for fact in taken if fact.id not in held and fact.batch not in undone]
    known = sum(f.kind in _RECORDS and f.id in held and f.batch not in undone for f in exported)
    return _counted(turn, Tally(unchanged=known), new, taken)


def _counted(turn: Turn, tally: Tally, copies: list[Fact], others: list[Fact]) -> Tally:
    def subjects(kind: str) -> dict[str, None]:
        return dict.fromkeys(fact.subject for fact in copies if fact.kind == kind)

    created = subjects(facts.QUEST_CREATED)
    tally.quests = [quest for id in created if (quest := quests.get(turn.db, id))]
    tally.rewards = len(subjects(facts.REWARD_DEFINED))
    tally.activities = sum(fact.kind == facts.LOGGED for fact in copies)
    tally.completions = sum(fact.kind == facts.COMPLETED for fact in copies)
    touched = {fact.subject for fact in copies + others} - created.keys()
    tally.updated = {id for id in touched if quests.get(turn.db, id)}
    tally.unchanged = max(tally.unchanged - len(tally.updated), 0)
    return tally
