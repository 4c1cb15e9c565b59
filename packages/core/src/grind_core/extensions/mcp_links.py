"""Connections to MCP servers. Each lives in a task of its own, and lasts across turns."""

import asyncio
import hashlib
import json
import logging
import os
import shlex
import shutil
import tempfile
import time
from contextlib import AsyncExitStack, nullcontext, suppress
from contextvars import Context
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from grind_core.errors import GrindError
from grind_core.extensions.programs import Surroundings
from grind_core.home import data_dir, private_dir
from grind_core.settings.extensions import McpServer
from grind_core.text import one_line, shorten
from grind_core.tools.tool import Json
from grind_core.trust.secrets import mask, mask_within

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult

CLOSING_SECONDS = 10
MOST_TOOLS, MOST_PAGES = 2000, 200
_links: dict[tuple[asyncio.AbstractEventLoop, str], "Link"] = {}


class Listing(NamedTuple):
    tools: list[Json]
    age: float  # seconds


class Server(NamedTuple):
    name: str
    settings: McpServer
    around: Surroundings
    in_process: Any = None

    @property
    def key(self) -> str:
        """The same wherever the same server would be reached. No secret's value is in it."""
        if self.in_process is not None:
            return f"{self.name}-{id(self.in_process)}"
        written = self.settings.model_dump_json(exclude={"level", "seconds"})
        is_local = "${workspace" in written or "." in (*self.settings.args, self.settings.cwd)
        places = (self.around.source.start, self.around.workspace if is_local else "")
        return hashlib.sha256(f"{self.name!a}{written!a}{places!a}".encode()).hexdigest()[:24]

    def remembered(self) -> Listing | None:
        """Its tools when last seen, so that no turn starts a server that it does not use."""
        try:
            age = time.time() - self._file().stat().st_mtime
            return Listing(json.loads(self._file().read_bytes()), age)
        except (OSError, ValueError):
            return None

    def remember(self, tools: list[Json]) -> None:
        if self.in_process is None:
            draft = private_dir(self._file().parent) / f".{os.urandom(8).hex()}"
            draft.write_text(json.dumps(tools))
            draft.replace(self._file())

    def _file(self) -> Path:
        return data_dir() / "mcp-tools" / f"{self.key}.json"


class Link:
    def __init__(self, server: Server) -> None:
        self.server, self.tools, self.problem = server, list[Json](), ""
        self.settled = asyncio.Event()  # it is connected, or it failed
        self.began = time.monotonic()
        self._client: Client | None = None
        self._closing, self._stale = asyncio.Event(), False
        self._task = asyncio.create_task(self._hold(), context=Context())

    @property
    def is_over(self) -> bool:
        return bool(self.problem) or self._closing.is_set() or self._task.done()

    async def call(self, tool: str, arguments: Json, seconds: float) -> "CallToolResult":
        await self.settled.wait()
        name = self.server.name
        if not self._client:
            raise GrindError(self.problem or f"The MCP server {name} was stopped.")
        from mcp import ConnectionClosedError, MCPError, SessionNotFoundError

        try:
            async with asyncio.timeout(seconds):
                return await self._client.call_tool(tool, arguments)
        except TimeoutError:
            problem = f"gave no answer in {seconds:g} s, so the outcome is unknown"
        except (ConnectionClosedError, SessionNotFoundError):
            self._closing.set()
            problem = "went away, so the outcome is unknown. The next call connects again"
        except MCPError as error:
            problem = f"refused: {error}"
        raise GrindError(f"The MCP server {name} {problem}.")

    async def close(self) -> None:
        self._closing.set()
        if not self.settled.is_set():
            self._task.cancel()
        await asyncio.wait([self._task], timeout=CLOSING_SECONDS)

    async def _hold(self) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                # The SDK takes most of a second to import, which a screen must not wait for.
                await asyncio.to_thread(import_module, "mcp")
                await self._serve(log)
            except Exception as error:
                why = _explain(error, log, self.server.settings.seconds)
                self.problem = mask(f"The MCP server {self.server.name} is not available: {why}")
            finally:
                self._client = None
                self.settled.set()

    async def _serve(self, log: IO[str]) -> None:
        from mcp import Client
        from mcp.types import Implementation

        logging.getLogger("mcp").addHandler(_QUIET)
        async with asyncio.timeout(None) as limit, AsyncExitStack() as stack:
            # asyncio can hang if it is cancelled while it starts a process, so that comes first.
            transport = await _transport(self.server, stack, log)
            limit.reschedule(asyncio.get_running_loop().time() + self.server.settings.seconds)
            client = Client(
                transport,
                client_info=Implementation(name="grind", version="1"),
                message_handler=self._hear,
                validate_tool_results=False,
            )
            self._client = await stack.enter_async_context(client)
            await self._list(client)
            limit.reschedule(None)
            self.settled.set()
            await self._closing.wait()

    async def _hear(self, message: object) -> None:
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            self._stale = True

    async def refresh(self) -> None:
        """List the tools again if the server said that they changed."""
        if self._stale and self._client:
            self._stale = False
            with suppress(Exception):  # the old list stands, and a call will name the trouble
                await self._list(self._client)

    async def _list(self, client: "Client") -> None:
        tools, cursor = list[Json](), None
        for _ in range(MOST_PAGES if client.server_capabilities.tools else 0):
            page = await client.list_tools(cursor=cursor, cache_mode="refresh")
            tools += [
                {
                    "name": tool.name,
                    "description": tool.description or tool.title or "",
                    "schema": tool.input_schema,
                    "reads_only": bool(tool.annotations and tool.annotations.read_only_hint),
                }
                for tool in page.tools
            ]
            if len(tools) > MOST_TOOLS:
                raise GrindError(f"it lists more than {MOST_TOOLS:,} tools")
            if not (cursor := page.next_cursor):
                break
        self.tools = mask_within(tools)
        self.server.remember(self.tools)


# Without a handler, the SDK's tracebacks would be printed over the screen.
_QUIET = logging.NullHandler()


def current_link(server: Server) -> Link | None:
    return _links.get((asyncio.get_running_loop(), server.key))


def link_to(server: Server) -> Link:
    """The open connection, or else a new one."""
    link = current_link(server)
    if not link or link.is_over:
        for key in [key for key in list(_links) if key[0].is_closed()]:
            _links.pop(key, None)
        link = _links[asyncio.get_running_loop(), server.key] = Link(server)
    return link


async def close_links() -> None:
    own = [key for key in list(_links) if key[0] is asyncio.get_running_loop()]
    await asyncio.gather(*(_links.pop(key).close() for key in own))


async def _transport(server: Server, stack: AsyncExitStack, log: Any) -> Any:
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    settings, around = server.settings, server.around
    if server.in_process is not None:
        return server.in_process
    if settings.type == "stdio":
        # Some clients take the whole command line as `command`.
        is_line = not settings.args and not shutil.which(around.word(settings.command))
        written = shlex.split(settings.command) if is_line else [settings.command, *settings.args]
        program, *args = map(around.word, written)
        env, cwd = around.environment(settings.env), around.folder(settings.cwd)
        process = StdioServerParameters(command=program, args=args, env=env, cwd=cwd)
        return nullcontext(await stack.enter_async_context(stdio_client(process, log)))
    url, headers = around.fill(settings.url), around.fill_values(settings.headers)
    if settings.type == "sse":
        return sse_client(url, headers, timeout=30, sse_read_timeout=86_400)
    http = httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(30, read=None))
    return streamable_http_client(url, http_client=await stack.enter_async_context(http))


def _explain(error: BaseException, log: IO[str], seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    why = f"no answer in {seconds:g} s" if isinstance(error, TimeoutError) else str(error)
    if isinstance(error, OSError) and error.filename:
        why = f"{error.filename}: {error.strerror}"
    size = os.fstat(log.fileno()).st_size
    last = mask(os.pread(log.fileno(), 8000, max(0, size - 8000)).decode(errors="replace"))
    said = f" It said: {one_line(last)[-300:]}" if last.strip() else ""
    return f"{shorten(one_line(mask(why)) or type(error).__name__, 300).rstrip('.')}.{said}"
