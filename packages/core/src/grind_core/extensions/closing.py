"""What a front end calls when the user leaves. It imports nothing that was not in use."""

import asyncio
import sys
from collections.abc import Awaitable, Callable

# Each conversation that this process has spoken in: on which loop, and what to do when it is left.
endings: dict[str, tuple[asyncio.AbstractEventLoop, Callable[[], Awaitable[object]]]] = {}


async def end_conversation(id: str | None) -> None:
    if id and (ending := endings.pop(id, None)):
        await ending[1]()


async def close_extensions() -> None:
    """End this event loop's conversations and servers. Another thread's loop keeps its own."""
    here = asyncio.get_running_loop()
    own = [id for id, (loop, _) in list(endings.items()) if loop is here or loop.is_closed()]
    await asyncio.gather(*map(end_conversation, own))
    if links := sys.modules.get("grind_core.extensions.mcp_links"):
        await links.close_links()
