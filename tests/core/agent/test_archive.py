"""Reading saved conversations, attachments and the offline companion."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grind_core.agent import archive, warm_up
from grind_core.agent.attachments import attachment, with_mentions
from grind_core.agent.offline import read_command
from grind_core.errors import GrindError
from grind_core.settings import load_settings
from tests.support.strict_api import Call, Reply


async def test_pages_from_the_end_add_up_to_what_was_shown_live(chat):
    live = []
    for n in range(4):
        calls = [Call("create_quest", {"title": f"Job {n}"}), Call("get_status")]
        turn = await chat.say(f"Turn {n}", Reply("Adding.", "Thought.", calls))
        live += [event for event in turn if event.type in ("tool-call", "tool-result")]
    items, before = [], None
    while True:
        page = archive.transcript(chat.db, chat.id, before, limit=2)
        assert page.items[0].what.type in ("user", "assistant") and len(page.items) <= 6
        items, before = [item.what for item in page.items] + items, page.before
        if before is None:
            break
    assert [item for item in items if item.type.startswith("tool")] == live
    assert items[:2] == [
        archive.Said("Turn 0", ()),
        archive.Spoke("Adding.", "Thought.", chat.settings["model"]),
    ]


async def test_listing_searching_renaming_and_exporting(chat):
    archive.create(chat.db)
    await chat.say("Plan the\nmarathon", Reply(calls=[Call("recall", {"query": "```"})]))
    first = chat.id
    await chat.say("Groceries", Reply("Buy marzipan."), conversation=None)
    await chat.say("Nightly job", conversation=None, actor="rule")
    assert [row.title for row in archive.recent(chat.db)] == [
        "Nightly job",
        "Groceries",
        "Plan the marathon",
    ]
    assert archive.latest(chat.db).title == "Groceries"
    assert [hit.excerpt for hit in archive.search(chat.db, "buy marz")] == ["Buy marzipan."]
    archive.rename(chat.db, first[:7], "Berlin")
    assert [hit.conversation.id for hit in archive.search(chat.db, "berl")] == [first]
    markdown = archive.export_markdown(chat.db, first)
    assert markdown.startswith("# Berlin\n\n## You, 2027-01-04 09:00\n\nPlan the\nmarathon")
    assert '````\n{"query": "```"}\n````' in markdown and "<game>" not in markdown


async def test_warming_up_sends_nothing(chat):
    warm_up(load_settings(**chat.settings))
    warm_up(load_settings(model="groq"))
    assert not chat.api.requests
    await chat.goes_on()


def test_mentions_attach_files_and_leave_other_words_alone(tmp_path):
    (tmp_path / "my notes.txt").write_text("\ufeffnotes")
    (tmp_path / "shot").write_bytes(b"\xff\xd8\xff\0")
    message = with_mentions('See @"my notes.txt" and @shot, then tell @sam or a@shot', tmp_path)
    text, image = message.attachments
    assert (text.text, image.name, image.media_type) == ("notes", "shot", "image/jpeg")
    for data in (b"\0\1\2", b"%PDF-1.7", b"\x89PNG" + bytes(4_000_000)):
        with pytest.raises(GrindError, match=r"^thing is "):
            attachment("thing", data)


async def test_offline_commands_become_the_same_calls(chat, grind):
    chat.settings["model"] = "offline"
    turn = await chat.say(["add read daily", "Add essay", "start essay", "stop", "done read."])
    names = ["create_quest", "create_quest", "start_timer", "stop_timer", "complete_quest"]
    assert [result.name for result in turn.results if not result.is_error] == names
    assert "+30 XP" in turn.text and not turn.of("usage") and not turn.notices
    assert "essay" in (await chat.say("What’s due?")).text
    assert "+20 XP" in (await chat.say("log walk for 30 min")).text
    await chat.say("undo")
    assert grind("status", "--json").json["xp"] == 30
    assert not chat.api.requests
    chat.settings["model"] = "anthropic"
    await chat.goes_on()


async def test_offline_reminds_and_rests(chat, grind):
    chat.settings["model"] = "offline"
    typed = ["add read daily", "Pause read until friday", "resume read", "skip read"]
    turn = await chat.say([*typed, "remind me to check in on mum in 1 minute", "How am I doing?"])
    assert [result.is_error for result in turn.results] == [False] * 6
    assert turn.of("tool-call")[4].input == {"text": "check in on mum", "at": "in 1 minute"}
    assert not (await chat.say(["skip read until friday", "remind me to log in"])).results


async def test_offline_never_guesses(chat, grind):
    await chat.say("add something", Reply(status=401))  # said to a model, and never answered
    chat.settings["model"] = "offline"
    for text in ("I think I read", "add read?", "don't add x", "add a\nadd b", "undo everything"):
        turn = await chat.say(text)
        assert not turn.results and "grind setup" in turn.text and "no model" in turn.text
    await chat.say(["add Read book", "add Read paper"])
    assert (await chat.say("done read")).results[0].is_error
    assert len(grind("quest", "list", "--json").json) == 2


@given(st.sampled_from(["add ", "skip ", "log ", "done ", "undo", ""]), st.text())
def test_no_question_is_taken_for_a_change(verb, rest):
    command = read_command(f"{verb}{rest}?")
    assert command is None or command[0] in ("get_status", "list_quests", "recall")
