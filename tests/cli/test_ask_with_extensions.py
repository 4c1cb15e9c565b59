# ruff: noqa: F811
import sys

from grind_core.vault.trust import set_trust_level
from tests.support.chat import MODELS, api  # noqa: F401
from tests.support.extensions import project  # noqa: F401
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
