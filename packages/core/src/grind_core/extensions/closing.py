"""What a front end calls when the user leaves. It imports nothing that was not in use."""

import asyncio
import sys
from collections.abc import Awaitable, Callable

# Each conversation that this process has spoken in, and what to do when it is left.
endings: dict[str, Callable[[], Awaitable[object]]] = {}


async def end_conversation(id: str | None) -> None:
    if id and (end := endings.pop(id, None)):
        await end()


async def close_extensions() -> None:
    """End each conversation, and stop the MCP servers that this event loop started."""
    await asyncio.gather(*map(end_conversation, list(endings)))
    if links := sys.modules.get("grind_core.extensions.mcp_links"):
        await links.close_links()
