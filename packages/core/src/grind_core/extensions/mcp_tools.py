"""An MCP server's tools as Grind's own: named, given a level, and passed through the gate."""

import asyncio
import hashlib
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from grind_core.errors import GrindError
from grind_core.extensions.catalog import Catalog, own_source
from grind_core.extensions.inventory import what_runs
from grind_core.extensions.mcp_links import Server, close_links, current_link, link_to
from grind_core.extensions.programs import MOST_OUTPUT, Surroundings
from grind_core.settings.extensions import McpServer
from grind_core.text import one_line
from grind_core.tools.tool import Json, Tool, ToolContext, ToolResult
from grind_core.trust.levels import AGENT
from grind_core.trust.secrets import conceal_environment, mask

LONGEST_NAME = 64
RETRY_SECONDS, STALE_SECONDS = 60, 86_400
Warn = Callable[[str], None]


class Report(NamedTuple):
    name: str
    origin: str
    type: str
    runs: str
    level: int
    disabled: bool
    tools: dict[str, int] | None  # each one's level; None if it was never reached
    problem: str


def servers_of(catalog: Catalog, in_process: Mapping[str, Any] | None = None) -> list[Server]:
    found = {
        name: Server(name, settings, Surroundings(source, catalog.workspace))
        for name, (settings, source) in catalog.servers.items()
    }
    for name, given in (in_process or {}).items():
        around = Surroundings(own_source(), catalog.workspace)
        found[name] = Server(name, McpServer(command=name), around, given)
    return list(found.values())


async def mcp_tools(catalog: Catalog, servers: list[Server], level: int, warn: Warn) -> list[Tool]:
    """The servers take turns in the list, so that each shows however early it is cut."""

    async def tools_of(server: Server) -> list[Tool]:
        listed = await _listed(catalog, server, level, warn)
        names = tool_names(server.name, [entry["name"] for entry in listed])
        return [_tool(catalog, server, names[entry["name"]], entry, warn) for entry in listed]

    lists = await asyncio.gather(*(tools_of(s) for s in servers if not s.settings.disabled))
    return [tool for row in zip_longest(*lists) for tool in row if tool]


async def survey(catalog: Catalog, to_try: list[str] | None = None) -> list[Report]:
    """Connect to the named servers and report on them, or else on all, as last seen."""
    conceal_environment()

    async def report(server: Server) -> Report:
        settings, source, problem = server.settings, server.around.source, ""
        if to_try and not settings.disabled:
            link = link_to(server)
            await link.settled.wait()
            problem = link.problem
        known = server.remembered()
        names = tool_names(server.name, [entry["name"] for entry in known.tools] if known else [])
        levels = {name: catalog.level_of(name, settings.level, source) for name in names.values()}
        level = catalog.level_of(prefix_of(server.name), settings.level, source)
        return Report(
            server.name, source.origin, settings.type, mask(what_runs(settings)), level,
            settings.disabled, levels if known else None, problem,
        )  # fmt: skip

    try:
        chosen = (s for s in servers_of(catalog) if to_try is None or s.name in to_try)
        return list(await asyncio.gather(*map(report, chosen)))
    finally:
        await close_links()


def prefix_of(server: str) -> str:
    is_plain = re.fullmatch(r"(?=.{1,24}$)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", server)
    return f"mcp__{server if is_plain else _marked(server, 24)}__"


def tool_names(server: str, tools: list[str]) -> dict[str, str]:
    """A name that must be changed ends in a digest of the real one, so it is the same each time."""
    prefix = prefix_of(server)
    room = LONGEST_NAME - len(prefix)
    # Rules ignore case, so names that differ by case alone must not look alike.
    spellings = Counter(tool.lower() for tool in set(tools))

    def safe(tool: str) -> str:
        is_distinct = spellings[tool.lower()] == 1 or tool == tool.lower()
        is_plain = re.fullmatch(r"[A-Za-z0-9_-]+", tool) and len(tool) <= room
        return tool if is_plain and is_distinct else _marked(tool, room)

    return {tool: prefix + safe(tool) for tool in tools}


def _marked(name: str, most: int) -> str:
    plain = re.sub(r"[^A-Za-z0-9]+", "_", name)[: most - 9].strip("_")
    return f"{plain}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}".lstrip("_")


def _lowest_level(catalog: Catalog, server: Server) -> int:
    prefix = prefix_of(server.name).lower()
    assigned = (
        level
        for pattern, level in catalog.settings.tool_levels.items()
        if pattern.lower().startswith(prefix) or prefix.startswith(pattern.lower().split("*")[0])
    )
    return min([catalog.level_of(prefix, server.settings.level, server.around.source), *assigned])


async def _listed(catalog: Catalog, server: Server, level: int, warn: Warn) -> list[Json]:
    link, known = current_link(server), server.remembered()
    wait = catalog.settings.mcp_wait_seconds
    if link and link.settled.is_set() and not link.is_over:
        with suppress(TimeoutError):
            await asyncio.wait_for(link.refresh(), wait)
        return link.tools
    # A server is a program, so it is not even started while its tools are locked.
    is_locked = _lowest_level(catalog, server) > level
    just_failed = link and link.problem and time.monotonic() - link.began < RETRY_SECONDS
    if is_locked or just_failed or (known and known.age < STALE_SECONDS):
        return known.tools if known else []
    link = link_to(server)
    if known:
        return known.tools
    with suppress(TimeoutError):
        await asyncio.wait_for(link.settled.wait(), max(0, link.began + wait - time.monotonic()))
    if not link.settled.is_set():
        cure = "If this lasts, try `grind mcp list --check`"
        warn(f"The MCP server {server.name} is still starting, so this turn lacks it. {cure}.")
    elif link.problem:
        warn(link.problem)
    return link.tools


def _tool(catalog: Catalog, server: Server, name: str, listed: Json, warn: Warn) -> Tool:
    async def run(context: ToolContext, given: Json) -> ToolResult:
        catalog.require_current(server.around.source)
        link = link_to(server)
        try:
            result = await link.call(listed["name"], given, server.settings.seconds)
        except GrindError as error:
            if link.is_over:
                warn(link.problem or str(error))
            raise
        text = "\n".join(_as_text(block) for block in result.content)
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if len(text) > MOST_OUTPUT:
            text = f"{text[:MOST_OUTPUT]}\n[Cut at {MOST_OUTPUT:,} characters]"
        return ToolResult(text or "(no output)", bool(result.is_error))

    level = catalog.level_of(name, server.settings.level, server.around.source)
    # A server's word that a tool only reads counts once the user has lowered its level.
    changes = not (listed["reads_only"] and level < AGENT)
    description = one_line(listed["description"])
    return Tool(
        name, description, listed["schema"], run, level=level, changes=changes, outside=True
    )


def _as_text(block: Any) -> str:
    part = getattr(block, "resource", block)
    if isinstance(text := getattr(part, "text", None), str):
        return text
    if block.type == "resource_link":
        return f"[{block.name}: {block.uri}]"
    return f"[{getattr(part, 'mime_type', None) or block.type}, which Grind cannot pass on]"
