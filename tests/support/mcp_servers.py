"""A small MCP server on the official SDK. Run as a script, it serves over stdio."""

import asyncio
import os
import socket
import sys
import threading
from contextlib import contextmanager

import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.types import ToolAnnotations


def notes_server(extra_tools=0):
    server = MCPServer("notes", log_level="CRITICAL")
    server.notes = []

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool(name="notes.save")
    def save(text: str) -> str:
        """Keep a note."""
        server.notes.append(text)
        return "Saved."

    @server.tool()
    def about(variable: str) -> str:
        return f"{os.getpid()} {os.getcwd()} {os.environ.get(variable)}"

    @server.tool()
    def picture() -> Image:
        return Image(data=b"\x89PNG", format="png")

    @server.tool()
    async def stall() -> str:
        await asyncio.Event().wait()

    @server.tool()
    def die() -> str:
        os._exit(3)

    for number in range(extra_tools):

        def look_up(query: str, limit: int = 10, cursor: str = "") -> str:
            return f"Found {query}."

        description = f"Search the records of department {number}. " + "Results are paged. " * 15
        server.add_tool(look_up, f"search_department_{number}_records", description=description)
    return server


@contextmanager
def over_http(server, transport):
    """Yields its URL, on loopback, and the Authorization headers that it is sent."""
    app, heard = server.sse_app() if transport == "sse" else server.streamable_http_app(), set()

    async def listening(scope, receive, send):
        if scope["type"] == "http":
            heard.add(dict(scope["headers"]).get(b"authorization", b"").decode())
        await app(scope, receive, send)

    config = uvicorn.Config(listening, log_level="critical", timeout_graceful_shutdown=1)
    web = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
        thread.start()
        path = "sse" if transport == "sse" else "mcp"
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/{path}", heard
        web.should_exit = True
        thread.join()


if __name__ == "__main__":
    notes_server(int(sys.argv[1]) if sys.argv[1:] else 0).run()
