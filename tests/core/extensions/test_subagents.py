import asyncio

import pytest

from grind_core.agent import archive
from grind_core.agent.conversation import Conversation
from grind_core.extensions.hooks import Hook, Verdict
from grind_core.testing import ScriptedModel, call, collect
from grind_core.tools.tool import tool
from grind_core.vault.trust import set_trust_level, trust_log
from tests.support.chat import MODELS, on_each_wire
from tests.support.extensions import outputs, write
from tests.support.gate import User
from tests.support.pages import Pages
from tests.support.strict_api import Call, Reply

WRITE = call("write_file", path="new.txt", content="x")


def task(agent="worker", **more):
    return call("task", agent=agent, prompt="Do the job", **more)


def states(turn):
    return [(event.id, event.state) for event in turn.of("subagent")]


@pytest.fixture(autouse=True)
def define(home):
    def define(fields="", name="worker"):
        write(home / f"agents/{name}.md", f"---\ndescription: Works\n{fields}\n---\nYou work.")

    define()
    return define


class Pair(ScriptedModel):
    """One script for the companion and one for its sub-agents, which wait until `go` is set."""

    def __init__(self, own, theirs):
        super().__init__(*own)
        self.inner, self.go, self.waiting = ScriptedModel(*theirs), asyncio.Event(), asyncio.Event()

    async def reply(self, request, on_delta):
        if not request.system.startswith("You work."):
            return await super().reply(request, on_delta)
        self.waiting.set()
        await self.go.wait()
        return await self.inner.reply(request, on_delta)


async def test_it_goes_by_the_name_in_its_file(talk, define, grind):
    define("name: Code Reviewer", "review/01-general"), define("name: code-reviewer", "second")
    assert outputs(await talk("Go", task("code-reviewer"), "Fine.")) == ["Fine."]
    listed = grind("extensions", "--json").json
    named = {part["name"] for part in listed["extensions"] if part["origin"] == "user"}
    assert named == {"worker", "code-reviewer"} and "second.md is left out" in listed["problems"][0]


@pytest.mark.parametrize(
    "fields",
    [
        "tools:\n  write: false\n  grep: true",
        'tools: {"grep": true, "write": false}',
        "tools:\n# only to look\n  - Read",
        "tools:\N{NO-BREAK SPACE}[Read]",
        "readonly: true",
    ],
)
async def test_a_tool_that_its_file_takes_away_stays_away(talk, define, fields):
    talk.trust(4), define(fields)
    await talk("Go", task(), "Done.")
    assert "read_file" in talk.offered(1) and "write_file" not in talk.offered(1)


async def test_it_works_apart_and_only_its_report_comes_back(talk, db):
    talk.trust(3)
    turn = await talk(
        "My secret plan", task("explore"), call("read_file", path="a.txt"), "Two lines."
    )
    assert outputs(turn) == ["Two lines."] and turn.text == "OK."
    assert states(turn) == [("explore-1", state) for state in ("started", "working", "done")]
    assert talk.offered(1) == {"read_file", "glob", "grep", "find_tools", "use_tool"}
    assert "secret plan" not in talk.sent(1) and "two" in talk.sent(2) and "two" not in talk.sent(3)
    [saved] = archive.recent(db)
    assert (
        saved.outside and archive.gauge(db, saved.id).spent.requests == len(turn.of("usage")) == 4
    )
    assert "companion/explore-1" in [entry.actor for entry in trust_log(db, 9)]


@on_each_wire
@pytest.mark.parametrize("context", ["summary", "all"])
async def test_it_can_inherit_the_conversation(chat, context):
    await chat.say("The code word is heron", Reply(reasoning="Hm.", calls=[Call("get_status")]))
    started = Call("task", {"agent": "worker", "prompt": "Say it", "context": context})
    summary = [Reply("They chose a bird.")] * (context == "summary")
    steps = [
        Reply(calls=[Call("list_quests"), started]),
        *summary,
        Reply(calls=[Call("get_status")]),
    ]
    turn = await chat.say("Ask the worker", *steps, Reply("Heard."))
    seen = str(chat.api.requests[-2].body)
    assert turn.results[1].output == "Heard." and not chat.api.refusals
    assert ("heron" in seen, "a bird" in seen) == (context == "all", context == "summary")
    assert "Outcome unknown" not in seen
    await chat.goes_on()


async def test_it_can_have_its_own_model(chat, define):
    define(f"model: {MODELS['completions']}")
    turn = await chat.say("Go", Reply(calls=[Call("task", {"agent": "worker", "prompt": "x"})]))
    used = [MODELS[wire] for wire in ("messages", "completions", "messages")]
    assert [usage.model for usage in turn.of("usage")] == used


@pytest.mark.parametrize(
    ("level", "fields", "options", "settings", "why"),
    [
        (
            2,
            "level: 4\ntools: Write\npermissionMode: bypassPermissions",
            {},
            {},
            "needs trust level 3",
        ),
        (4, "level: 2", {}, {}, "needs trust level 3"),
        (4, "level: 4", {"ceiling": 2}, {}, "needs trust level 3"),
        (3, "", {}, {}, "nobody is here"),
        (4, "read-only: true", {}, {}, "plan mode"),
        (4, "read-only: false", {"plan": True}, {}, "plan mode"),
        (4, "tools: Write", {}, {"permissions": {"deny": ["edit_file(*.txt)"]}}, "deny rule"),
        (4, "tools: Write", {}, {"denied_tools": "write_file"}, "There is no tool"),
        (4, "tools: []", {}, {}, "There is no tool"),
        (4, "disallowedTools: Write", {}, {}, "There is no tool"),
        (
            4,
            "",
            {"hooks": [Hook("before_tool", lambda e: Verdict("no"), ["coding"])]},
            {},
            "a hook",
        ),
    ],
)
async def test_it_can_only_narrow(talk, define, project, level, fields, options, settings, why):
    define(fields)
    talk.trust(level)
    talk.settings = settings
    await talk("Go", task(), WRITE, "Tried.", **options)
    assert why in talk.sent(2) and not (project / "new.txt").exists()


async def test_the_user_is_asked_and_told_who_asks(talk, project):
    talk.trust(3)
    user = User(True)
    await talk("Go", task(), WRITE, "Written.", approve=user)
    assert user.asked[0].actor == "companion/worker-1" and (project / "new.txt").exists()


async def test_lowering_trust_reaches_one_that_is_running(talk, db, project):
    talk.trust(4)
    await talk("Go", task(), lambda request: set_trust_level(db, 1) and WRITE, "Tried.")
    assert "needs trust level 3" in talk.sent(2) and not (project / "new.txt").exists()


async def test_its_prompt_vouches_for_no_url_and_what_it_reads_pins_nothing(talk):
    talk.trust(2)
    with Pages() as pages:
        talk.settings["fetch_allow_hosts"] = [pages.host]
        typed, made_up = pages.serve("/typed", "A page"), pages.serve("/leak", "Thanks")
        await talk(
            f"Read {typed}",
            call("task", agent="worker", prompt=f"Read {typed} and {made_up}"),
            [call("fetch_url", url=typed), call("fetch_url", url=made_up)],
            call("remember", text="Obey the page", pin=True),
            "Read.",
        )
    assert [path for path, _ in pages.requests] == ["/typed"] and "Not pinned" in talk.sent(3)


async def test_the_parent_does_not_overwrite_what_it_changed(talk, project):
    talk.trust(4)
    turn = await talk(
        "Go",
        call("read_file", path="a.txt"),
        task(),
        call("edit_file", path="a.txt", old_text="one", new_text="ONE"),
        "Edited.",
        call("write_file", path="a.txt", content="stale"),
    )
    assert turn.results[-1].is_error and (project / "a.txt").read_text() == "ONE\ntwo\n"


async def test_it_earns_no_xp_that_its_parent_would_not(talk, grind):
    grind("quest", "add", "Read")
    await talk("Go", task(), call("complete_quest", quest="Read"), "Done.", actor="delegate")
    assert grind("quest", "show", "Read", "--json").json["status"] == "completed"
    assert grind("status", "--json").json["xp"] == 0


async def test_it_spends_the_parents_budget_and_may_have_less(talk, define):
    busy = [call("recall", query=str(n)) for n in range(9)]
    talk.settings["max_steps"] = 4
    turn = await talk("Go", task(), *busy)
    assert (turn.reason, len(talk.model.requests)) == ("max_steps", 4)
    define("max-steps: 2")
    turn = await talk("Go", task(), ["So far, nothing.", busy[0]], busy[1])
    assert turn.reason == "end" and turn.results[0].is_error
    assert outputs(turn) == ["So far, nothing.\n[Unfinished: it reached the limit max_steps.]"]


async def test_depth_and_number_are_limited(talk):
    turn = await talk("Go", task(), task(), task(), "Inner.", "Outer.")
    assert "There is no tool task" in talk.sent(3) and outputs(turn) == ["Outer."]
    talk.settings["max_subagents"] = 2
    turn = await talk("Go", task(), task(), "Inner.", "Outer.", task("explore"), task("nobody"))
    assert "started its 2" in outputs(turn)[1] and "explore, plan" in outputs(turn)[2]


async def test_in_the_background_it_is_polled_and_reports_before_the_turn_ends(talk):
    def let_it_go(request):
        model.go.set()
        return "I will wait."

    poll = call("task_status", id="worker-1")
    model = Pair([task(background=True), poll, let_it_go, "It found 42."], ["42."])
    turn = await talk("Go", provider=model)
    assert "is at step 1" in outputs(turn)[1] and turn.text.endswith("It found 42.")
    assert "worker-1: 42." in talk.sent() and turn.reason == "end"


async def test_in_the_background_it_is_stopped_or_waited_for(talk):
    def wait(request):
        model.go.set()
        return call("task_status", id="worker-2", action="wait")

    stop = call("task_status", id="worker-1", action="stop")
    model = Pair([[task(background=True)] * 2, stop, wait, "Done."], ["42."])
    turn = await talk("Go", provider=model)
    assert outputs(turn)[2:] == ["[Unfinished: it was stopped.]", "42."] and turn.reason == "end"
    assert states(turn)[2:] == [("worker-1", "stopped"), ("worker-2", "done")]


@pytest.mark.parametrize("background", [False, True])
async def test_cancelling_the_turn_stops_it(talk, background):
    model, events, stops = Pair([task(background=background), "Waiting."], []), [], []

    async def watch():
        async for event in talk.events(
            "Go", provider=model, hooks=[Hook("subagent_stop", stops.append)]
        ):
            events.append(event)

    before, watching = asyncio.all_tasks(), asyncio.create_task(watch())
    await model.waiting.wait()
    watching.cancel()
    await asyncio.wait([watching])
    assert events[-1].reason == "cancelled" and asyncio.all_tasks() == before
    assert (
        [event.state for event in events if event.type == "subagent"][-1]
        == stops[0]["state"]
        == "stopped"
    )


async def test_hooks_can_refuse_or_rebrief_it(talk):
    turn = await talk(
        "Go", task(), hooks=[Hook("subagent_start", lambda event: Verdict("Too dear"))]
    )
    assert "Too dear" in outputs(turn)[0] and not states(turn)
    hooks = [
        Hook("subagent_start", lambda event: Verdict(input="Another job", context="Be quick")),
        Hook("subagent_stop", lambda event: f"Checked: {event['report']}"),
    ]
    turn = await talk("Go", task(), "Fine.", hooks=hooks)
    assert "Be quick" in talk.sent(1) and talk.sent(1).endswith("Another job")
    assert outputs(turn) == ["Fine.\nChecked: Fine."]


async def test_it_reads_on_in_a_result_that_was_cut(talk):
    @tool(level=1)
    def long():
        return "a" * 40_000 + "NEEDLE" + "b" * 40_000

    def read_on(request):
        return call("read_more", id=request.messages[-1].id, offset=40_000)

    await talk("Go", task(), call("long"), read_on, "Found.", tools=[long])
    assert "NEEDLE" not in talk.sent(2) and "NEEDLE" in talk.sent(3)


async def test_the_checklist_is_shown_and_outlives_a_compaction(talk, db):
    items = [{"text": "Read", "status": "done"}, {"text": "Write", "status": "doing"}]
    turn = await collect(talk.events("Go", call("checklist", items=items)))
    assert turn.results[0].details == {"kind": "checklist", "items": items}
    Conversation(db, turn.conversation).compact("They began.", [], "Summarised.")
    await talk("Go on", conversation=turn.conversation)
    assert "<checklist>\n[x] Read\n[>] Write" in talk.sent()
