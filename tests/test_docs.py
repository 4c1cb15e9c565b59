"""The examples in the docs run: Python in every page, and the files and settings of extensions."""

# ruff: noqa: F811

import ast
import inspect
import json
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from grind_core.extensions.bundles import server_entries
from grind_core.extensions.catalog import load_catalog
from grind_core.settings import load_settings
from grind_core.testing import call
from tests.support.chat import MODELS, api, chat, wire  # noqa: F401
from tests.support.extensions import NOTES_SERVER, outputs, project, talk, write  # noqa: F401
from tests.support.mcp_servers import notes_server, over_http
from tests.support.pages import Pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXTENSIONS = ROOT / "docs/extensions.md"
pytestmark = pytest.mark.usefixtures("project")


def blocks(page, language):
    """Each fenced block's line, the rest of its opening line, and its text."""
    text = page.read_text()
    for found in re.finditer(
        rf"^```{language}\b ?(.*?)\n(.*?)^```", text, re.DOTALL | re.MULTILINE
    ):
        yield text.count("\n", 0, found.start()) + 1, found[1], found[2]


def each(language, pages):
    found = [(page, *block) for page in pages for block in blocks(page, language)]
    return [pytest.param(text, id=f"{page.name}:{line}") for page, line, _, text in found]


def example(language, holding):
    [text] = [text for _, _, text in blocks(EXTENSIONS, language) if holding in text]
    return text


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Put a stand-in for a program that an example names on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for secret in ("WIKI", "WEATHER", "AUDIT_TOKEN"):
        monkeypatch.setenv(secret, f"the-{secret}-secret")
    return lambda name, line: write(tmp_path / name, f"#!/bin/sh\n{line}\n").chmod(0o700)


@pytest.mark.parametrize("code", each("python", PAGES))
async def test_python(code, chat, monkeypatch):
    monkeypatch.setenv("GRIND_MODEL", MODELS["messages"])
    names = {"__name__": "__main__"}
    running = eval(compile(code, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.isawaitable(running):
        await running
    # A turn that fails raises nothing, but its last event says so.
    assert getattr(names.get("event"), "reason", "end") == "end"
    assert not chat.api.refusals


@pytest.mark.parametrize("text", each("toml", [EXTENSIONS, ROOT / "docs/settings.md"]))
def test_settings_load(text, configure, db, project):
    configure(text)
    settings = load_settings()
    assert settings.model_fields_set == tomllib.loads(text).keys()
    assert not load_catalog(db, settings, project).problems


async def test_the_clients_json_starts_grind(tmp_path, vault_file, home):
    entry = server_entries(write(tmp_path / "mcp.json", example("json", "mcpServers")))["grind"]
    environment = {"PATH": str(Path(sys.executable).parent), "GRIND_HOME": str(home)}
    async with Client(StdioServerParameters(**entry, env=environment)) as client:
        assert "Level 1" in (await client.call_tool("get_status")).content[0].text


async def test_the_servers(talk, configure, program):
    program("uvx", f"exec {sys.executable} {NOTES_SERVER}")
    talk.trust(2)
    talk.settings["mcp_wait_seconds"] = 60
    with over_http(notes_server(), "http") as (url, heard):
        configure(example("toml", "[mcp_servers.git]").replace("https://example.com/mcp", url))
        turn = await talk("Go", [call(f"mcp__{name}__add", a=1, b=2) for name in ("wiki", "git")])
    assert outputs(turn)[0] == "3" and "needs trust level 3" in outputs(turn)[1]
    assert heard == {"Bearer the-WIKI-secret"}


def test_the_command_lines(grind, program, project):
    program("uvx", "exit 1")
    write(
        Path.home() / ".cursor/mcp.json",
        {"mcpServers": {"off": {"command": "x", "disabled": True}}},
    )
    write(project / "writing-kit/commands/draft.md", "Draft it.")
    lines = "".join(text for _, _, text in blocks(EXTENSIONS, "console")).splitlines()
    with over_http(notes_server(), "http") as (url, _):
        for line in lines:
            words = shlex.split(line.replace("https://example.com/mcp", url), comments=True)[2:]
            ran = grind(*words, *["--yes"] * ("install" in words))
            assert ran.status == ("--check" in words), line  # the stand-in for git fails its check
    assert [server["name"] for server in grind("mcp", "list", "--json").json] == ["wiki", "off"]


async def test_the_markdown_files(talk, home, api):
    for _, path, text in blocks(EXTENSIONS, "markdown"):
        write(home / path, text.replace("ollama:qwen3", MODELS["completions"]))
    await talk("/standup platform dry")
    assert "for the platform team" in talk.sent() and "remember" not in talk.offered()
    steps = [call("agent_skill", name="packing"), call("task", agent="tester", prompt="Test")]
    skill, report = outputs(await talk("Go", steps))
    assert skill.startswith("Ask how many nights") and report == "OK."
    assert "Run the project's tests" in json.dumps(api.requests[-1].body)


async def test_the_hooks(talk, configure, program, project):
    program("notify-send", f'echo "$1" > {project}/notified')
    configure(example("toml", "[[hooks]]"))
    talk.trust(4)
    work = [call("log_activity", title=f"Work {n}", duration="2h") for n in range(8)]
    turn = await talk("Go", [call("bash", command="echo production"), *work])
    assert "Not on production" in outputs(turn)[0]
    assert (project / "notified").read_text() == "A new level\n"


async def test_the_declared_tools(talk, configure, program):
    program("espeak", 'echo "$@"')
    talk.trust(4)
    with Pages() as pages:
        pages.serve("/forecast/Lisbon", "Dry")
        configure(
            example("toml", "[tools.weather]").replace(
                "https://example.com", f"http://{pages.host}"
            )
        )
        turn = await talk("Go", [call("weather", city="Lisbon"), call("say", text="-5 degrees")])
    assert outputs(turn) == ["Dry", "-- -5 degrees"]
