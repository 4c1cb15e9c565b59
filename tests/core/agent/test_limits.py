"""What a turn and a day may spend."""

import asyncio

import pytest

from grind_core.agent import archive
from grind_core.tools.tool import tool
from grind_core.vault.trust import set_trust_level
from tests.support.strict_api import Call, Reply


def steps(count, **more):
    return [Reply(calls=[Call("recall", {"query": f"q{n}"})], **more) for n in range(count)]


@pytest.mark.parametrize(
    ("reason", "limit"),
    [("max_steps", 3), ("max_daily_steps", 3), ("max_turn_cost", 0.5), ("max_daily_cost", 0.5)],
)
async def test_each_limit_has_its_reason(chat, clock, reason, limit):
    chat.settings[reason] = limit
    turn = await chat.say("Go", *steps(9, prompt_tokens=100_000))  # about $0.20 each
    assert (turn.reason, len(chat.api.requests)) == (reason, 3)
    assert f"grind config set {reason}" in turn.of("notice")[0].message
    if "daily" in reason:
        assert (await chat.say("More", conversation=None)).reason == reason
        assert len(chat.api.requests) == 3
        clock.advance(days=1)
    await chat.goes_on()


async def test_the_day_is_the_players(chat, clock):
    chat.settings |= {"max_daily_steps": 1, "day_start": "04:00"}
    await chat.say("Hi")
    clock.set("2027-01-05 03:59")
    assert (await chat.say("Hi")).reason == "max_daily_steps"
    clock.set("2027-01-05 04:00")
    await chat.goes_on()


@pytest.mark.parametrize("reason", ["max_turn_minutes", "max_daily_minutes"])
async def test_time_runs_out_even_in_a_silent_stream(chat, reason):
    chat.settings[reason] = 0.2 / 60
    assert (await chat.say("Go", Reply(events_before_cut=1, stall=True))).reason == reason
    if "daily" in reason:
        assert (await chat.say("Again")).reason == reason
    del chat.settings[reason]
    await chat.goes_on()


async def test_waiting_for_approval_is_off_the_clock(chat):
    await chat.say("Warm up")
    set_trust_level(chat.db, 3)
    chat.settings["max_turn_minutes"] = 1 / 60

    async def slowly(request):
        await asyncio.sleep(1.1)
        return True

    act = tool(level=3, name="act")(lambda: "acted")
    turn = await chat.say("Go", Reply(calls=[Call("act")]), tools=[act], approve=slowly)
    assert (turn.reason, turn.results[0].output) == ("end", "acted")


async def test_requests_per_minute_holds_across_conversations(chat, clock):
    chat.settings["requests_per_minute"] = 2
    await chat.say("One")
    clock.advance(seconds=10)
    turn = await chat.say("Two, three and four", *steps(2), conversation=None)
    assert (chat.waits, turn.notices) == ([50, 60], ["rate_limit"] * 2)


async def test_cost_is_known_only_for_listed_models(chat):
    first = (await chat.say("Hi")).of("usage")[0]
    second = (await chat.say("Hi again")).of("usage")[0]
    assert 0 < second.cost_usd < first.cost_usd / 3  # the cache is cheaper
    gauge = archive.gauge(chat.db, chat.id)
    assert gauge.spent.cost_usd == pytest.approx(first.cost_usd + second.cost_usd)
    assert gauge[1:3] == (second.input_tokens + second.output_tokens, 200_000)
    chat.settings["model"] = "compatible:mystery"
    assert (await chat.say("Hi")).of("usage")[0].cost_usd is None
