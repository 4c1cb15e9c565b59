# ruff: noqa: F811
import json
import subprocess
import sys

import pytest

from grind_core.vault.trust import set_trust_level
from tests.support.chat import MODELS, api  # noqa: F401
from tests.support.extensions import project, write  # noqa: F401
from tests.support.gate import needs_sandbox
from tests.support.strict_api import Call, Reply

MODEL = ("--model", MODELS["messages"])


def test_a_command_runs_and_its_conversation_ends(grind, api, project, configure):
    configure(f'[[hooks]]\non = "conversation_end"\nrun = "echo ended >> {project}/log"')
    api.script.append(Reply("Read first."))
    assert grind("ask", "/plan-my-day two hours", *MODEL).out == "Read first.\n"
    assert "if anything: two hours" in str(api.requests[-1].body)
    assert (project / "log").read_text() == "ended\n"


def test_a_sub_agents_progress_is_shown(grind, api, project):
    task = Call("task", {"agent": "plan", "prompt": "Think", "context": "none"})
    api.script.extend([Reply(calls=[task]), Reply(calls=[Call("get_status")]), Reply("Thought.")])
    shown = grind("ask", "Go", *MODEL).err.splitlines()
    assert shown == ["  plan-1: Think", "  plan-1: get_status {}", "· task: Thought."]


@needs_sandbox
def test_output_that_was_streamed_is_not_repeated(grind, api, project, db, monkeypatch):
    set_trust_level(db, 4)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    api.script.append(Reply(calls=[Call("bash", {"command": "cat a.txt; exit 3"})]))
    shown = grind("ask", "Go", *MODEL).err
    assert shown.count("two") == 1 and "bash failed: [Exit status 3]" in shown


def test_offline_a_command_says_that_it_needs_a_model(grind, project):
    for typed in ("/plan-my-day two hours", "/debug"):
        assert grind("ask", typed).out.startswith(f"`{typed.split()[0]}` needs a model")


def test_the_doctor_checks_extensions(grind, home, project, configure):
    def found():
        checks = json.loads(grind("doctor", "--json").out)["checks"]
        return [(one["state"], one["detail"]) for one in checks if one["check"] == "extensions"]

    configure('[tools.today]\ndescription = ""\ncommand = ["date"]')
    assert [state for state, _ in found()] == ["ok"]
    wiki = {"url": "http://127.0.0.1/mcp", "headers": {"Key": "${secret:WIKI}"}}
    write(home / "mcp.json", {"mcpServers": {"git": {"command": "no-such-program"}, "wiki": wiki}})
    write(home / "extensions.toml", "[[hooks]")
    (state, broken), (_, absent), (_, unset) = found()
    assert state == "problem" and "extensions.toml" in broken
    assert "no-such-program" in absent and "grind secret set WIKI" in unset


@pytest.mark.parametrize(
    ("wire", "sdk", "unused"),
    [("messages", "anthropic", "Skill"), ("responses", "openai", "Image")],
)
def test_asking_leaves_the_sdks_typed_models_until_they_are_wanted(api, project, wire, sdk, unused):
    api.script.extend([Reply(status=500, headers={"Retry-After": "0"}), Reply("Hello.")])
    program = f"""
import contextlib, sys, grind_cli
sys.argv[1:] = ["ask", "hi", "--model", "{MODELS[wire]}"]
with contextlib.suppress(SystemExit):
    grind_cli.main()
assert "{sdk}.types.{unused.lower()}" not in sys.modules
from {sdk}.types import {unused}  # as a plugin might
from {sdk} import *
Client(api_key="none").models
"""
    ran = subprocess.run([sys.executable, "-c", program], input="", capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "Hello.\n"), ran.stderr


def test_a_misspelt_provider_sends_nothing_past_its_proxy(grind, api, configure):
    assert "Did you mean anthropic?" in grind("config", "set", "base_urls.antropic", api.url).err
    configure(f'[base_urls]\nAnthropic = "{api.url}"')
    assert "Did you mean anthropic?" in grind("ask", "Hi", *MODEL).err and not api.requests


def test_a_misspelt_tool_in_a_list_or_a_hook_is_pointed_out(grind, project, configure):
    lists = 'denied_tools = ["abandon_qest", "Bash", "mcp", "mcp__git__*", "someone_elses"]'
    configure(f'{lists}\n[[hooks]]\non = "before_tool"\ntools = ["bahs"]\nrun = "exit 2"')
    assert grind("ask", "status").err.splitlines()[1:] == [
        "denied_tools names abandon_qest, which is no tool. Did you mean abandon_quest?",
        "A hook names bahs, which is no tool. Did you mean bash?",
    ]


def test_a_server_that_fails_its_first_try_is_said_to_be_saved(grind, project):
    assert "grind mcp remove x" in grind("mcp", "add", "x", "--", "no-such-program").err
