"""The receipts in a conversation, and whether each still stands."""

from collections.abc import Sequence
from functools import cache

from pydantic import TypeAdapter, ValidationError
from rich.style import Style
from textual.strip import Strip

from grind_core.actions.receipts import Receipt
from grind_core.agent.events import ToolReturned
from grind_core.display.lines import plain
from grind_core.display.receipts import receipt_lines
from grind_core.vault import Vault, batches
from grind_tui.widgets.transcript.blocks import Block
from grind_tui.widgets.transcript.pen import Pen, with_lead


@cache
def receipt_reader() -> TypeAdapter[Receipt]:
    return TypeAdapter(Receipt)


def receipt_in(result: ToolReturned) -> Receipt | None:
    if result.is_error or not isinstance(result.details, dict) or "batch" not in result.details:
        return None
    try:
        return receipt_reader().validate_python(result.details)
    except ValidationError:  # some other tool's details
        return None


class ReceiptCard(Block):
    """Drawn from what the action returned, whatever the model says about it."""

    is_brief = True
    is_undone = False
    is_next_undo = False

    def __init__(self, receipt: Receipt, *, stands_alone: bool = False) -> None:
        self.receipt, self.is_brief = receipt, not stands_alone
        self.text = plain(receipt_lines(receipt, brief=True))

    @property
    def can_undo(self) -> bool:
        return not self.is_undone and self.receipt.action != "undone"

    def set_state(self, is_undone: bool, is_next_undo: bool) -> None:
        if (is_undone, is_next_undo) != (self.is_undone, self.is_next_undo):
            self.is_undone, self.is_next_undo = is_undone, is_next_undo
            self.changed()

    def draw(self, pen: Pen) -> list[Strip]:
        first, *rest = receipt_lines(self.receipt, pen.width - 5)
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


def cards_in(blocks: Sequence[Block]) -> list[ReceiptCard]:
    """Newest first."""
    return [block for block in reversed(blocks) if isinstance(block, ReceiptCard)]


def mark_undone(db: Vault, blocks: Sequence[Block]) -> None:
    is_next = True
    for card in cards_in(blocks):
        found = batches.starting_with(db, card.receipt.batch)
        card.set_state(any(batch.undone for batch in found), is_next)
        is_next = is_next and not card.can_undo
