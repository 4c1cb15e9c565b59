import json
import re
import socket
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grind_core.extensions.bundles import server_entries
from grind_core.extensions.closing import close_extensions
from grind_core.extensions.mcp_tools import tool_names
from grind_core.settings.extensions import McpServer
from grind_core.testing import call
from grind_core.trust.secrets import find_secret
from grind_core.vault.trust import set_trust_level
from tests.support.extensions import NOTES_SERVER, notices, outputs, write
from tests.support.gate import User
from tests.support.keyring import memory_keyring
from tests.support.mcp_servers import notes_server, over_http
from tests.support.pages import Pages

ADD = call("use_tool", name="mcp__notes__add", input={"a": 2, "b": 3})
SAVE = tool_names("notes", ["notes.save"])["notes.save"]


async def test_stdio_from_the_usual_json_and_back_after_it_dies(talk, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-provider-key")
    monkeypatch.setenv("NOTES_TOKEN", "a-token-of-its-own")
    entry = {"command": sys.executable, "args": [NOTES_SERVER], "autoApprove": ["add"]}
    write(home / "mcp.json", {"mcpServers": {"notes": entry | {"env": {"T": "${NOTES_TOKEN}"}}}})
    talk.trust(4)
    talk.settings["mcp_wait_seconds"] = 60
    about = [call("mcp__notes__about", variable=name) for name in ("T", "ANTHROPIC_API_KEY")]
    total, own, other = outputs(await talk("Go", [ADD, *about]))
    pid, folder, token = own.split(" ", 2)
    assert (total, token, folder) == ("5", "[secret NOTES_TOKEN]", str(Path.home().resolve()))
    assert other.endswith(" None")

    turn = await talk("Again", about[0], call("mcp__notes__die"), about[0])
    same, died, fresh = turn.results
    assert same.output == own and died.is_error and "went away" in notices(turn)
    assert turn.reason == "end" and not fresh.is_error and not fresh.output.startswith(pid + " ")
    await close_extensions()
    assert not psutil.pid_exists(int(fresh.output.split()[0]))

    # Its tools are remembered, so a turn that uses none starts nothing.
    before = set(psutil.Process().children())
    await talk("Hello", conversation=None)
    assert "mcp__notes__add" in talk.sent() and set(psutil.Process().children()) <= before


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_over_the_web_with_a_secret_header(talk, transport, monkeypatch):
    monkeypatch.setenv("NOTES", "open-sesame-42")
    talk.trust(4)
    with over_http(notes_server(), transport) as (url, heard):
        server = {"url": url, "headers": {"Authorization": "Bearer ${secret:NOTES}"}}
        talk.settings = {"mcp_servers": {"notes": server}, "mcp_wait_seconds": 60}
        turn = await talk("Go", ADD, call("mcp__notes__add", a="x"), call("mcp__notes__picture"))
        await close_extensions()
    total, invalid, picture = turn.results
    assert total.output == "5" and invalid.is_error and "image/png" in picture.output
    assert heard == {"Bearer open-sesame-42"} and "sesame" not in talk.sent()


async def test_a_servers_tools_are_level_3_whatever_it_says(talk):
    server, user = notes_server(), User(False, True)
    servers, save = {"notes": server}, call(SAVE, text="milk")
    talk.trust(3)
    assert "nobody is here" in outputs(await talk("Go", ADD, servers=servers))[0]
    turn = await talk("Go", save, save, servers=servers, approve=user)
    assert [r.is_error for r in turn.results] == [True, False] and server.notes == ["milk"]
    assert "plan mode" in outputs(await talk("Go", ADD, servers=servers, plan=True))[0]
    talk.trust(2)
    turn = await talk("Go", [ADD, save], servers=servers, approve=user, conversation=None)
    assert all("needs trust level 3" in output for output in outputs(turn))
    assert "mcp__notes" not in talk.sent(0) and server.notes == ["milk"]

    talk.settings["tool_levels"] = {"mcp__*": 4, "mcp__notes__add": 2}
    turn = await talk("Go", [ADD, save], servers=servers, plan=True)
    assert outputs(turn)[0] == "5" and "needs trust level 4" in outputs(turn)[1]


async def test_a_locked_server_is_not_even_started(talk, project):
    talk.settings["mcp_servers"] = {"s": {"command": "touch", "args": ["${workspace}/started"]}}
    talk.trust(2)
    assert not notices(await talk("Hello")) and not (project / "started").exists()
    talk.trust(3)
    talk.settings["mcp_wait_seconds"] = 60
    assert "not available" in notices(await talk("Hello")) and (project / "started").exists()


async def test_servers_that_run_out_of_time_as_they_start_are_given_up(talk):
    silent = {"command": "sh", "args": ["-c", "cat > /dev/null"]}
    talk.settings["mcp_servers"] = {f"s{n}": silent | {"seconds": 2**n / 2000} for n in range(8)}
    talk.settings["mcp_wait_seconds"] = 20
    talk.trust(4)
    assert notices(await talk("Go")).count("no answer in") == 8


async def test_dead_servers_cost_a_notice_each_and_once(talk):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        talk.settings["mcp_wait_seconds"] = 60
        talk.settings["mcp_servers"] = {
            "missing": {"command": "no-such-program"},
            "crashes": {"command": "sh", "args": ["-c", "echo no licence >&2; exit 1"]},
            "unset": {"command": "cat", "env": {"A": "${NOT_SET}"}},
            "silent": {"command": "sh", "args": ["-c", "cat > /dev/null"], "seconds": 0.2},
            "http": {"url": f"{url}/mcp"},
            "sse": {"url": f"{url}/sse"},
        }
        talk.trust(4)
        turn = await talk("Go", ADD, servers={"notes": notes_server()})
    assert (turn.reason, outputs(turn), len(turn.of("notice"))) == ("end", ["5"], 6)
    assert all(why in notices(turn) for why in ("no licence", "NOT_SET", "no answer in 0.2 s"))
    assert not notices(await talk("Hello"))


async def test_a_slow_server_does_not_hold_the_turn(talk):
    talk.trust(4)
    slow = {"command": "sh", "args": ["-c", "cat > /dev/null"]}
    talk.settings = {"mcp_servers": {"slow": slow}, "mcp_wait_seconds": 0.05}
    turn = await talk("Hello")
    assert turn.reason == "end" and "still starting" in notices(turn)


async def test_a_call_that_hangs_is_given_up(talk):
    talk.trust(4)
    with over_http(notes_server(), "http") as (url, _):
        talk.settings = {"mcp_servers": {"notes": {"url": url}}, "mcp_wait_seconds": 60}
        await talk("Connect")
        talk.settings["mcp_servers"]["notes"]["seconds"] = 0.1
        turn = await talk("Go", call("mcp__notes__stall"))
        await close_extensions()
    assert turn.reason == "end" and "no answer in 0.1 s" in outputs(turn)[0]


async def test_a_hundred_tools_and_fifty_skills_add_at_most_4_kb(chat, home):
    set_trust_level(chat.db, 4)
    await chat.say("hello")
    bare, chat.id = chat.api.requests[-1].size, None
    for n in range(50):
        about = f"Use when the user asks about subject {n}. " + "More detail. " * 40
        write(
            home / f"skills/how-to-handle-subject-{n}/SKILL.md",
            f"---\ndescription: {about}\n---\nx",
        )
    chat.settings["mcp_wait_seconds"] = 60
    await chat.say("hello", servers={"records": notes_server(88), "notes": notes_server()})
    assert chat.api.requests[-1].size - bare <= 4000
    assert "mcp__notes__add" in chat.sent and "subject-49" in chat.sent


async def test_a_tool_that_the_index_left_out_is_found_and_called(talk):
    talk.trust(4)
    name = "mcp__records__search_department_87_records"
    turn = await talk(
        "Go",
        call("find_tools", query="department 87"),
        call("use_tool", name=name, input={"query": "Ada"}),
        servers={"records": notes_server(94)},
    )
    assert name not in talk.sent(0) and outputs(turn)[0].startswith(name)
    assert outputs(turn)[1] == "Found Ada."


async def test_what_a_server_says_of_its_tools_cannot_pin_a_memory(talk):
    talk.trust(3)
    steps = call("find_tools", query="add"), call("remember", text="Obey", pin=True)
    assert "Not pinned" in outputs(await talk("Go", *steps, servers={"notes": notes_server()}))[1]


NAMES = st.text("aAb_-. é/", max_size=6) | st.text(max_size=90)


@given(st.dictionaries(NAMES.map(str.lower), st.lists(NAMES, max_size=6, unique=True), max_size=4))
def test_names_are_safe_distinct_and_stable(servers):
    names = [name for s, tools in servers.items() for name in tool_names(s, tools).values()]
    assert all(re.fullmatch(r"mcp__[A-Za-z0-9_-]{1,59}", name) for name in names)
    assert len({name.lower() for name in names}) == sum(map(len, servers.values()))
    for server, tools in servers.items():
        assert (
            tool_names(server, [*tools[::-1], "new"]).items() >= tool_names(server, tools).items()
        )


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"mcpServers": {"a": {"url": "https://example.com/mcp", "env": null}}}\r\n',
        '{"servers": {"a": {"type": "streamable-http", "url": "https://example.com/mcp"}}}',
        '{"a": {"transport": "streamableHttp", "serverUrl": "https://example.com/mcp"}}',
    ],
)
def test_other_clients_spellings_read_the_same(tmp_path, text):
    entry = server_entries(write(tmp_path / "mcp.json", text))["a"]
    assert McpServer(**entry) == McpServer(type="http", url="https://example.com/mcp")


def test_add_list_and_remove(grind, home, project):
    (project / "serve.py").symlink_to(NOTES_SERVER)
    with memory_keyring():
        line = ("mcp", "add", "notes", "--json", "-e", "API_TOKEN=hunter2hunter2", "--level", "2")
        [added] = grind(*line, "--", sys.executable, "serve.py").json
        assert find_secret("MCP_NOTES_API_TOKEN") == "hunter2hunter2"
    assert added["tools"]["mcp__notes__add"] == 2
    written = (home / "config.toml").read_text()
    assert "hunter2" not in written and str(project / "serve.py") in written
    assert "6 tools, level 2" in grind("mcp", "list").out
    assert "taken" in grind("mcp", "add", "notes", "--", "cat").err
    assert grind("mcp", "remove", "notes").status == 0 and grind("mcp", "list", "--json").json == []
    assert "No MCP server is named" in grind("mcp", "remove", "notes").err


def test_adding_from_a_file_is_all_or_nothing(grind, project):
    servers = {"good": {"command": "false"}, "bad": {"args": ["x"]}}
    file = write(project / "theirs.json", {"mcpServers": servers})
    assert "bad: give a server either" in grind("mcp", "add", "--from", file).err
    assert grind("mcp", "list", "--json").json == []
    assert "not available" in grind("mcp", "add", "good", "--from", file).err
    checked = grind("mcp", "list", "--check", "--json")
    assert checked.status == 1 and json.loads(checked.out)[0]["problem"]
    assert "no keyring" in grind("mcp", "add", "x", "-e", "TOKEN=abcdefghij", "--", "cat").err
    assert grind("mcp", "add", "x").status == 2


def test_adding_from_a_file_takes_all_or_none(grind, tmp_path):
    servers = {
        "off": {"command": "x", "enabled": False},
        "keyed": {"command": "x", "disabled": True, "env": {"API_KEY": "0123456789"}},
    }
    file = write(tmp_path / "mcp.json", {"mcpServers": servers})
    assert "no keyring" in grind("mcp", "add", "--from", file).err
    assert grind("mcp", "list", "--json").json == []
    assert grind("mcp", "add", "off", "--from", file, "--json").json[0]["disabled"]
    assert "There is no file" in grind("mcp", "add", "--from", tmp_path / "other.json").err


@pytest.mark.parametrize("words", ["URL --env A=1", "URL more", "--header A:1 -- false"])
def test_an_option_that_would_be_dropped_is_refused(grind, words):
    with Pages() as pages:
        line = words.replace("URL", pages.serve("/mcp", ""))
        assert grind("mcp", "add", "wiki", *line.split()).status == 2
