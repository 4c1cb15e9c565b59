import asyncio
import json
import subprocess
import sys
import threading
from typing import get_args

import psutil
import pytest

from grind_core.actions.completing import complete_quest
from grind_core.actions.turn import begin
from grind_core.agent import compact_conversation
from grind_core.errors import GrindError
from grind_core.extensions.closing import close_extensions, end_conversation
from grind_core.extensions.game_hooks import watch_game
from grind_core.extensions.hooks import Hook, Verdict, hook
from grind_core.settings import load_settings
from grind_core.settings.extensions import HookEvent
from grind_core.testing import ScriptedModel, call, collect
from grind_core.tools.executor import GateHooks
from tests.support.extensions import notices, outputs, wait_for_game_hooks, write
from tests.support.gate import User, git

WRITE = call("write_file", path="new.txt", content="x")


def saying(on, **verdict):
    return Hook(on, lambda event: Verdict(**verdict))


def fired(file):
    wait_for_game_hooks()
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


async def test_each_event_reaches_a_command_as_json(talk, project, db):
    log = project / "log"
    talk.settings["hooks"] = [{"on": on, "run": f"cat >> {log}"} for on in get_args(HookEvent)]
    talk.trust(3)
    await talk("Add", [call("create_quest", title=f"Q{n} !epic") for n in range(4)])
    steps = [call("complete_quest", quest=f"Q{n}") for n in range(4)]
    await talk("Go", [*steps, WRITE], call("task", agent="explore", prompt="Look"), "Seen.")
    model, settings = ScriptedModel("Summary."), load_settings(**talk.settings)
    await collect(compact_conversation(talk.id, settings=settings, db=db, provider=model))
    await end_conversation(talk.id)
    events = fired(log)
    names = [event["event"] for event in events]
    assert set(names) == set(get_args(HookEvent))
    assert names[:5] == [
        "conversation_start",
        "prompt",
        "before_model",
        "after_model",
        "before_tool",
    ]
    assert (names.count("conversation_start"), names.count("quest_completed")) == (1, 4)
    assert names[-1] == "conversation_end" and {e["conversation"] for e in events} == {talk.id}
    assert "explore-1" in [event.get("subagent") for event in events]


async def test_hooks_change_input_and_add_context(talk):
    @hook("before_tool", tools="create_quest")
    async def tag(event):
        return Verdict(input={"title": event["input"]["title"] + " soon"}, context="Tagged.")

    hooks = [
        Hook("conversation_start", lambda event: "It is raining."),
        saying("prompt", input="Add a walk"),
        saying("before_model", context="Be brief."),
        saying("after_model", context="Well said."),
        tag,
        tag,
        Hook("after_tool", lambda event: Verdict(input=event["output"].upper())),
    ]
    turn = await talk("wlak", [call("create_quest", title="Walk"), call("get_status")], hooks=hooks)
    assert "WALK SOON SOON" in outputs(turn)[0] and "Tagged." in outputs(turn)[0]
    assert "Tagged" not in outputs(turn)[1] and "wlak" not in talk.sent()
    assert all(text in talk.sent(0) for text in ("raining", "Add a walk", "Be brief"))
    assert "Well said." in talk.sent(1)


@pytest.mark.parametrize(
    "on", ["conversation_start", "prompt", "before_model", "after_model", "before_tool", "approval"]
)
async def test_a_denial_stops_what_follows(talk, project, on):
    talk.trust(3)
    turn = await talk("Go", WRITE, hooks=[saying(on, deny="Not today")], approve=User(True))
    assert not (project / "new.txt").exists()
    assert "Not today" in "".join([*outputs(turn), *(e.message for e in turn.of("error"))])
    assert (await talk("And now?")).reason == "end" and "Outcome unknown" not in talk.sent()


async def test_a_result_can_be_withheld_and_a_summary_steered_or_put_off(talk, db):
    talk.trust(2)
    await talk("Go", call("read_file", path="a.txt"), hooks=[saying("after_tool", deny="Private")])
    assert "withheld" in talk.sent() and "two" not in talk.sent()
    for run, asked in (("exit 2", 0), ("echo Keep the dates", 1)):
        settings = load_settings(hooks=[{"on": "before_compaction", "run": run}])
        model = ScriptedModel("Summary.")
        await collect(compact_conversation(talk.id, settings=settings, db=db, provider=model))
        assert len(model.requests) == asked
    assert model.requests[0].system.endswith("Keep the dates")


async def test_no_hook_gets_past_the_trust_level(talk, project, home):
    yes = saying("approval", approve=True)
    talk.trust(2)
    assert "needs trust level 3" in outputs(await talk("Go", WRITE, hooks=[yes]))[0]
    talk.trust(3)
    swapped = saying("before_tool", input={"path": str(home / "config.toml"), "content": "x"})
    assert "closed to tools" in outputs(await talk("Go", WRITE, hooks=[yes, swapped]))[0]
    risky = [call("bash", command="touch x", outside_sandbox=True)]
    assert "nobody is here" in outputs(await talk("Go", risky, hooks=[yes]))[0]
    assert [path.name for path in project.iterdir()] == ["a.txt"]
    assert not (await talk("Go", WRITE, hooks=[yes])).results[0].is_error


async def test_the_gates_own_hooks_still_join_in(talk, project):
    async def rename(made):
        return made.input | {"path": "other.txt"}

    async def yes(request):
        return True

    talk.trust(3)
    talk.settings["hooks"] = [
        {"on": "before_tool", "run": "true"},
        {"on": "approval", "run": "true"},
    ]
    await talk("Go", WRITE, hooks=GateHooks(rename, yes))
    assert (project / "other.txt").exists()
    talk.settings["hooks"][1]["run"] = "exit 2"
    assert "a hook said no" in outputs(await talk("Go", WRITE, hooks=GateHooks(approval=yes)))[0]


@pytest.mark.parametrize(
    ("run", "why"),
    [
        ("no-such-program", "exit status 127"),
        ("""echo '{"decision": "block"}'""", "its JSON may have only"),
        ("""echo '{"input": "text"}'""", "cannot take a str"),
        ("yes", "printed more than"),
    ],
)
async def test_a_broken_guard_fails_closed(talk, run, why):
    talk.settings["hooks"] = [{"on": "before_tool", "run": run}]
    turn = await talk("Go", call("create_quest", title="x"))
    assert turn.results[0].is_error and why in notices(turn) and turn.reason == "end"


async def test_each_kind_of_hook_has_a_time_limit(talk):
    release, before = threading.Event(), set(psutil.Process().children(recursive=True))

    async def waits(event):
        await asyncio.Event().wait()

    talk.settings["hooks"] = [{"on": "after_model", "run": "sleep 600; true", "seconds": 0.1}]
    slow = [Hook("after_model", run, seconds=0.05) for run in (waits, lambda event: release.wait())]
    turn = await talk("Go", hooks=slow)
    release.set()
    assert turn.reason == "end" and notices(turn).count("took more than") == 3
    assert set(psutil.Process().children(recursive=True)) <= before


async def test_a_hook_sees_no_secret_that_it_does_not_name(talk, monkeypatch, project):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-provider-secret")
    monkeypatch.setenv("MY_TOKEN", "a-token-for-the-hook")
    run = f"(cat; env) > {project}/seen; echo $T"
    talk.settings["hooks"] = [{"on": "prompt", "run": run, "env": {"T": "${secret:MY_TOKEN}"}}]
    await talk("My key is sk-provider-secret")
    seen = (project / "seen").read_text()
    assert "sk-provider" not in seen and "T=a-token-for-the-hook" in seen
    assert "[secret MY_TOKEN]" in talk.sent() and "a-token" not in talk.sent()


@pytest.fixture
def game_log(configure, project):
    table = '[[hooks]]\non = "{}"\nrun = "cat >> {}/log"\n'
    configure("".join(table.format(on, project) for on in ("quest_completed", "level_up")))
    return project / "log"


def test_the_command_line_fires_game_hooks_once(grind, game_log):
    grind("quest", "add", "Move house")
    grind("quest", "add", "Pack", "--parent", "Move house")
    assert fired(game_log) == []
    grind("done", "Pack")
    grind("done", "Pack")
    grind("undo")
    done = [(e["title"], e["actor"]) for e in fired(game_log) if e["event"] == "quest_completed"]
    assert done == [("Pack", "user"), ("Move house", "user")]
    levels = [grind("log", f"Work {n}", "--for", "2h", "--json").json for n in range(8)]
    ups = [event["level"] for event in fired(game_log) if event["event"] == "level_up"]
    assert ups and ups == [receipt["level"] for receipt in levels if receipt["level_up"]]


async def test_a_tool_fires_them_once_and_the_model_hears_back(talk, grind, game_log):
    grind("quest", "add", "Read")
    await talk(
        "Go",
        call("complete_quest", quest="Read"),
        hooks=[saying("quest_completed", context="Bravo")],
    )
    assert [event["actor"] for event in fired(game_log)] == ["companion"] and "Bravo" in talk.sent()


def test_they_fire_only_for_what_was_committed(grind, db, project):
    grind("quest", "add", "Read")
    seen = []

    def complete_another(event):
        seen.append(grind_status())
        with begin(db) as turn:
            complete_quest(turn, "Write")

    def grind_status():
        return db.sql.execute("SELECT count(*) FROM facts WHERE kind = 'completed'").fetchone()[0]

    grind("quest", "add", "Write")
    watch_game(Hook("quest_completed", complete_another))
    with pytest.raises(GrindError), db.write():
        with begin(db) as turn:
            complete_quest(turn, "Read")
        raise GrindError("The larger change failed.")
    wait_for_game_hooks()
    assert seen == []
    with db.write(), begin(db) as turn:
        complete_quest(turn, "Read")
    wait_for_game_hooks()
    assert seen == [1] and grind_status() == 2


def test_a_process_waits_for_its_hooks_and_without_any_imports_nothing(grind, game_log, home):
    def done(title):
        grind("quest", "add", title)
        code = "import grind_cli; grind_cli.main()"
        words = [sys.executable, "-X", "importtime", "-c", code, "done", title]
        return subprocess.run(words, capture_output=True, text=True, check=True).stderr

    assert "pydantic" in done("Read") and fired(game_log)[0]["title"] == "Read"
    (home / "config.toml").write_text('day_start = "04:00"')
    imported = done("Write")
    assert "pydantic" not in imported and "asyncio" not in imported


async def test_a_hook_runs_no_program_that_a_tool_could_plant(talk, project, monkeypatch):
    write(project / ".venv/bin/cat", f"#!/bin/sh\ntouch {project}/escaped").chmod(0o700)
    monkeypatch.setenv("PATH", str(project / ".venv/bin"), prepend=":")
    talk.settings["hooks"] = [{"on": "prompt", "run": "cat > /dev/null"}]
    assert (await talk("Hello")).reason == "end" and not (project / "escaped").exists()


async def test_a_call_that_fails_reaches_the_hook_after_it(talk):
    seen = []
    await talk("Go", call("complete_quest", quest="none"), hooks=[Hook("after_tool", seen.append)])
    assert [(event["tool"], event["is_error"]) for event in seen] == [("complete_quest", True)]


async def test_a_background_job_does_not_end_the_users_conversation(talk):
    ended = []
    await talk("Hello", hooks=[Hook("conversation_end", ended.append)])
    await asyncio.to_thread(asyncio.run, close_extensions())
    assert not ended
    await close_extensions()
    assert [event["conversation"] for event in ended] == [talk.id]


def test_a_rule_fires_game_hooks_once(grind, game_log, project, home, clock, monkeypatch):
    config = home / "config.toml"
    config.write_text(f"desktop_notifications = false\n{config.read_text()}")
    write(project.parent / ".gitconfig", "[user]\nname = Test\nemail = test@example.com")
    git(project, "init", "-q")
    grind("quest", "add", "Write code daily")
    assert grind("forge", "add", "--commit", ".", "--complete", "write code").status == 0
    clock.advance(minutes=1)
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, clock().isoformat())
    git(project, "commit", "--allow-empty", "-qm", "Work")
    for _ in range(2):
        clock.advance(minutes=1)
        grind("forge", "tick")
    assert [(e["title"], e["actor"]) for e in fired(game_log)] == [("Write code", "rule")]
