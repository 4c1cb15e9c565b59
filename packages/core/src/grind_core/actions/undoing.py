"""Taking a batch back."""

from collections.abc import Iterable

from grind_core.actions.history import SHORT_ID, Change, change_of
from grind_core.actions.receipts import Receipt, receipt
from grind_core.actions.turn import Look, Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import day_name
from grind_core.game.facts import Fact
from grind_core.text import counted, shorten
from grind_core.vault import batches, ledger, quests
from grind_core.vault.batches import Batch
from grind_core.vault.file_changes import file_changes

AT_THE_KEYBOARD = ("user", "companion", "import")
_TIMER_KINDS = (facts.TIMER_STARTED, facts.TIME_SPENT)


def undo(turn: Turn, named: str | None = None, *, conversation: str | None = None) -> Receipt:
    """Void the newest standing batch, or a named one. A `conversation` limits it to its own."""
    batch = _chosen(turn, named, conversation)
    change = change_of(turn, batch)
    if batch.is_undo:
        raise GrindError(f"{change.id} is itself an undo. Make the change again instead.")
    if batch.undone:
        raise GrindError(f"{change.id} ({change.summary}) is already undone.")
    rests_on = _Footing(turn, ledger.of_batch(turn.db, batch.id))
    for later in batches.later_than(turn.db, batch):
        if any(map(rests_on.bears, ledger.of_batch(turn.db, later.id))):
            other = change_of(turn, later)
            raise GrindError(
                f"Cannot undo {change.id} ({change.summary}), because a later change builds on "
                f"it: {other.summary}. First run `grind undo {other.id}`."
            )
    turn.record(facts.UNDONE, batch.id, {})
    quest = quests.get(turn.db, next(ledger.of_batch(turn.db, batch.id)).subject)
    day = turn.calendar.day_of(change.at)
    notes = [f"That change was made on {day_name(day, turn.today)}."] * (day != turn.today)
    return receipt(turn, "undone", f"Undid: {change.summary}", quest, notes=notes)


def undo_latest(turn: Turn) -> Receipt:
    """The player's bare undo: the newest change to the game or, by the companion, to a file."""
    batch = batches.newest_standing(turn.db, AT_THE_KEYBOARD)
    for change in file_changes(turn.db, 1):
        if not batch or change.at > next(ledger.of_batch(turn.db, batch.id)).recorded_at:
            try:
                return undo_edit(turn, change.id)
            except GrindError as refusal:
                cure = f"`grind trust changes --keep {change.id}` lets undo pass over it."
                raise GrindError(f"{refusal} {cure}") from None
    return undo(turn)


def undo_edit(turn: Turn, id: int) -> Receipt:
    """Take back one of the companion's changes to a file."""
    from grind_core.actions.file_undo import undo_file_change

    change = undo_file_change(turn.db, id)
    summary = f"{'Removed' if change.created else 'Restored'} {change.path}"
    left = sum(other.path == change.path for other in file_changes(turn.db))
    notes = [f"It keeps {counted(left, 'earlier change')}. Undo again for more."] * bool(left)
    return receipt(turn, "undone", summary, notes=notes)


def next_to_undo(seen: Look) -> tuple[str, Change] | None:
    """The batch that a bare `undo` would void, and what it did."""
    batch = batches.newest_standing(seen.db, AT_THE_KEYBOARD)
    return batch and (batch.id, change_of(seen, batch))


def _chosen(turn: Turn, named: str | None, conversation: str | None) -> Batch:
    prefix = (named or "").strip().lower()
    if conversation:
        own = (b for b in batches.made_in(turn.db, conversation) if b.id.startswith(prefix))
        if batch := next((b for b in own if not b.undone and not b.is_undo), None):
            return batch
        raise GrindError(
            "Nothing of mine in this conversation to undo. `grind undo` reaches the rest."
        )
    if not prefix:
        if batch := batches.newest_standing(turn.db, AT_THE_KEYBOARD):
            return batch
        raise GrindError("Nothing to undo.")
    found = batches.starting_with(turn.db, prefix) if len(prefix) >= 4 else []
    if not found:
        raise GrindError(
            f'No change has the id "{shorten(prefix, 30)}". `grind history` lists them.'
        )
    if len(found) > 1:
        ids = ", ".join(batch.id[: 2 * SHORT_ID] for batch in found)
        raise GrindError(f'"{prefix}" could be any of {ids}. Give one in full.')
    return found[0]


class _Footing:
    """What a batch put in place, which later facts may stand on."""

    def __init__(self, seen: Look, own: Iterable[Fact]) -> None:
        self.made: set[str] = set()  # quests and rewards that would no longer exist
        self.reshaped: set[str] = set()  # quests that would go back to another shape
        self.goals: set[str] = set()  # goals that would have an open step again
        self.amounts: set[tuple[str, object]] = set()
        self.has_timer = False
        for fact in own:
            payload = fact.payload
            if fact.kind == facts.QUEST_CREATED:
                self.made.add(fact.subject)
            elif fact.kind == facts.QUEST_REOPENED or payload.keys() & {"eras", "type", "parent"}:
                self.reshaped.add(fact.subject)
            self.has_timer |= _moves_the_timer(fact)
            if fact.kind in (facts.PROGRESSED, facts.TIME_SPENT):
                self.amounts.add((fact.subject, fact.day))
            closes = fact.kind in (facts.QUEST_ABANDONED, facts.QUEST_DELETED)
            if closes or payload.get("occurrence") == facts.ONCE or "parent" in payload:
                step = quests.get(seen.db, fact.subject)
                self.goals.update([step.parent] if step and step.parent else [])

    def bears(self, fact: Fact) -> bool:
        payload, completes = fact.payload, fact.kind == facts.COMPLETED
        named = {fact.subject, payload.get("parent"), *payload.get("after", ())}
        reshapes = completes or bool(payload.keys() & {"eras", "type", "parent"})
        return (
            bool(named & self.made)
            or (reshapes and bool(named & self.reshaped))
            or (completes and fact.subject in self.goals)
            or (completes and (fact.subject, fact.day) in self.amounts)
            or (self.has_timer and _moves_the_timer(fact))
        )


def _moves_the_timer(fact: Fact) -> bool:
    return fact.kind in _TIMER_KINDS and not fact.payload.get("imported")
