"""The receipts in a conversation, and whether each still stands."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePath

from pydantic import TypeAdapter, ValidationError
from rich.style import Style
from textual.strip import Strip

from grind_core.actions import undoing
from grind_core.actions.receipts import Receipt
from grind_core.actions.turn import Turn
from grind_core.agent.events import ToolReturned
from grind_core.display.lines import plain
from grind_core.display.receipts import receipt_lines
from grind_core.vault import Vault, batches
from grind_core.vault.trust_record import undone_edits
from grind_tui.ink import Spans
from grind_tui.widgets.transcript.blocks import Block
from grind_tui.widgets.transcript.pen import Pen, with_lead


@cache
def receipt_reader() -> TypeAdapter[Receipt]:
    return TypeAdapter(Receipt)


class Card(Block):
    """A change that can be taken back, drawn from its result whatever the model says about it."""

    is_brief = True
    is_undone = False
    is_next_undo = False

    @property
    def can_undo(self) -> bool:
        return not self.is_undone

    def lines(self, width: int) -> Sequence[Spans]:
        raise NotImplementedError

    def undo(self, turn: Turn) -> Receipt:
        raise NotImplementedError

    def set_state(self, is_undone: bool, is_next_undo: bool) -> None:
        if (is_undone, is_next_undo) != (self.is_undone, self.is_next_undo):
            self.is_undone, self.is_next_undo = is_undone, is_next_undo
            self.changed()

    def draw(self, pen: Pen) -> list[Strip]:
        first, *rest = self.lines(pen.width - 5)
        if self.is_undone:
            struck = [(words, "struck") for words, _ in first]
            strips = [pen.line(struck, [("undone", "dim")], 5)]
        else:
            key = [("^z ", "key")] if self.is_next_undo else []
            hint = [*key, ("undo", "dim")] if self.can_undo else []
            top = pen.ink.line(first, pen.width - 5, hint)
            if hint:
                top.stylize(Style(meta={"undo": True}), -len("undo") - 3 * len(key))
            strips = [pen.strip(top), *(pen.line(line, indent=5) for line in rest)]
        edge = pen.mark("▎ ", "faint" if self.is_undone else "violet")
        card = [s.adjust_cell_length(pen.width - 2) for s in with_lead(strips, edge)]
        return with_lead((strip.apply_style(pen.ink["card"]) for strip in card), pen.mark("  "))


class ReceiptCard(Card):
    def __init__(self, receipt: Receipt, *, stands_alone: bool = False) -> None:
        self.receipt, self.is_brief = receipt, not stands_alone
        self.text = plain(receipt_lines(receipt, brief=True))

    @property
    def can_undo(self) -> bool:
        return super().can_undo and self.receipt.action != "undone"

    def lines(self, width: int) -> Sequence[Spans]:
        return receipt_lines(self.receipt, width)

    def undo(self, turn: Turn) -> Receipt:
        return undoing.undo(turn, self.receipt.batch)


class EditCard(Card):
    def __init__(self, change: int, path: str, created: bool) -> None:
        self.change = change
        self.text = f"{'Created' if created else 'Changed'} {PurePath(path).name}"

    def lines(self, width: int) -> Sequence[Spans]:
        return [[("✓ ", "good"), (self.text, "strong")]]

    def undo(self, turn: Turn) -> Receipt:
        return undoing.undo_edit(turn, self.change)


def card_for(result: ToolReturned) -> Card | None:
    match None if result.is_error else result.details:
        case {"change": int(change), "path": str(path), "created": bool(created)}:
            is_edit = result.name in ("write_file", "edit_file")
            return EditCard(change, path, created) if is_edit else None
        case {"batch": _}:
            with suppress(ValidationError):  # some other tool's details
                return ReceiptCard(receipt_reader().validate_python(result.details))
    return None


def cards_in(blocks: Sequence[Block]) -> list[Card]:
    """Newest first."""
    return [block for block in reversed(blocks) if isinstance(block, Card)]


def mark_undone(db: Vault, conversation: str, blocks: Sequence[Block]) -> None:
    is_next, edits = True, undone_edits(db, conversation)
    for card in cards_in(blocks):
        if isinstance(card, ReceiptCard):
            is_undone = any(one.undone for one in batches.starting_with(db, card.receipt.batch))
        else:
            is_undone = isinstance(card, EditCard) and card.change in edits
        card.set_state(is_undone, is_next)
        is_next = is_next and not card.can_undo
