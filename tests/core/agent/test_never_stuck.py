"""Each way a request can go wrong ends in a clear event and a conversation that goes on."""

import asyncio
from contextlib import aclosing

import pytest

from grind_core.agent import archive, asking
from grind_core.agent.attachments import attachment
from grind_core.agent.conversation import locked
from grind_core.agent.history import NOT_RUN, STOPPED
from grind_core.models.messages import UserMessage
from grind_core.tools.tool import tool
from tests.support.chat import MODELS, Turn, on_each_wire
from tests.support.strict_api import Call, Reply

LONG = "One two three four five six seven eight nine ten eleven twelve thirteen fourteen."
ADD = Call("create_quest", {"title": "Run"})


def quests(grind):
    return grind("quest", "list", "--json").json


@on_each_wire
async def test_retries_back_off_and_honour_retry_after(chat):
    slow_down = Reply(status=429, headers={"Retry-After": "17"})
    turn = await chat.say("Hi", Reply(status=500), Reply(status=529), slow_down, Reply("Here."))
    assert (turn.text, turn.notices, turn.reason) == ("Here.", ["retry"] * 3, "end")
    assert 0.75 <= chat.waits[0] <= 1 and 1.5 <= chat.waits[1] <= 2 and chat.waits[2] == 17


async def test_a_long_retry_after_is_reported_and_not_waited_out(chat):
    turn = await chat.say("Hi", Reply(status=429, headers={"Retry-After": "3600"}))
    assert "3,600 s" in turn.of("error")[0].message and not chat.waits


async def test_a_wait_can_be_cancelled(chat, monkeypatch):
    monkeypatch.setattr(asking, "sleep", asyncio.sleep)
    busy = Reply(status=429, headers={"Retry-After": "100"})
    turn = await cancelled_at("notice", chat, "Hi", busy)
    assert turn.reason == "cancelled" and len(chat.api.requests) == 1
    await chat.goes_on()


@on_each_wire
@pytest.mark.parametrize(
    ("status", "kind", "cure"),
    [(401, "auth", "_API_KEY"), (404, "unknown_model", "grind setup"), (400, "bad_request", "")],
)
async def test_an_error_is_shown_once_and_never_replayed(chat, status, kind, cure):
    turn = await chat.say("Hi", Reply(status=status, message="Computer says no"))
    (error,) = turn.of("error")
    assert (error.kind, turn.reason, len(chat.api.requests)) == (kind, "error", 1)
    assert "Computer says no" in error.message and cure in error.message
    assert archive.transcript(chat.db, chat.id).items[-1].what == error
    await chat.goes_on()
    assert "Computer says no" not in chat.sent


@on_each_wire
@pytest.mark.parametrize(
    "fault", [{}, {"hang_up": True}, {"error_at_cut": 529}, {"stall": True}], ids=str
)
async def test_a_broken_stream_is_retried_and_no_text_is_shown_twice(chat, fault):
    chat.settings["stall_seconds"] = 0.3 if "stall" in fault else 60
    chat.api.otherwise = lambda request: Reply(LONG)
    turn = await chat.say("Count", Reply(LONG, events_before_cut=6, **fault))
    assert (turn.text, turn.notices[0], turn.reason) == (LONG, "retry", "end")
    items = archive.transcript(chat.db, chat.id).items
    assert "".join(item.what.text for item in items if item.what.type == "assistant") == LONG
    assert not chat.api.refusals


@on_each_wire
async def test_after_a_cut_the_model_is_asked_to_go_on(chat):
    turn = await chat.say("Count", Reply(LONG, events_before_cut=5), Reply(" …and the rest."))
    shown = turn.text.removesuffix(" …and the rest.")
    assert shown and LONG.startswith(shown)
    assert shown in chat.sent and "cut off" in chat.sent


@on_each_wire
async def test_a_stream_cut_at_any_event_runs_no_call_and_breaks_nothing(chat, grind):
    chat.settings["retries"] = 0
    for count in range(9):
        whole = Reply("Sure.", "Think it over.", [ADD], events_before_cut=min(count, 7))
        turn = await chat.say(f"Try {count}", whole)
        assert (turn.of("error")[0].kind, turn.results) == ("cut", [])
    await chat.goes_on()
    assert not quests(grind)


async def test_thinking_cut_before_its_signature_is_never_sent(chat):
    await chat.say("Hi", Reply("Text.", "Half a thought", events_before_cut=5), Reply("Hello."))
    await chat.goes_on()
    assert "Half a" not in chat.sent


@on_each_wire
async def test_retries_run_out(chat):
    chat.settings["retries"] = 2
    turn = await chat.say("Hi", *[Reply(status=500)] * 3)
    assert (turn.notices, turn.of("error")[0].kind) == (["retry", "retry"], "server")
    await chat.goes_on()


async def test_fallbacks_are_used_only_if_configured(chat):
    await chat.say("Hi", Reply("Hello.", "Signed."))
    assert (await chat.say("Hi", Reply(status=401))).reason == "error"
    chat.settings |= {"fallbacks": [MODELS["responses"], MODELS["completions"]], "retries": 1}
    down = [Reply(status=401), Reply(status=500), Reply(status=500)]
    turn = await chat.say("Hi", *down, Reply(calls=[ADD]), Reply("Third time lucky."))
    assert (turn.notices, turn.text) == (["failover", "retry", "failover"], "Third time lucky.")
    wires = [request.wire for request in chat.api.requests[2:]]
    assert wires == ["messages", "responses", "responses", "completions", "completions"]
    await chat.goes_on()
    assert chat.api.requests[-1].wire == "messages"


async def test_a_missing_key_names_its_variable(chat):
    chat.settings["model"] = "groq"
    turn = await chat.say("Hi")
    assert "GROQ_API_KEY" in turn.of("error")[0].message


async def test_a_server_that_is_not_there(chat, monkeypatch):
    with type(chat.api)() as gone:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", gone.url)
    turn = await chat.say("Hi")
    assert turn.of("error")[0].kind == "network" and len(chat.waits) == 4


@on_each_wire
async def test_something_that_is_no_stream(chat):
    turn = await chat.say("Hi", Reply(events=["data: <html>\n\n"]))
    assert turn.of("error")[0].kind == "bad_response"
    await chat.goes_on()


@on_each_wire
@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(refused=True), "refusal"),
        (Reply("Half a", truncated=True), "output_limit"),
        (Reply(reasoning="Only thought", truncated=True), "output_limit"),
        (Reply(calls=[Call("create_quest", '{"title": "Ru')], truncated=True), "output_limit"),
        (Reply(calls=[ADD], truncated=True), "output_limit"),
    ],
)
async def test_a_reply_that_stops_short(chat, grind, reply, reason):
    turn = await chat.say("Go", reply)
    assert (turn.reason, turn.notices) == (reason, [reason])
    await chat.goes_on()
    assert not quests(grind)


@on_each_wire
async def test_an_empty_reply(chat):
    assert (await chat.say("Hi", Reply(" \n"))).notices == ["empty"]
    await chat.goes_on()


@on_each_wire
async def test_bad_calls_are_answered_and_the_turn_goes_on(chat, grind):
    bad = {
        "not valid JSON": Call("create_quest", '{"title": '),
        "not a JSON object": Call("create_quest", "[1]"),
        "title: Field required": Call("create_quest", {}),
        "no tool make_coffee": Call("make_coffee"),
        "no tool multi_tool_use_parallel": Call("multi_tool_use.parallel"),
        "recursion": Call("create_quest", '{"a":' * 500 + "1" + "}" * 500),
        "hex escape": Call("create_quest", '{"title": "\\ud83d"}'),
    }
    turn = await chat.say("Go", Reply(calls=list(bad.values())))
    outputs = {result.id: result.output for result in turn.results if result.is_error}
    for said, call in zip(bad, turn.of("tool-call"), strict=True):
        assert said in outputs[call.id]
    assert (turn.reason, chat.api.refusals, quests(grind)) == ("end", [], [])


@on_each_wire
async def test_invalid_unicode_from_anywhere(chat):
    broken = tool(level=1, name="broken")(lambda: "result \udc80")
    reply = Reply(text="x", calls=[Call("broken")])
    turn = await chat.say("typed \udcff \x00", reply, Reply("said \ud83d"), tools=[broken])
    assert (turn.reason, turn.text) == ("end", "xsaid ?")
    await chat.goes_on()


@on_each_wire
async def test_a_model_that_repeats_itself_is_stopped(chat, grind):
    again = Reply(calls=[Call("log_activity", {"title": "Walk"})])
    turn = await chat.say("Go", *[again] * 9)
    assert turn.reason == "repeating"
    assert [result.is_error for result in turn.results] == [False, False, True, True]
    await chat.goes_on()


async def test_polling_for_news_is_no_loop(chat):
    answers = iter(range(9))
    poll = tool(level=1, changes=False, name="poll")(lambda: f"{next(answers)}%")
    turn = await chat.say("Go", *[Reply(calls=[Call("poll")])] * 6, tools=[poll])
    assert turn.reason == "end" and not any(result.is_error for result in turn.results)


async def test_reasoning_that_the_server_disowns_opens_a_new_epoch(chat):
    await chat.say("Hi", Reply("Hello.", "Signed."))
    stale = Reply(status=400, message="The block is bound to a different conversation.")
    turn = await chat.say("Again", stale, Reply("Fine."))
    assert turn.text == "Fine." and "Signed." not in chat.sent
    assert (await chat.say("Again", stale, stale)).reason == "error"


@on_each_wire
async def test_a_refused_image_is_not_sent_for_ever(chat):
    picture = UserMessage("Look", (attachment("a.png", b"\x89PNG" + bytes(99)),))
    turn = await chat.say(picture, Reply(status=400, message="Could not process image"))
    assert (turn.notices, turn.reason) == (["no_images"], "end")
    await chat.goes_on()
    assert "base64" not in chat.sent and "could not be shown" in chat.sent


@pytest.mark.parametrize("wire", ["completions"])
async def test_a_model_without_thinking_or_tools_still_talks(chat):
    refusals = [
        Reply(status=400, message=f"it does not support {x}") for x in ("thinking", "tools")
    ]
    turn = await chat.say("Hi", *refusals, thinking="high")
    assert (turn.notices, turn.text) == (["no_thinking", "no_tools"], "OK.")
    assert not {"tools", "reasoning_effort"} & chat.body.keys()


async def cancelled_at(type, chat, *args, **options):
    turn = Turn()

    async def listen():
        async for event in chat.events(*args, **options):
            turn.append(event)
            if event.type == type and not task.cancelling():
                task.cancel()

    task = asyncio.create_task(listen())
    with pytest.raises(asyncio.CancelledError):
        await task
    chat.id = turn[-1].conversation
    return turn


@on_each_wire
async def test_cancelling_keeps_the_text_that_arrived(chat):
    reply = Reply(LONG, events_before_cut=6, stall=True)
    turn = await cancelled_at("text-delta", chat, "Count", reply)
    assert turn.reason == "cancelled" and turn.text
    assert archive.transcript(chat.db, chat.id).items[-1].what.text == turn.text
    assert archive.gauge(chat.db, chat.id).spent.unpriced_requests == 1
    await chat.goes_on()
    assert turn.text in chat.sent


@on_each_wire
async def test_cancelling_gives_each_call_one_result(chat, grind):
    @tool(level=1)
    async def hang(context):
        context.stream("started")
        await asyncio.Event().wait()

    calls = [ADD, Call("hang"), Call("create_quest", {"title": "Never"})]
    turn = await cancelled_at("tool-output", chat, "Go", Reply(calls=calls), tools=[hang])
    assert [result.output for result in turn.results[1:]] == [f"{STOPPED}\nstarted", NOT_RUN]
    await chat.goes_on()
    assert [quest["title"] for quest in quests(grind)] == ["Run"]


async def test_leaving_the_loop_at_a_call_stops_it_from_running(chat, grind):
    chat.id = archive.create(chat.db)
    async with aclosing(chat.events("Go", Reply(calls=[ADD]))) as events:
        async for event in events:
            if event.type == "tool-call":
                await asyncio.sleep(0.01)
                break
    await chat.goes_on()
    assert NOT_RUN in chat.sent and not quests(grind)


async def test_two_turns_cannot_share_a_conversation(chat):
    await chat.say("Hi")
    with locked(chat.db, chat.id):
        turn = await chat.say("Butting in")
    assert (turn.reason, turn.of("error")[0].kind) == ("busy", "busy")
    await chat.goes_on()
    assert "Butting in" not in chat.sent


async def test_an_unknown_conversation(chat):
    turn = await chat.say("Hi", conversation="../nope")
    assert "no conversation" in turn.of("error")[0].message and turn.reason == "error"


@on_each_wire
async def test_a_line_that_breaks_is_not_called_a_server_out_of_reach(chat):
    chat.settings["retries"] = 0
    turn = await chat.say("Hi", Reply("A reply of some length", events_before_cut=2, hang_up=True))
    assert turn.of("error")[0].kind == "cut"
