import json
from itertools import count

import pytest

from grind_core.actions.briefing import briefing
from grind_core.actions.checks import attach_check, checkable
from grind_core.actions.turn import Look, load_calendar
from grind_core.jsonable import jsonable
from grind_core.settings import load_settings
from grind_core.tools.executor import Call, Gate
from grind_core.tools.quests import QUEST_TOOLS


@pytest.fixture
def call(db, tmp_path):
    keys = count()

    async def run(name, key=None, conversation="one", settings=None, **arguments):
        gate = Gate(
            db,
            settings or load_settings(),
            QUEST_TOOLS,
            conversation=conversation,
            workspace=tmp_path,
        )
        return await gate.run(Call("call_1", name, arguments, key or f"key {next(keys)}"))

    return run


async def test_a_goal_and_its_steps_are_one_call_and_one_undo(call, player):
    steps = ["Save", "Book friday", {"title": "Pack", "after": [1, "Book"]}]
    made = await call("create_quest", title="Trip #travel", steps=steps)
    assert made.details.quest.steps_total == 3
    assert player.show("pack")["waiting_on"] == ["Save", "Book"]
    assert [change["actor"] for change in player.run("history", "--json").json] == ["companion"]
    await call("undo")
    assert player.run("quest", "list", "--json").json == []


async def test_its_undo_reaches_only_its_own_changes_in_this_conversation(call, player):
    await call("create_quest", title="Theirs", conversation="two")
    player.add("Mine")
    assert (await call("undo")).is_error
    await call("log_activity", title="Walk")
    player.done("mine")
    assert "Logged Walk" in (await call("undo")).output
    assert player.status["xp"] == 30


async def test_a_repeated_call_does_nothing(call, player):
    results = [await call("log_activity", key="same", title="Walk") for _ in range(2)]
    assert [result.is_error for result in results] == [False, True]
    assert player.status["xp"] == 10


async def test_dates_are_resolved_by_code_and_echoed(call, clock):
    clock.set("2027-01-04 23:50")
    assert (
        "Tue 5 Jan 00:10" in (await call("create_quest", title="Tea", due="in 20 minutes")).output
    )
    past = await call("create_quest", title="Tea", due="2024-03-01 10:00")
    assert past.is_error and "It is now Mon 2027-01-04 23:50" in past.output


async def test_settings_passed_in_decide_the_day(call):
    settings = load_settings(timezone="Pacific/Pago_Pago")
    assert (
        str((await call("log_activity", title="Walk", settings=settings)).details.day)
        == "2027-01-03"
    )


async def test_each_action_is_reachable(call, player, clock):
    for name, arguments in [
        ("create_quest", {"title": "Read", "repeat": "daily", "target": "20 pages"}),
        ("update_quest", {"quest": "read", "difficulty": "epic"}),
        ("complete_quest", {"quest": "read", "amount": 20}),
        ("update_quest", {"quest": "read", "action": "skip", "on": "tomorrow"}),
        ("update_quest", {"quest": "all", "action": "pause", "until": "friday"}),
        ("update_quest", {"quest": "all", "action": "resume"}),
        ("start_timer", {"quest": "read"}),
        ("stop_timer", {}),
        ("rewards", {"action": "add", "title": "Cake", "cost": 2}),
        ("rewards", {"action": "buy", "title": "cake"}),
        ("abandon_quest", {"quest": "read"}),
    ]:
        result = await call(name, **arguments)
        assert not result.is_error, result.output
        assert json.loads(json.dumps(jsonable(result.details)))["batch"]
    assert (player.status["xp"], player.status["gold"]) == (60, 4)
    for topic in ("today", "skills", "achievements", "history", "day review", "week review", None):
        assert not (await call("get_status", topic=topic)).is_error
    assert "Earned    60 XP" in (await call("list_quests", text="read", status="all")).output


async def test_the_tools_and_the_commands_give_the_same_findings(call, player, clock):
    player.add("Read daily")
    player.done_on("read", 4, 5)
    clock.advance(days=1)
    stats = player.run("stats", "--json").json
    assert jsonable((await call("analyze_patterns")).details)["findings"] == stats["findings"]
    assert (
        jsonable((await call("suggest_quest")).details)["findings"]
        == player.run("suggest", "--json").json
    )


def test_no_tool_takes_xp_or_a_proof():
    names = {name for tool in QUEST_TOOLS for name in tool.schema["properties"]}
    assert not names & {"xp", "proof", "verified"}


async def test_what_the_model_is_told_is_bounded(call, db, player):
    for number in range(60):
        player.add(f"Chore {number} {'x' * 900}", "--due", ["today", "yesterday"][number % 2])
    assert len(briefing(db)) < 1500
    assert "+18 more" in briefing(db)
    assert len((await call("list_quests")).output) < 10_000


async def test_the_companion_sees_that_a_quest_has_a_check(call, player, db, tmp_path):
    player.add("Fix the parser")
    player.add("Taxes")
    seen = Look(db, load_calendar())
    attach_check(seen, checkable(seen, "parser"), "make test", tmp_path, approved=True)
    listed = (await call("list_quests")).output.splitlines()
    assert ["has a check" in line for line in listed] == [True, False]
    in_full = (await call("list_quests", text="parser")).output
    assert "has a check" in in_full and "make test" not in in_full
