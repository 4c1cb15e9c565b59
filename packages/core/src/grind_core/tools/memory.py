"""The companion's memory tools."""

from typing import Annotated

from grind_core.actions import memory
from grind_core.tools.tool import Preview, ToolContext, ToolResult, tool
from grind_core.vault import conversations, memories
from grind_core.vault.memories import Kind, Memory

MOST_MEMORIES, MOST_PASSAGES = 8, 5


@tool(level=1)
async def remember(
    context: ToolContext,
    text: str,
    kind: Kind = "fact",
    pin: Annotated[bool, "always in view"] = False,
    expires: str | None = None,
    hours: Annotated[str | None, "22:00-06:00"] = None,
    this_workspace: bool = False,
) -> ToolResult:
    """Save something lasting about the user."""
    db, seen, budget = context.db, context.look(), context.settings.pinned_tokens
    outside = bool(context.conversation) and conversations.find(db, context.conversation).outside
    wanted = memory.draft(
        seen,
        text,
        kind,
        pinned=pin,
        expires=expires,
        workspace=context.workspace if this_workspace else None,
        hours=hours,
        saved_by=context.actor,
        conversation=context.conversation or None,
        outside=outside,
    )
    # A page could otherwise plant an order that every later conversation would read.
    may_pin = await _ask_to_pin(context, wanted) if wanted.pinned and outside else True
    allowed = wanted._replace(pinned=wanted.pinned and bool(may_pin))
    why = "The user said no." if may_pin is False else ""
    try:
        saved = memory.remember(seen, allowed, budget)
    except memory.NoRoomToPin as error:
        saved, why = memory.remember(seen, allowed._replace(pinned=False), budget), str(error)
    output = f"Remembered{' and pinned' * saved.pinned} as memory {saved.id}"
    output += f", until {saved.expires:%a %Y-%m-%d}." if saved.expires else "."
    if wanted.pinned and not saved.pinned:
        approval = f"so pinning needs the user's approval: `grind memory pin {saved.id}`."
        output += f" Not pinned. {why or f'This conversation holds outside content, {approval}'}"
    return ToolResult(output, details={"memory": saved.id, "pinned": saved.pinned})


@tool(level=1, changes=False)
def recall(context: ToolContext, query: str) -> ToolResult:
    """Search memories and past chats by keyword."""
    seen = context.look()
    db, calendar = seen.db, seen.calendar
    found = memories.search(db, query, seen.today, MOST_MEMORIES)
    passages = conversations.best_passages(db, query, MOST_PASSAGES, context.conversation)
    lines = [
        f"- {m.text} ({m.kind} {m.id}, {calendar.day_of(m.saved)}"
        f"{', may come from a file or page' * m.outside})"
        for m in found
    ]
    # The id on each line is how deleting a conversation finds what was quoted from it.
    lines += [
        f"- {hit.kind.capitalize()}, {calendar.day_of(hit.at)}, conversation "
        f"{hit.conversation.id}: {hit.excerpt}"
        for hit in passages
    ]
    outside = any(m.outside for m in found) or any(
        hit.conversation.outside and hit.kind != "user" for hit in passages
    )
    return ToolResult("\n".join(lines) or "Nothing matches. Try other words.", outside=outside)


async def _ask_to_pin(context: ToolContext, wanted: Memory) -> bool | None:
    if context.actor != "companion":  # unattended work should not stop to wait for this
        return None
    notes = ("Yes pins it: each later conversation will read it.", "No saves it unpinned.")
    why = "this conversation holds outside content, which may have suggested it"
    return await context.confirm(why, Preview("text", wanted.text, notes))


MEMORY_TOOLS = (remember, recall)
