"""Importing Grind's own export.

Its standing facts are copied into one batch, so that one undo takes them back. They keep their
ids, so a second import adds nothing, and a sync with their source swaps them for the originals.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.exchange.checking import checked_row
from grind_core.exchange.files import VERSION
from grind_core.exchange.haul import Haul, Progress, Tally
from grind_core.exchange.namesakes import hand_made, two_of_a_name
from grind_core.exchange.sources import Source
from grind_core.game import facts
from grind_core.vault import Vault, incoming, merging, quests

_RECORDS = (facts.QUEST_CREATED, facts.LOGGED, facts.REWARD_DEFINED)


class _Export(msgspec.Struct):
    """A `Raw` is a place in the file, which is parsed when its turn comes."""

    version: Any = None
    facts: list[msgspec.Raw] | None = None
    memories: list[msgspec.Raw] | None = None
    conversations: list[msgspec.Raw] | None = None


def read_export(db: Vault, source: Source, haul: Haul, progress: Progress) -> None:
    """Check each fact into `incoming`. A bad one refuses the file, since others may build on it."""
    try:
        export = msgspec.json.decode(source.utf8, type=_Export)
    except msgspec.ValidationError:
        export = _Export()
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise GrindError(f"{source.name} is not valid JSON: {error}. Export it again.") from None
    if export.facts is None:
        raise GrindError("This is no export of Grind's: it has no list of facts.")
    if export.version != VERSION:
        raise GrindError(
            f"This Grind reads exports of version {VERSION}, and this one says "
            f"{export.version!r:.20}. If a newer Grind wrote it, upgrade this one."
        )
    incoming.add(db, _checked(export.facts, progress))
    for part in ("memories", "conversations"):
        if getattr(export, part):
            haul.report(part, "no import brings these in; `grind restore` does, from a backup")


def sift(db: Vault, keep_history: bool) -> Tally:
    """Count what is already here. Of a plain import, leave only what is to be copied."""
    with incoming.aside(db):
        held = incoming.held_kinds(db)
        if not keep_history:
            incoming.keep_what_to_copy(db)
    return Tally(unchanged=sum(held[kind] for kind in _RECORDS))


def take_in(turn: Turn, haul: Haul, tally: Tally, keep_history: bool) -> None:
    """With `keep_history` the facts stay in their own batches, and replace any copies of them."""
    db, own = turn.db, hand_made(turn.db)
    new = incoming.new_kinds(db)
    created = dict.fromkeys(incoming.unknown(db, [facts.QUEST_CREATED]).values())
    tally.rewards = len(set(incoming.unknown(db, [facts.REWARD_DEFINED]).values()))
    tally.activities, tally.completions = new[facts.LOGGED], new[facts.COMPLETED]
    if not keep_history:
        turn.recorded += incoming.make_copies(db, turn.batch, turn.actor, turn.now)
    row = merging.merge(db, turn.today, turn.calendar.week_start)
    for quest in filter(None, (quests.get(db, id) for id in created)):
        tally.count(quest)
        namesakes = own.get(quest.title.casefold(), ()) if quest.status == "open" else ()
        if namesake := next((one for one in namesakes if one.id != quest.id), None):
            haul.report(f"quest {quest.short}", f'"{quest.title}": {two_of_a_name(namesake)}')
    tally.updated = merging.quests_after(db, row) - created.keys()
    tally.unchanged = max(tally.unchanged - len(tally.updated), 0)


def _checked(given: list[msgspec.Raw], progress: Progress) -> Iterator[incoming.Row]:
    for number, fact in enumerate(given, 1):
        try:
            yield checked_row(fact)
        except GrindError as error:
            raise GrindError(
                f"Fact {number:,} is not valid: {error}. Nothing was imported."
            ) from None
        progress("Checking", number, len(given))
