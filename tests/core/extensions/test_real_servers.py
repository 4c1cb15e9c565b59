"""Servers that others wrote. Opt in by naming them:

GRIND_TEST_MCP_EVERYTHING  the mcp-server-everything program, from npm
GRIND_TEST_MCP_GIT         the mcp-server-git program
"""

import os
import subprocess
from contextlib import contextmanager

import pytest

from grind_core.extensions.closing import close_extensions
from grind_core.testing import call
from tests.support.extensions import notices, outputs, write
from tests.support.gate import User, git

EVERYTHING = os.environ.get("GRIND_TEST_MCP_EVERYTHING")
GIT = os.environ.get("GRIND_TEST_MCP_GIT")
# The server has no setting for its address, and would otherwise listen on every interface.
LOOPBACK_ONLY = """
const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(`port ${this.address().port}`));
};
"""


@contextmanager
def everything(transport, folder):
    if transport == "stdio":
        yield {"command": EVERYTHING}
        return
    words = [
        "node",
        "--require",
        write(folder / "loopback.cjs", LOOPBACK_ONLY),
        EVERYTHING,
        transport,
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(line.split()[1] for line in server.stdout if line.startswith("port "))
            yield {"url": f"http://127.0.0.1:{port}/{'sse' if transport == 'sse' else 'mcp'}"}
        finally:
            server.kill()


@pytest.mark.skipif(not EVERYTHING, reason="set GRIND_TEST_MCP_EVERYTHING")
@pytest.mark.parametrize("transport", ["stdio", "streamableHttp", "sse"])
async def test_everything(talk, transport, tmp_path):
    talk.trust(3)
    with everything(transport, tmp_path) as server:
        talk.settings = {"mcp_servers": {"all": server}, "mcp_wait_seconds": 60}
        turn = await talk(
            "Go",
            call("find_tools", query="sum"),
            call("use_tool", name="mcp__all__get-sum", input={"a": 2, "b": 3}),
            call("mcp__all__echo", message="héllo"),
            call("mcp__all__get-tiny-image"),
            call("mcp__all__get-resource-links", count=1),
            approve=User(True),
        )
        await close_extensions()
    found, total, echo, image, link = outputs(turn)
    assert not notices(turn) and found.startswith("mcp__all__get-sum")
    assert "is 5" in total and "héllo" in echo and "image/png" in image and "://" in link


@pytest.mark.skipif(not GIT, reason="set GRIND_TEST_MCP_GIT")
async def test_git(talk, project):
    git(project, "init", "-q")
    talk.trust(4)
    server = {"command": GIT, "args": ["--repository", "."]}
    talk.settings = {"mcp_servers": {"git": server}, "mcp_wait_seconds": 60}
    turn = await talk("Go", call("mcp__git__git_status", repo_path=str(project)))
    assert "a.txt" in outputs(turn)[0]
