"""The examples in the docs run: Python and command lines in every page, settings and files."""

# ruff: noqa: F811

import ast
import inspect
import io
import json
import re
import shlex
import sys
import tomllib
import zipfile
from functools import cache
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from grind_cli.app import root_command
from grind_core.extensions.bundles import server_entries
from grind_core.extensions.catalog import load_catalog
from grind_core.forge.jobs import Crew
from grind_core.settings import load_settings
from grind_core.testing import call
from grind_core.vault.trust import set_trust_level
from tests.support.chat import MODELS, api, chat, wire  # noqa: F401
from tests.support.extensions import NOTES_SERVER, outputs, project, talk, write  # noqa: F401
from tests.support.gate import git, needs_sandbox
from tests.support.mcp_servers import notes_server, over_http
from tests.support.pages import Pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXTENSIONS = ROOT / "docs/extensions.md"
# They need a terminal, a provider or a process of their own, or else have a test further down.
NOT_RUN = r"chat|setup|config edit|daemon (start|install)|mcp|extensions"
# What a page's reader is taken to have done before.
GIVEN = {
    "forge.md": [
        *("add Write code daily", "add Journal daily", "add Fix the parser"),
        *("add Move the blog to the new theme", "remind Tea --at 1h", "remind Bins --at now"),
    ],
}
TASK_EXPORT = (
    '[{"uuid": "1", "description": "A", "status": "pending", "entry": "20270101T090000Z"}]'
)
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


def grind_words(line):
    """What follows `grind` in a line of shell, up to a pipe or the like."""
    found = re.search(r"(?:^|[|&(*] ?|\./run |=\S+ )grind(?: +(.*)|$)", line.removeprefix("$ "))
    if not found:
        return None
    quoted_or_plain = r"""(?:"[^"]*"|'[^']*'|(?! [|&<>#])[^"')])*"""
    return shlex.split(re.match(quoted_or_plain, f" {found[1] or ''}")[0])


def shell_lines(page):
    """Each `grind` line of a page's shell examples, with the output that is shown under it."""
    for _, _, text in blocks(page, "(?:sh|bash|console)"):
        for step in re.split(r"\n(?=\$ )" if text.startswith("$ ") else r"\n", text):
            line, _, shown = step.partition("\n")
            if (words := grind_words(line)) is not None:
                yield words, shown.strip()


@cache
def command_at(*names):
    return command_at(*names[:-1]).commands.get(names[-1]) if names else root_command()


def unknown_in(words):
    """The first that is no command or no option of it. Prose has `a|b` and `[--optional]`."""
    names, words = [], [word.strip("[]") for word in words]
    for word in words[: words.index("--")] if "--" in words else words:
        command = command_at(*names)
        for choice in word.replace("\\", "").split("|"):
            if re.match(r"--?[a-z]", choice):
                taken = [
                    name for one in command.params for name in (*one.opts, *one.secondary_opts)
                ]
                if choice.partition("=")[0] not in (*taken, "--help", "-h"):
                    return choice
            elif hasattr(command, "commands") and re.fullmatch(r"[a-z-]+", choice):
                if not command_at(*names, choice):
                    return choice
                if choice == word:
                    names.append(choice)
    return None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_that_a_page_names_exists(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    spans = (" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose))
    lines = [*filter(None, map(grind_words, spans)), *(words for words, _ in shell_lines(page))]
    assert [(unknown_in(words), words) for words in lines if unknown_in(words)] == []


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("grind forge ad", "ad"),
        ("$ x | grind done read --quickly", "--quickly"),
        ("grind config get|sit", "sit"),
        ("grind remind 'a # b' --at 1h --cancl 1 # --no", "--cancl"),
    ],
)
def test_a_wrong_command_would_be_noticed(line, unknown):
    assert unknown_in(grind_words(line)) == unknown


@pytest.fixture
def belongings(project, program, monkeypatch):
    """The files that the examples name."""
    program("pytest", "true")
    git(project, "init", "-q")
    write(Path.home() / "notes/monday.md", "")
    calendar = "BEGIN:VCALENDAR\nEND:VCALENDAR\n"
    write(Path.home() / "work.ics", calendar), write(project / "home.ics", calendar)
    (Path.home() / "Sync/grind").mkdir(parents=True)
    (project / "shot.png").write_bytes((ROOT / "docs/images/today.png").read_bytes())
    with zipfile.ZipFile(project / "Loop Habits CSV.zip", "w") as loop:
        columns = "Position,Name,Type,Question,Description,FrequencyNumerator,FrequencyDenominator"
        loop.writestr("Habits.csv", f"{columns}\n001,Floss,YES_NO,,,1,1\n")
        loop.writestr("Checkmarks.csv", "Date,Floss,\n2027-01-03,2,\n")
    monkeypatch.setattr(Crew, "start", lambda *_: None)


@needs_sandbox
@pytest.mark.parametrize("page", [p for p in PAGES if any(shell_lines(p))], ids=lambda p: p.name)
def test_a_pages_command_lines_run_in_order(
    page, grind, db, clock, api, belongings, configure, monkeypatch
):
    configure(f'desktop_notifications = false\nmodel = "{MODELS["messages"]}"')
    set_trust_level(db, 3)
    for line in GIVEN.get(page.name, []):
        assert grind(*line.split()).status == 0, line
    clock.advance(minutes=1), grind("forge", "tick")
    for words, shown in shell_lines(page):
        if not re.match(NOT_RUN, " ".join(words)):
            piped = "home.ics" if "calendar" in words else TASK_EXPORT
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
            ran = grind(*(re.sub("^~", str(Path.home()), word) for word in words))
            assert ran.status == 0, (words, ran.err)
            assert shown.split() in ([], ran.out.split()), words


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
