"""The game as an MCP server: the companion's own quest tools, behind the same gate."""

import logging
import os
import re
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from grind_core.exchange.daily import back_up_if_due
from grind_core.extensions.catalog import load_catalog
from grind_core.extensions.game_hooks import watch_game
from grind_core.extensions.hooks import Hooks, configured_hooks
from grind_core.extensions.tool_hooks import gate_hooks
from grind_core.extensions.tool_lists import narrow
from grind_core.settings import Settings
from grind_core.tools.executor import Gate
from grind_core.tools.quests import QUEST_TOOLS
from grind_core.tools.tool import Call
from grind_core.trust.levels import ADVISOR
from grind_core.trust.workspace import workspace_at
from grind_core.vault import Vault

INSTRUCTIONS = """\
Grind keeps the user's real tasks and habits as quests that earn XP. When the user did something, \
complete the matching quest, or else log it. Name a quest by its id or by words from its title, \
and pass dates as the user's own phrases."""


def game_server(db: Vault, settings: Settings) -> Server[Any]:
    watch_game()
    workspace, session = workspace_at(), f"mcp-{os.urandom(6).hex()}"
    catalog = load_catalog(db, settings, workspace)
    catalog.require_guards()
    hooks = Hooks(
        configured_hooks(catalog),
        {"conversation": session, "workspace": workspace},
        logging.getLogger("grind.hooks").warning,
    )
    tools = narrow(QUEST_TOOLS, settings.allowed_tools, settings.denied_tools)
    # The session stands in for a conversation, so that `undo` reaches its own changes only.
    gate = Gate(db, settings, tools, conversation=session, workspace=workspace, ceiling=ADVISOR)

    async def list_tools(context: ServerRequestContext[Any], _: Any) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(
                    read_only_hint=not tool.changes, open_world_hint=False
                ),
            )
            for tool in gate.offered()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        back_up_if_due(db)  # an editor may keep this process for weeks
        own = gate.narrowed(tools, actor=_actor(context))
        own.hooks = gate_hooks(hooks.speaking_of(actor=own.actor))
        key = os.urandom(10).hex()
        result = await own.run(Call(key, asked.name, asked.arguments or {}, key))
        content: list[Any] = [types.TextContent(text=result.output)]
        return types.CallToolResult(content=content, is_error=result.is_error)

    return Server(
        "grind",
        version=version("grind-os"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve(db: Vault, settings: Settings) -> None:
    """Until the client closes stdin."""
    server = game_server(db, settings)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _actor(context: ServerRequestContext[Any]) -> str:
    """The client names itself, so the prefix keeps it from passing for the user."""
    client = context.session.client_params
    name = re.sub(r"[^a-z0-9]+", "-", client.client_info.name.lower())[:30] if client else ""
    return f"mcp:{name.strip('-') or 'client'}"
