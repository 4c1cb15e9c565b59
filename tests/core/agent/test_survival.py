"""Kills, cancels, compactions and changes of model, in any order."""

import asyncio
import itertools
import os
import random
import signal
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from grind_core.agent import archive
from grind_core.agent.history import NOT_RUN, UNKNOWN
from grind_core.errors import GrindError
from grind_core.vault import conversations
from grind_core.vault.trust import set_trust_level
from tests.support.chat import MODELS, on_each_wire
from tests.support.effects import effect_tool
from tests.support.strict_api import Call, Reply

ROOT = Path(__file__).parents[3]
KILLS = int(os.environ.get("GRIND_TEST_KILLS", 0))
ALL_MODELS = [*MODELS.values(), "anthropic:claude-haiku-4-5"]
THREE = [Call("effect", {"name": name, "fatal": name == "b"}) for name in "abc"]


@contextmanager
def killed_after(saves):
    """As a kill would have it, nothing is saved from some point on. Yields the kill switch."""
    append, left = conversations.append, [saves]

    def mortal(*args):
        left[0] -= 1
        if left[0] < 0:
            raise GrindError("killed")
        return append(*args)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conversations, "append", mortal)
        yield lambda: left.insert(0, 0)


async def in_another_process(chat, effects):
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.support.effects", chat.id, effects),
        cwd=ROOT,
        env=os.environ | {"GRIND_MODEL": chat.settings["model"], "GRIND_DEBUG": "1"},
    )


def stored(chat, type):
    items = archive.transcript(chat.db, chat.id, limit=-1).items
    return [item.what for item in items if item.what.type == type]


async def check_resumes_after_the_second_of_three(chat, effects):
    await chat.goes_on()
    assert [result.output for result in stored(chat, "tool-result")] == ["did a", UNKNOWN, NOT_RUN]
    assert UNKNOWN in chat.sent and effects.read_text() == "a\nb\n"


@on_each_wire
async def test_stopped_dead_during_the_second_of_three_calls(chat, tmp_path):
    with killed_after(99) as die:
        await chat.say("Go", Reply("", "Hm.", THREE), tools=[effect_tool(tmp_path / "did", die)])
    await check_resumes_after_the_second_of_three(chat, tmp_path / "did")


@pytest.mark.parametrize("wire", ["completions"])
async def test_a_real_process_holds_the_conversation_until_it_is_killed(chat, tmp_path):
    chat.id, loop = archive.create(chat.db), asyncio.get_running_loop()

    def butt_in_then_answer(request):
        turn = asyncio.run_coroutine_threadsafe(chat.say("Me too"), loop).result()
        return Reply(calls=THREE if turn.reason == "busy" else [])

    chat.api.otherwise = butt_in_then_answer
    assert await (await in_another_process(chat, tmp_path / "did")).wait() == -signal.SIGKILL
    chat.api.otherwise = lambda request: Reply("OK.")
    await check_resumes_after_the_second_of_three(chat, tmp_path / "did")


class Whims:
    """A model that does anything a real one might, and never asks for one effect twice."""

    def __init__(self, dice):
        self.dice, self.names = dice, itertools.count()

    def call(self):
        name, id = f"job{next(self.names)}", self.dice.choice([None, "call_1", "call_00000001"])
        return self.dice.choice(
            [
                Call("effect", {"name": name}, id),
                Call("effect", {"name": name}, id),
                Call("create_quest", {"title": name}, id),
                Call("recall", {"query": name}, id),
                Call("effect", '{"name": ', id),
            ]
        )

    def __call__(self, request):
        choose = self.dice.choice
        fault = choose(
            [{}] * 12
            + [{"status": 500}, {"truncated": True}, {"refused": True}]
            + [{"events_before_cut": self.dice.randrange(12), "hang_up": choose([True, False])}]
        )
        calls = [self.call() for _ in range(choose([0, 0, 1, 2, 3]) * ("tools" in request.body))]
        text = choose(["", "Fine.", "\n", "Fine.", "é" * 200])
        return Reply(text, choose(["", "Let me think."]), calls, **fault)


async def check_the_outcome(chat, effects, grind):
    chat.api.otherwise, chat.settings["model"] = lambda request: Reply("OK."), MODELS["messages"]
    await chat.goes_on()
    done = Counter(effects.read_text().split())
    done.update(quest["title"] for quest in grind("quest", "list", "--json").json)
    assert done and max(done.values()) == 1
    calls, results = stored(chat, "tool-call"), stored(chat, "tool-result")
    assert Counter(call.id for call in calls) == Counter(result.id for result in results)
    outcomes = {result.id: result for result in results}
    assert len(outcomes) == len(results)
    for call in calls:
        if name := call.input.get("name") or call.input.get("title"):
            result = outcomes[call.id]
            assert result.output == UNKNOWN or (name in done) != result.is_error
    assert chat.db.sql.execute("PRAGMA integrity_check").fetchone()[0] == "ok"


@pytest.mark.parametrize("seed", range(int(os.environ.get("GRIND_TEST_SEEDS", 2))))
async def test_any_mix_of_events_leaves_a_valid_conversation(chat, grind, tmp_path, seed):
    dice, effects = random.Random(seed), tmp_path / "did"
    chat.id, chat.api.otherwise = archive.create(chat.db), Whims(random.Random(seed))

    def turn():
        text = dice.choice(["Hello", ["One", "Two"], "words " * 700])
        return chat.events(text, tools=[effect_tool(effects)])

    async def cancel_after(count):
        async for _ in turn():
            if (count := count - 1) == 0:
                asyncio.current_task().cancel()

    for _ in range(70):
        match dice.choice(["turn"] * 3 + ["cancel", "kill"] * 2 + ["compact", "model", "other"]):
            case "turn":
                kinds = {event.kind async for event in turn() if event.type == "error"}
                assert kinds <= {"server", "cut"}
            case "cancel":
                with suppress(asyncio.CancelledError):
                    await asyncio.create_task(cancel_after(dice.randrange(1, 9)))
            case "kill":
                with killed_after(dice.randrange(7)):
                    _ = [event async for event in turn()]
            case "compact":
                await chat.compact()
            case "model":
                chat.settings["model"] = dice.choice(ALL_MODELS)
                chat.api.window = dice.choice([9000, 14_000])
            case "other":
                chat.settings["thinking"] = dice.choice(["off", "auto", "high", 3000])
                set_trust_level(chat.db, dice.randint(1, 4))
        assert set(chat.api.refusals) <= {"too long"}
    await check_the_outcome(chat, effects, grind)


@pytest.mark.skipif(not KILLS, reason="set GRIND_TEST_KILLS to the number of processes to kill")
@pytest.mark.timeout(0)
async def test_real_kills_at_random_moments(chat, grind, tmp_path):
    dice, effects, asked = random.Random(1), tmp_path / "did", asyncio.Event()
    whims, loop = Whims(random.Random(1)), asyncio.get_running_loop()
    chat.id, chat.api.window = archive.create(chat.db), 14_000

    def keep_busy(request):
        loop.call_soon_threadsafe(asked.set)
        return Reply(
            "Working.", "Hm.", [whims.call() for _ in range(3 * ("tools" in request.body))]
        )

    chat.api.otherwise, killed = keep_busy, 0
    while killed < KILLS:
        chat.settings["model"] = dice.choice(ALL_MODELS)
        process = await in_another_process(chat, effects)
        asked.clear()
        await asyncio.wait_for(asked.wait(), 60)
        await asyncio.sleep(dice.uniform(0, 0.3))
        with suppress(ProcessLookupError):
            process.kill()
        killed += await process.wait() == -signal.SIGKILL
        chat.db.sql.execute("DELETE FROM usage")  # the day's budget is not on trial
        assert set(chat.api.refusals) <= {"too long"}
    await check_the_outcome(chat, effects, grind)
    print(Counter(r.output for r in stored(chat, "tool-result") if r.output in (UNKNOWN, NOT_RUN)))
