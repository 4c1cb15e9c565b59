"""Tools that are kept out of requests until the model looks for them.

Their names ride on a message, their schemas come back as a result, and `use_tool` calls them.
So the tool list, and with it the epoch, stays the same however many come and go.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json

from grind_core.agent.history import Audience
from grind_core.errors import GrindError
from grind_core.models.messages import Message, ToolMessage, UserMessage, load_message
from grind_core.text import shorten
from grind_core.tools.tool import Tool, ToolContext, ToolResult, tool
from grind_core.vault import conversations

MOST_FOUND = 5
LONGEST_INDEX = 1500  # characters


def index(tools: Sequence[Tool]) -> str:
    """Their names, as many as fit."""
    names = ", ".join(tool.name for tool in tools if tool.name != "read_more")
    if len(names) <= LONGEST_INDEX:
        return names
    shown = names[:LONGEST_INDEX].rpartition(", ")[0]
    return f"{shown} and {names.count(', ') - shown.count(', ')} more"


def finder(available: Callable[[], Sequence[Tool]]) -> Tool:
    made = _finder(available)
    made.schema = _finders_schema()  # each turn makes one, and a schema takes a millisecond
    return made


@cache
def _finders_schema() -> dict[str, Any]:
    return _finder(list).schema


def _finder(available: Callable[[], Sequence[Tool]]) -> Tool:
    @tool(level=1, changes=False)
    def find_tools(query: str) -> ToolResult:
        """Get the schemas of <more_tools>."""
        words = set(re.findall(r"[^\W_]+", query.lower()))

        def score(tool: Tool) -> int:
            name, description = tool.name.lower(), tool.description.lower()
            named = name in re.findall(r"[\w-]+", query.lower())
            return 100 * named + sum(3 * (word in name) + (word in description) for word in words)

        found = sorted(filter(score, available()), key=score, reverse=True)[:MOST_FOUND]
        lines = [
            f"{t.name}: {shorten(t.description, 4000)}\n{to_json(t.schema).decode()}" for t in found
        ]
        none = "" if found else f"No tool matches. There are: {index(available()) or 'none'}."
        # A server writes its own descriptions, as it does its results.
        return ToolResult("\n\n".join(lines) + none, outside=any(t.outside for t in found))

    return find_tools


@tool(level=1, changes=False)
def use_tool(name: str, input: dict[str, Any] | None = None) -> str:
    """Call a tool from find_tools."""
    raise GrindError("Give the name of another tool, and its arguments as the object `input`.")


@tool(level=1, changes=False)
def read_more(context: ToolContext, id: int, offset: int = 0) -> str:
    """Read on in a result or message that was cut."""
    entry = conversations.entry(context.db, context.conversation, id) if 0 < id < 1 << 62 else None
    is_message = entry and entry.kind in ("user", "tool")
    message = load_message(entry.kind, entry.body, id) if entry and is_message else None
    window = conversations.find(context.db, context.conversation).context_window
    return rest_of(message, offset, window)


def rest_of(message: Message | None, offset: int, window: int | None) -> str:
    if not isinstance(message, UserMessage | ToolMessage):
        raise GrindError("Nothing in this conversation was cut with that id.")
    text = message.output if isinstance(message, ToolMessage) else message.prompt
    if not 0 <= offset < len(text):
        raise GrindError(f"The offset must be from 0 to {len(text) - 1}.")
    end = offset + Audience("", window or 8000).longest_result - 100
    ending = f"[Next offset: {end} of {len(text)}]" if end < len(text) else "[End]"
    return f"{text[offset:end]}\n{ending}"
