"""The companion's own list of steps for long work. It holds no quests and earns nothing."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from grind_core.agent.conversation import Conversation
from grind_core.models.messages import ToolMessage
from grind_core.text import one_line, shorten
from grind_core.tools.tool import ToolResult, tool
from grind_core.vault import checklists

_MARKS = {"todo": "[ ]", "doing": "[>]", "done": "[x]"}


class Item(BaseModel):
    model_config = ConfigDict(defer_build=True)

    text: str
    status: Literal["todo", "doing", "done"] = "todo"


@tool(level=1, changes=False)
def checklist(items: Annotated[list[Item], Field(max_length=50)]) -> ToolResult:
    """Track your own steps in long work (a todo list). Send the whole list each time."""
    listed = [{"text": shorten(one_line(i.text), 200), "status": i.status} for i in items]
    return ToolResult(_lines(listed) or "Cleared.", details={"kind": "checklist", "items": listed})


def out_of_view(conversation: Conversation) -> str:
    """An unfinished checklist that a compaction took from the model's sight."""
    results = (m for m in conversation.messages if isinstance(m, ToolMessage))
    if not conversation.summary or any(result.name == "checklist" for result in results):
        return ""
    items = checklists.latest(conversation.db, conversation.id)
    return _lines(items) if any(item["status"] != "done" for item in items) else ""


def _lines(items: list[dict[str, Any]]) -> str:
    return "\n".join(f"{_MARKS[item['status']]} {item['text']}" for item in items)
