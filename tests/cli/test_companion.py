"""`grind ask`, `setup`, `config`, `conversations`, `memory` and `usage`."""

import json
import os
import subprocess
import sys

import pytest

from grind_core.trust.secrets import find_secret
from grind_core.vault.trust import set_trust_level
from tests.support.chat import MODELS, api, chat, on_each_wire  # noqa: F401
from tests.support.keyring import memory_keyring
from tests.support.strict_api import Call, Reply

# ruff: noqa: F811
GRIND = [sys.executable, "-c", "import grind_cli; grind_cli.main()"]


@pytest.fixture
def stdin(monkeypatch, tmp_path):
    with open(tmp_path / "stdin", "w+") as file:

        def pipe(text):
            file.write(text)
            file.seek(0)
            monkeypatch.setattr(sys, "stdin", file)

        yield pipe


@on_each_wire
async def test_from_a_first_quest_to_mended_code_across_a_restart(chat, wire, tmp_path, grind):
    thoughts = ["They want a quest.", "Now they have done it.", "Time to say well done."]
    chat.api.script.extend(
        [
            Reply("", thoughts[0], [Call("create_quest", {"title": "Run 5k"})]),
            Reply("", thoughts[1], [Call("complete_quest", {"quest": "run"})]),
            Reply("Well done!", thoughts[2]),
        ]
    )
    ask = [*GRIND, "ask", "I ran 5k", "--model", MODELS[wire], "--thinking", "high", "--json"]
    out = subprocess.run(ask, input=b"", capture_output=True, check=True, cwd=tmp_path).stdout
    events = [json.loads(line) for line in out.splitlines()]
    assert "".join(e["text"] for e in events if e["type"] == "reasoning") == "".join(thoughts)
    assert grind("status", "--json").json["xp"] == 30

    chat.id = events[-1]["conversation"]
    await chat.goes_on()
    assert reasoning_sent(chat.body) == thoughts

    (tmp_path / "sums.py").write_text("def add(a, b):\n    return a - b\n")
    (tmp_path / "test_sums.py").write_text("from sums import add\nassert add(2, 2) == 4\n")
    set_trust_level(chat.db, 3)
    asked = []

    async def approve(request):
        asked.append(request.tool)
        return True

    test = Call("bash", {"command": f"{sys.executable} -B test_sums.py && echo passed-$((1+1))"})
    edit = Call("edit_file", {"path": "sums.py", "old_text": "a - b", "new_text": "a + b"})
    steps = [[test, Call("read_file", {"path": "sums.py"})], [edit, test]]
    turn = await chat.say(
        "Mend it", *[Reply("", "Look.", calls) for calls in steps], approve=approve
    )
    assert asked == ["bash", "edit_file", "bash"]
    assert "AssertionError" in turn.results[0].output and "passed-2" in turn.results[3].output
    assert reasoning_sent(chat.body) == ["Look.", "Look."]

    await chat.compact(Reply("They ran, and we mended sums.py."))
    await chat.goes_on()
    assert "we mended" in chat.sent and not chat.api.refusals


def reasoning_sent(body):
    if "input" in body:
        return [i["summary"][0]["text"] for i in body["input"] if i.get("encrypted_content")]
    said = [message for message in body["messages"] if message["role"] == "assistant"]
    if "system" in body:
        return [block["thinking"] for m in said for block in m["content"] if "signature" in block]
    return [message["reasoning_content"] for message in said if "reasoning_content" in message]


def test_ask_prints_the_reply_apart_from_what_happened(grind, api, stdin):
    api.script.extend([Reply(calls=[Call("create_quest", {"title": "Run"})]), Reply("A\x1b[2Jb")])
    stdin("the piped notes")
    ran = grind("ask", "add", "these")
    assert (ran.status, ran.out) == (0, "A\\x1b[2Jb\n") and "Added Run" in ran.err
    assert "the piped notes" in json.dumps(api.requests[0].body)
    grind("ask", "more", "--continue")
    assert "add these" in json.dumps(api.requests[-1].body)
    grind("ask", "afresh")
    assert "add these" not in json.dumps(api.requests[-1].body)


def test_ask_fails_plainly(grind, api):
    api.script.append(Reply(status=401))
    ran = grind("ask", "hi")
    assert (ran.status, ran.out) == (1, "") and "ANTHROPIC_API_KEY" in ran.err
    assert grind("ask").status == grind("ask", "hi", "--thinking", "lots").status == 2
    assert "provider:model" in grind("ask", "hi", "--model", "gpt").err
    assert "No such file" in grind("ask", "hi", "--attach", "missing.png").err


def test_ask_works_with_no_key(grind):
    ran = grind("ask", "add read daily")
    assert "Added read" in ran.out and "no model" in ran.err


def test_setup_checks_the_key_and_then_stores_it(grind, api, stdin, monkeypatch, home):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with memory_keyring():
        stdin("a-brand-new-key\n")
        api.script.append(Reply(status=401))
        assert "Nothing was saved" in grind("setup", "anthropic", "--key-stdin").err
        assert not find_secret("ANTHROPIC_API_KEY") and not (home / "config.toml").exists()
        sys.stdin.seek(0)
        chosen = grind("setup", "anthropic", "--key-stdin", "--json").json
        assert chosen == {"model": MODELS["messages"], "key": "keyring"}
        assert grind("ask", "hi").status == 0
    assert api.requests[-1].headers["authorization"] == "Bearer a-brand-new-key"
    assert "brand-new" not in (home / "config.toml").read_text()


def test_setup_without_a_keyring_says_which_variable_to_set(grind, api, stdin):
    stdin("a-brand-new-key\n")
    ran = grind("setup", "groq", "--base-url", f"{api.url}/v1", "--key-stdin")
    assert ran.status == 1 and "environment variable GROQ_API_KEY" in ran.err


def test_setup_finds_the_model_of_a_running_ollama(grind, api, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", api.url)
    api.pages["/v1/models"] = {"data": [{"id": "qwen3:8b"}]}
    assert grind("setup", "ollama", "--json").json["model"] == "ollama:qwen3:8b"
    assert grind("config", "get", "model").out == "ollama:qwen3:8b\n"
    assert "grind setup PROVIDER" in grind("setup").err
    assert grind("setup", "offline", "--json").json["model"] == "offline"


def test_config_set_keeps_comments_and_refuses_bad_values(grind, configure, home):
    configure('# mine\nmax_steps = 5  # few\n\n[base_urls]\nollama = "http://box:1"\n')
    typed = {
        "max_steps": "40",
        "day_start": "04:00",
        "companion_name": "007",
        "auto_compact": "false",
    }
    for key, value in typed.items():
        assert grind("config", "set", key, value).status == 0
    grind("config", "set", "fallbacks", '["openai"]')
    text = (home / "config.toml").read_text()
    assert text.startswith("# mine\nmax_steps = 40  # few\n")
    values = grind("config", "get", "--json").json
    assert [values[key] for key in typed] == [40, "04:00:00", "007", False]
    assert grind("config", "get", "base_urls.ollama").out == "http://box:1\n"
    for key, value in (
        ("max_steps", "-1"),
        ("timezone", "Mars/Olympus"),
        ("modle", "x"),
        ("model", "x"),
    ):
        assert grind("config", "set", key, value).status == 1
    assert (home / "config.toml").read_text() == text
    grind("config", "unset", "max_steps")
    assert grind("config", "get", "max_steps", "--json").json == 100


@pytest.mark.parametrize("broken", ['timezone = "Mars/Olympus"', "model = "])
def test_config_edit_works_on_a_broken_file(grind, configure, monkeypatch, broken):
    configure(broken)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "true")
    ran = grind("config", "edit")
    assert ran.status == 1 and "config.toml" in ran.err
    monkeypatch.setenv("EDITOR", "echo max_steps = 7 >")
    assert grind("config", "edit").status == 0
    assert grind("config", "get", "max_steps").out == "7\n"


def test_config_set_writes_through_a_link(grind, home, tmp_path):
    (tmp_path / "dotfile").write_text("\ufeffmax_steps = 1\r\n")
    (home / "config.toml").symlink_to(tmp_path / "dotfile")
    grind("config", "set", "retries", 1)
    assert (
        os.path.islink(home / "config.toml") and "retries = 1" in (tmp_path / "dotfile").read_text()
    )


def test_conversations_and_usage(grind, api, clock, tmp_path):
    assert "No model was asked" in grind("usage").out
    grind("ask", "About \x1b[31mswimming")
    clock.advance(days=1)
    grind("ask", "And more", "-c")
    grind("ask", "Other", "--model", "compatible:x")
    usage = grind("usage", "--json").json
    assert [(d["day"], d["requests"]) for d in usage["by_day"]] == [
        ("2027-01-04", 1),
        ("2027-01-05", 2),
    ]
    assert [row["requests"] for row in usage["by_model"] + usage["by_conversation"]] == [2, 1, 2, 1]
    assert usage["total"]["input_tokens"] == sum(request.usage.prompt for request in api.requests)
    assert grind("usage", "--days", 1, "--json").json["total"]["requests"] == 2
    assert "1 request of unknown price" in grind("usage").out

    (hit,) = grind("conversations", "search", "more", "--json").json
    assert "\\x1b[31m" in grind("conversations").out
    grind("conversations", "rename", hit["id"], "Pool", "plans")
    assert grind("conversations", "compact", hit["id"]).status == 0
    shown = grind("conversations", "show", hit["id"], "--json").json
    assert (shown["title"], shown["entries"][2]["text"]) == ("Pool plans", "And more")
    export = ("conversations", "export", hit["id"], "-o", tmp_path / "pool.md")
    assert (grind(*export).status, grind(*export).status) == (0, 1)
    assert (tmp_path / "pool.md").read_text().startswith("# Pool plans")
    assert (tmp_path / "pool.md").stat().st_mode & 0o077 == 0


def test_memory_commands(grind, clock):
    added = grind("memory", "add", "Sore", "knee", "--pin", "--expires", "tomorrow", "--json").json
    assert (added["pinned"], added["expires"], added["saved_by"]) == (True, "2027-01-05", "user")
    grind("memory", "add", "Sore knee")
    clock.advance(days=2)
    assert "expired" in grind("memory").out
    grind("memory", "edit", 1, "Sore ankle", "--expires", "never")
    grind("memory", "unpin", 1)
    (found,) = grind("memory", "list", "ankles", "--json").json
    assert (found["text"], found["expires"], found["pinned"]) == ("Sore ankle", None, False)
    for refused in (
        ("forget", 9),
        ("forget", 10**30),
        ("add", "x", "--hours", "late"),
        ("add", "x" * 1001),
    ):
        assert grind("memory", *refused).status == 1
    assert grind("memory", "forget", 1, "--json").json["forgotten"] == 1
    assert grind("memory", "--json").json == []
