"""Making room without losing anything."""

import json

import pytest

from grind_core.agent import archive
from grind_core.agent.conversation import Conversation
from grind_core.models.messages import ToolMessage
from grind_core.tools.tool import tool
from tests.support.chat import on_each_wire
from tests.support.strict_api import Call, Reply

BIG = "".join(f"line {n:05} of a very long report\n" for n in range(2500))  # 20,000 tokens


@tool(level=1, changes=False)
def report(size: int, n: int):
    return BIG[:size]


def is_summary(request):
    return "tools" not in request.body


def summaries(chat):
    return [request for request in chat.api.requests if is_summary(request)]


def play(chat, *replies, summary=Reply("THE SUMMARY")):  # noqa: B008
    """Script the turn, and answer summary requests whenever they come."""
    left = iter(replies)
    chat.api.otherwise = lambda r: summary if is_summary(r) else next(left, Reply("OK."))


def stored(chat):
    return [item.what for item in archive.transcript(chat.db, chat.id, limit=-1).items]


def reports(count, size):
    calls = ([Call("report", {"size": size, "n": n})] for n in range(count))
    return [Reply(reasoning="Next.", calls=step) for step in calls]


@on_each_wire
async def test_compacting_now_is_saved_and_deletes_nothing(chat):
    await chat.say("My dog is Rex", Reply("Noted.", "Signed."))
    await chat.say("Second")
    before = stored(chat)
    turn = await chat.compact(Reply("They have a dog."))
    assert (turn.notices[-1], len(turn.of("usage")), turn.reason) == ("compaction", 1, "end")
    assert "My dog is Rex" in chat.sent
    await chat.goes_on()
    assert "They have a dog." in chat.sent and "Rex" not in chat.sent
    assert "<game>" in chat.sent  # told again, since the message that held it is gone
    assert stored(chat)[: len(before)] == before


@on_each_wire
async def test_it_triggers_on_the_providers_count_and_not_again_at_once(chat):
    chat.settings["context_window"] = 20_000
    play(chat, Reply("word " * 4000, prompt_tokens=3000), Reply("Short.", prompt_tokens=17_000))
    for text in ("One", "Two"):
        await chat.say(text)
    assert not summaries(chat)
    assert "compaction" in (await chat.say("Three")).notices
    play(chat, *[Reply("Short.", prompt_tokens=17_000)] * 3)
    for text in ("Four", "Five", "Six"):
        assert not (await chat.say(text)).notices


@on_each_wire
async def test_it_runs_in_the_middle_of_a_long_turn(chat, grind):
    grind("memory", "add", "Allergic to nuts", "--pin")
    chat.api.window = chat.settings["context_window"] = 8000
    play(chat, *reports(14, 2500), Reply("All read."))
    turn = await chat.say("Read all the reports", tools=[report])
    assert (turn.reason, turn.text, len(turn.results)) == ("end", "All read.", 14)
    assert 2 <= turn.notices.count("compaction") <= 4
    assert not chat.api.refusals
    for request in chat.api.requests:
        sent = json.dumps(request.body)
        assert is_summary(request) or ("Read all the reports" in sent and "Allergic" in sent)


@on_each_wire
async def test_at_each_possible_point_and_after_a_restart(chat):
    two = [Call("recall", {"query": "a"}), Call("get_status")]
    script = [
        Reply("First.", "Think.", two),
        Reply(reasoning="More.", calls=two[:1]),
        Reply("End."),
    ]
    for cut in range(1, 9):
        chat.id = None
        await chat.say("One", *script)
        await chat.say("Two")
        held = Conversation(chat.db, chat.id)
        held.compact("A summary.", held.messages[cut:], "")
        await chat.goes_on()
        assert "Think." not in chat.sent


async def test_the_chosen_cut_never_parts_a_call_from_its_result(chat):
    for size in range(200, 3000, 400):
        chat.id, chat.settings["context_window"] = None, 200_000
        calls = [Call("report", {"size": size, "n": n}) for n in range(3)]
        await chat.say("Go", Reply(calls=calls), Reply(calls=calls[:2]), tools=[report])
        chat.settings["context_window"] = 8000
        await chat.compact()
        kept = Conversation(chat.db, chat.id).messages
        assert not kept or not isinstance(kept[0], ToolMessage)


@on_each_wire
async def test_a_huge_result_and_a_failing_summary(chat):
    chat.api.window = chat.settings["context_window"] = 8000
    play(chat, *reports(6, len(BIG)), summary=Reply(status=500))
    turn = await chat.say("Read it", tools=[report])
    notes = {notice.kind: notice.message for notice in turn.of("notice")}
    assert "82,500 characters" in notes["cut"] and "left out" in notes["compaction"]
    assert "digest" in notes["compaction"] and turn.reason == "end"
    await chat.goes_on()
    assert not chat.api.refusals and "Read it" in chat.sent
    assert [what.output for what in stored(chat) if what.type == "tool-result"] == [BIG] * 6


async def test_the_model_can_page_through_what_was_cut(chat):
    await chat.say("Read it", *reports(1, len(BIG)), tools=[report])
    shown = chat.body["messages"][-1]["content"][0]["content"]
    head, _, rest = shown.partition("\n[50,500 characters left out: use_tool read_more ")
    place, pages = json.loads(rest[: rest.index("]")]), [head]
    while place["offset"] < len(BIG):
        more = Call("use_tool", {"name": "read_more", "input": place})
        page = (await chat.say("More", Reply(calls=[more]))).results[0].output
        pages.append(page.rpartition("\n[")[0])
        place["offset"] += len(pages[-1])
    assert "".join(pages) == BIG and page.endswith("[End]")
    elsewhere = Call("read_more", {"id": place["id"]})
    assert (await chat.say("Hi", Reply(calls=[elsewhere]), conversation=None)).results[0].is_error


@on_each_wire
async def test_a_history_larger_than_the_window_is_summarised_in_parts(chat):
    for number in range(12):
        await chat.say(f"Chapter {number}: " + "words " * 900)
    chat.api.window = 8000  # the server shrank, and says so only by refusing
    play(chat)
    turn = await chat.say("Go on")
    assert (turn.reason, chat.api.refusals) == ("end", ["too long"])
    read = json.dumps([request.body for request in summaries(chat)])
    assert len(summaries(chat)) > 2 and all(f"Chapter {n}:" in read for n in range(11))
    assert "THE SUMMARY" in json.dumps(summaries(chat)[1].body)
    await chat.goes_on()
    assert chat.api.refusals == ["too long"]  # the real window is remembered


@on_each_wire
@pytest.mark.parametrize("unit", ["word ", "漢字かな"])
async def test_one_message_larger_than_the_window(chat, unit):
    chat.api.window = 8000
    play(chat)
    turn = await chat.say(unit * 20_000)
    assert turn.reason == "end" and "cut" in turn.notices
    await chat.goes_on()


async def test_a_window_too_small_for_the_tools_is_an_error_that_says_so(chat):
    chat.api.window = 1000
    play(chat)
    turn = await chat.say("Hi")
    assert "larger window" in turn.of("error")[0].message and len(chat.api.requests) <= 5


async def test_with_auto_compaction_off_an_overflow_says_what_to_do(chat):
    chat.settings["auto_compact"], chat.api.window = False, 6000
    for _ in range(5):
        turn = await chat.say("words " * 900)
    assert "/compact" in turn.of("error")[0].message and not summaries(chat)
    await chat.compact()
    await chat.goes_on()


async def test_clearing_keeps_the_transcript(chat):
    await chat.say("My dog is Rex")
    archive.clear(chat.db, chat.id)
    await chat.goes_on()
    assert "Rex" not in chat.sent and stored(chat)[0].text == "My dog is Rex"


async def test_an_outage_costs_no_context(chat, monkeypatch):
    await chat.say("My dog is Rex", Reply("words " * 3000))
    with type(chat.api)() as gone:
        monkeypatch.setenv("OLLAMA_HOST", gone.url)
        monkeypatch.setenv("GRIND_BASE_URL", gone.url)
    usual = dict(chat.settings)
    for settings in ({"model": "ollama:x"}, {"model": "compatible:x", "context_window": 4096}):
        chat.settings = settings | {"retries": 0}
        assert (await chat.say("Hello?")).of("error")[0].kind == "network"
    chat.settings = usual
    await chat.goes_on()
    assert "words " * 3000 in chat.sent


async def test_a_summary_request_that_overflows_is_split_finer(chat):
    for number in range(4):
        await chat.say(f"Chapter {number}: " + "words " * 500)
    chat.api.window, chat.settings["context_window"] = 2500, 100_000
    play(chat)
    turn = await chat.compact()
    assert chat.api.refusals == ["too long"] and "Summarised" in turn.of("notice")[-1].message
