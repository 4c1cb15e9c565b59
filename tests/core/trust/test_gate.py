import asyncio
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pytest

from grind_core.errors import GrindError
from grind_core.jsonable import jsonable
from grind_core.tools.approval import Answer
from grind_core.tools.builtin import COMPUTER_TOOLS
from grind_core.tools.executor import GateHooks
from grind_core.tools.shell import command_intent
from grind_core.tools.tool import Tool, ToolResult, tool
from grind_core.trust.secrets import set_secret
from grind_core.vault import trust
from tests.support.gate import Companion, User, call
from tests.support.keyring import memory_keyring


@tool(level=1, changes=False)
def greet(
    context,
    title: Annotated[str, "Whom"],
    mood: Annotated[Literal["warm", "cool"] | None, "How"] = None,
    times: int = 1,
):
    """Say
    hello."""
    if title == "nobody":
        raise GrindError("Name someone.")
    return f"{context.actor} greets {title} {mood} {1 // times}"


def test_a_schema_is_compact():
    assert greet.description == "Say hello."
    assert greet.schema == {
        "type": "object",
        "required": ["title"],
        "properties": {
            "title": {"type": "string", "description": "Whom"},
            "mood": {"type": "string", "enum": ["warm", "cool"], "description": "How"},
            "times": {"type": "integer", "default": 1},
        },
    }
    sent = [
        {"name": t.name, "description": t.description, "input_schema": t.schema}
        for t in COMPUTER_TOOLS
    ]
    assert len(json.dumps(sent, separators=(",", ":"))) < 3500


def test_a_tool_needs_a_level():
    with pytest.raises(TypeError):
        tool()
    with pytest.raises(ValueError, match="trust level"):
        Tool("x", "", {}, None, level=0)


def test_the_tools_import_nothing_heavy():
    heavy = "{'httpx2', 'ddgs', 'trafilatura', 'tree_sitter', 'keyring'}"
    code = (
        "import sys, grind_core.actions.file_undo\n"
        "assert not {'pydantic', 'asyncio'} & {*sys.modules}\n"
        "import grind_core.tools.builtin, grind_core.tools.executor\n"
        f"assert not {heavy} & {{*sys.modules}}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "given", "said", "is_error"),
    [
        ("greet", {"title": 5, "times": None}, "companion greets 5 None 1", False),
        ("greet", {"title": "nobody"}, "Name someone.", True),
        ("greet", {}, "title: Field required", True),
        ("greet", {"title": "x", "loud": 1}, "loud: no such argument (this tool takes title", True),
        ("greet", {"title": "x", "times": 0}, "ZeroDivisionError", True),
        ("wave", {}, "There is no tool wave. There are: greet.", True),
    ],
)
async def test_whatever_happens_is_a_result(db, project, name, given, said, is_error):
    result = await Companion(db, project, 1, tools=[greet]).gate.run(call(name, **given))
    assert said in result.output
    assert result.is_error == is_error


def test_only_unlocked_tools_are_offered(db, project):
    def offered(level, **options):
        return {each.name for each in Companion(db, project, level, **options).gate.offered()}

    reading = {"read_file", "glob", "grep", "fetch_url", "web_search"}
    assert offered(1) == set()
    assert offered(2) == offered(4, plan=True) == offered(4, ceiling=2) == reading
    assert offered(3) == offered(4) == reading | {"write_file", "edit_file", "bash"}
    assert offered(2, settings={"permissions": {"deny": ["web_*"]}}) == reading - {"web_search"}


async def test_plan_mode_and_sub_agents_cannot_change_things(db, project):
    planning = Companion(db, project, 4, plan=True)
    assert "plan mode" in (await planning.write_file(path="b", content="")).output
    child = planning.gate.narrowed(COMPUTER_TOOLS, actor="helper", plan=False)
    assert (await child.run(call("write_file", path="b", content=""))).is_error
    child = Companion(db, project, 2).gate.narrowed(COMPUTER_TOOLS, actor="helper", ceiling=4)
    trust.set_trust_level(db, 4)
    assert (
        "needs trust level 3" in (await child.run(call("write_file", path="b", content=""))).output
    )
    assert not (project / "b").exists()


async def test_harmless_calls_run_together_and_the_rest_in_order(db, project):
    both, seen = asyncio.Barrier(2), []

    @tool(level=1, changes=False)
    async def look(name: str):
        await asyncio.wait_for(both.wait(), 10)
        return name

    @tool(level=1)
    async def act(name: str):
        await asyncio.sleep(0)
        return name

    calls = [
        call(kind, name=name)
        for kind, name in zip(["act", "look", "look", "act"], "abcd", strict=True)
    ]
    results = await Companion(db, project, 1, tools=[look, act]).gate.run_step(
        calls,
        on_start=lambda call: seen.append(call.input["name"]),
        on_result=lambda call, result: seen.append(result.output.upper()),
    )
    assert [result.output for result in results] == list("abcd")
    assert "".join(seen) in ("aAbcBCdD", "aAbcCBdD")


async def test_questions_come_one_after_another_and_an_answer_may_cover_the_next(db, project):
    waiting, asked = [], []
    for name in "xy":
        (project.parent / name).write_text(name)

    async def user(request):
        waiting.append(request)
        await asyncio.sleep(0)
        asked.append((Path(request.subject).name, len(waiting)))
        waiting.pop()
        return Answer("conversation")

    calls = [call("read_file", path=f"../{name}") for name in "xyx"]
    results = await Companion(db, project, 2, user).gate.run_step(calls)
    assert [result.output for result in results] == ["1\tx", "1\ty", "1\tx"]
    assert asked == [("x", 1), ("y", 1)]


async def test_lowering_trust_holds_even_for_a_call_that_is_being_asked_about(db, project):
    async def user(request):
        trust.set_trust_level(db, 2)
        return True

    calls = [call("write_file", path=name, content="") for name in "xy"]
    results = await Companion(db, project, 3, user).gate.run_step(calls)
    assert all("needs trust level 3" in result.output for result in results)
    assert [path.name for path in project.iterdir()] == ["a.txt"]


@pytest.mark.parametrize("answer", [False, None, "yes", Answer("maybe"), Answer("no", "Not now")])
async def test_anything_but_a_yes_is_a_no(db, project, answer):
    result = await Companion(db, project, 3, User(answer)).write_file(path="b", content="")
    assert "the user said no" in result.output
    assert ("Not now" in result.output) == (answer == Answer("no", "Not now"))
    assert not (project / "b").exists()
    assert trust.trust_log(db, 1)[0].outcome == "denied"


@pytest.mark.parametrize(
    ("answer", "asked_again"),
    [
        (Answer("once"), {"same", "other file", "other talk", "other workspace", "outside"}),
        (Answer("conversation"), {"other file", "other talk", "other workspace", "outside"}),
        (Answer("always"), {"other file", "other workspace", "outside"}),
        (Answer("always", all_edits=True), {"other workspace", "outside"}),
    ],
)
async def test_a_standing_answer_covers_only_what_it_says(db, project, answer, asked_again):
    await Companion(db, project, 3, User(answer)).write_file(path="[b]*", content="1")
    tries = {
        "same": (project, "talk", "[b]*"),
        "other file": (project, "talk", "b2"),
        "other talk": (project, "new", "[b]*"),
        "other workspace": (project / "sub", "talk", "../[b]*"),
        "outside": (project, "talk", "../b"),
    }
    for name, (workspace, talk, path) in tries.items():
        user = User(True)
        companion = Companion(db, workspace, 3, user, conversation=talk)
        assert not (await companion.write_file(path=path, content="1")).is_error
        assert bool(user.asked) == (name in asked_again), name


async def test_input_changed_by_a_hook_is_decided_again(db, project):
    async def before(call):
        return call.input | {"path": "../outside"}

    companion = Companion(db, project, 4, hooks=GateHooks(before=before))
    assert "outside the workspace" in (await companion.write_file(path="b", content="")).output


async def test_a_hook_can_approve_but_not_what_only_the_user_may(db, project):
    async def yes(request):
        return Answer("always")

    async def after(call, result):
        return ToolResult(result.output.upper())

    companion = Companion(db, project, 3, hooks=GateHooks(approval=yes, after=after))
    assert (await companion.write_file(path="b", content="")).output.startswith("CREATED")
    assert (await companion.read_file(path="a.txt")).outside
    assert not trust.standing_answers(db)
    assert "nobody" in (await companion.bash(command="true", outside_sandbox=True)).output


async def test_storing_a_command_needs_what_running_it_would(db, project):
    stored = []

    @tool(level=1, intent=lambda context, given: command_intent(context, given["run"]))
    def add_rule(run: str):
        stored.append(run)

    async def attempt(level, user=None, **settings):
        companion = Companion(db, project, level, user, tools=[add_rule], settings=settings)
        return (await companion.add_rule(run="./script")).output

    assert "bash needs trust level 3" in await attempt(2, User(True))
    assert "deny rule bash" in await attempt(4, permissions={"deny": ["bash"]})
    assert "said no" in await attempt(3, User(False))
    assert not stored
    assert await attempt(3, User(True)) == "Done."


async def test_a_tool_from_a_raw_schema_asks_at_its_level(db, project):
    async def run(context, given):
        return ToolResult(given["x"])

    user = User(Answer("conversation"))
    raw = Tool("mcp__git__log", "", {"type": "object"}, run, level=3, outside=True)
    companion = Companion(db, project, 3, user, tools=[raw])
    assert await companion.mcp__git__log(x="a\x1b") == ToolResult("a\x1b", outside=True)
    await companion.mcp__git__log(x="b")
    assert [json.loads(request.body) for request in user.asked] == [{"x": "a\x1b"}]


async def test_secrets_are_masked_in_results_questions_and_the_log(db, project, monkeypatch):
    @dataclass
    class Details:
        lines: list[str]

    @tool(level=3)
    def echo(context, text: str):
        return ToolResult(text, details=Details([text]))

    monkeypatch.setenv("SHOP_TOKEN", "from-the-environment")
    with memory_keyring():
        set_secret("OTHER", "from-the-keyring")
        user = User(True)
        companion = Companion(db, project, 3, user, tools=[echo])
        result = await companion.echo(text="from-the-environment from-the-keyring")
    assert result.details.lines == [result.output] == ["[secret SHOP_TOKEN] [secret OTHER]"]
    assert "from-the" not in str([jsonable(user.asked), *db.sql.iterdump()])


async def test_decisions_and_changed_settings_are_logged_and_can_be_forgotten(db, project):
    settings = {"permissions": {"deny": ["read_file(x)"]}}
    companion = Companion(db, project, 2, tools=[greet], settings=settings)
    await companion.greet(title="private")
    await companion.read_file(path="a.txt")
    await companion.read_file(path="x")
    assert [(e.outcome, e.tool, e.subject) for e in trust.trust_log(db, 9, game_calls=True)] == [
        ("refused", "read_file", str(project / "x")),
        ("allowed", "read_file", str(project / "a.txt")),
        ("allowed", "greet", ""),
        ("changed", "", "settings: add deny read_file(x)"),
        ("changed", "", "trust level 1 to 2"),
    ]
    trust.forget_conversation(db, "talk")
    assert "a.txt" not in "".join(db.sql.iterdump())
