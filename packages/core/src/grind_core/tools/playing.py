"""How a tool reaches the game: as its actor, once for each call, with a bounded answer."""

from contextlib import AbstractContextManager

from grind_core.actions.receipts import Receipt
from grind_core.actions.turn import Look, Turn, begin, calendar_of, look
from grind_core.display.lines import Line, fitted, plain
from grind_core.display.receipts import receipt_lines
from grind_core.tools.tool import ToolContext, ToolResult

WIDEST_LINE = 240
MOST_LINES = 80


def acting(context: ToolContext) -> AbstractContextManager[Turn]:
    return begin(
        context.db,
        calendar_of(context.settings),
        actor=context.actor,
        key=context.call_key,
        conversation=context.conversation,
    )


def looking(context: ToolContext) -> AbstractContextManager[Look]:
    return look(context.db, calendar_of(context.settings))


def receipted(receipt: Receipt) -> ToolResult:
    return told(receipt_lines(receipt, brief=True), receipt)


def told(lines: list[Line], details: object = None) -> ToolResult:
    text = plain(fitted(line, WIDEST_LINE) for line in lines[:MOST_LINES])
    more = f"\n… and {len(lines) - MOST_LINES:,} more lines" if lines[MOST_LINES:] else ""
    return ToolResult(text + more, details=details)
