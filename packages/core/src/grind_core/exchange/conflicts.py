"""Edits that two devices made to one field, each without having seen the other's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.game.quests import Quest, read_quest
from grind_core.game.schedules import describe
from grind_core.vault import Vault, ledger, quests

EDITS = tuple(kind for kind in facts.QUEST_KINDS if kind != facts.QUEST_CREATED)
_NAMES = {"eras": "schedule", "due_at": "due", "after": "waits"}


class Conflict(NamedTuple):
    quest: str  # its short id
    title: str
    field: str
    kept: str
    lost: str
    lost_here: bool  # whether it was this device's edit that lost


def conflicts_with(
    db: Vault, received: dict[str, str], device: str, unsent: str, *values: object
) -> list[Conflict]:
    """`received` has the quest of each edit just merged in. `unsent` is SQL for what no file has.

    The other device cannot have seen an edit that was still unsent, or that comes after its own.
    """
    found = []
    for id in dict.fromkeys(received.values()):
        edits = ledger.standing(db, id, EDITS)
        ours = [fact for fact in edits if fact.device == device and fact.id not in received]
        theirs = [fact for fact in edits if fact.id in received]
        if not ours or not (quest := quests.get(db, id)):
            continue
        still_here = {f.id for f in ledger.select(db, f"subject = ? AND {unsent}", (id, *values))}
        here, there = _last_of_each_field(ours), _last_of_each_field(theirs)
        for field in sorted(here.keys() & there.keys()):
            lost, kept = sorted((here[field], there[field]), key=edits.index)
            is_unseen = kept is here[field] or here[field].id in still_here
            now, was = (_shown(db, quest, field, fact.payload) for fact in (kept, lost))
            if is_unseen and now != was:
                lost_here = lost is here[field]
                found.append(Conflict(quest.short, quest.title, field, now, was, lost_here))
    return found


def _last_of_each_field(edits: Sequence[Fact]) -> dict[str, Fact]:
    """The type follows from the schedule or the steps, so it is no edit of its own."""
    return {_NAMES.get(name, name): f for f in edits for name in f.payload if name != "type"}


def _shown(db: Vault, quest: Quest, field: str, payload: dict[str, Any]) -> str:
    edited = read_quest(quest.id, {"short": "", "title": "", "made": None} | payload)
    value: object
    if field == "schedule":
        value = edited.schedule and describe(edited.schedule)
    elif field == "due":
        value = f"{edited.due_at:%Y-%m-%d %H:%M}" if edited.due_at else edited.due
    elif field == "target":
        value = edited.target and edited.target.shown()
    elif field in ("parent", "waits"):
        ids = edited.after if field == "waits" else [edited.parent or ""]
        value = ", ".join(other.title for id in ids if (other := quests.get(db, id)))
    else:
        value = ", ".join(edited.skills) if field == "skills" else getattr(edited, field)
    return str(value or "none")
