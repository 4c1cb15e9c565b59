"""The approval prompt, with the real gate behind it."""

import asyncio
import json

import pytest

from grind_core.vault.trust import set_trust_level, standing_answers
from grind_tui.screens.dialogs import approval
from tests.support.gate import needs_sandbox
from tests.support.strict_api import Call, Reply
from tests.tui.saved import numbered, save_conversation


@pytest.fixture(autouse=True)
def trusted(db):
    set_trust_level(db, 3)


def write(name, content="hello\n"):
    return Call("write_file", {"path": name, "content": content})


def files(folder):
    return sorted(path.name for path in folder.glob("*.txt"))


async def test_two_calls_in_one_step_are_asked_one_after_the_other(using, api, tmp_path):
    api.script.append(Reply(calls=[write("a.txt", "alpha\n"), write("b.txt", "beta\n")]))
    async with using() as user:
        await user.send("write both")
        await user.approval()
        await user.see("Allow write_file?", "│ +alpha")
        assert files(tmp_path) == []
        await user.press("y")
        await user.see("│ +beta")
        await user.approval()
        await user.press("r")
        await user.type("not that one")
        await user.press("enter")
        await user.finish()
        await user.see("● write_file  a.txt", "+1 −0", "✗ write_file  b.txt")
    assert files(tmp_path) == ["a.txt"]
    assert "not that one" in json.dumps(api.requests[-1].body["messages"])


async def test_a_lasting_answer_by_mouse_covers_the_next_edit(using, api, db, tmp_path):
    api.script.append(Reply(calls=[write("a.txt"), write("b.txt")]))
    async with using() as user:
        await user.send("write both")
        await user.approval()
        await user.click("Yes to all edits, for this conversation")
        await user.finish()
        assert {one.conversation for one in standing_answers(db)} == {user.chat.conversation}
    assert files(tmp_path) == ["a.txt", "b.txt"]


async def test_esc_refuses_and_stops_the_turn(using, api, tmp_path):
    api.script.append(Reply(calls=[write("a.txt"), write("b.txt")]))
    async with using() as user:
        await user.send("write both")
        await user.approval()
        await user.press("f2", "escape")
        await user.finish()
        await user.see("Stopped.", "Say something")
    assert (files(tmp_path), len(api.requests)) == ([], 1)


async def test_keys_meant_for_something_else_are_no_answer(using, api, tmp_path, monkeypatch):
    monkeypatch.setattr(approval, "ARMING_SECONDS", 3600)
    api.script.append(Reply(calls=[write("a.txt")], seconds_per_event=0.02))
    async with using() as user:
        user.chat.editor.insert("write it")
        user.chat.editor.enter()
        await user.type("and")
        await user.see("Send or clear your message")
        await user.type(" yes")
        assert user.chat.editor.text == "and yes"
        await user.press("ctrl+u")
        await user.see("Allow write_file?")
        await user.press("y", "enter", "tab", "enter")
        await user.see("Allow write_file?")
    await asyncio.sleep(0)
    assert files(tmp_path) == []


async def test_the_question_waits_while_another_page_is_in_view(using, api, db):
    api.script.append(Reply(calls=[write("a.txt")], seconds_per_event=0.02))
    async with using() as user:
        user.chat.editor.insert("write it")
        user.chat.editor.enter()
        await user.app.action_open("today")
        await user.see("F1 goes to the chat")
        await user.press("a")
        await user.see("New quest")
        await user.press("escape", "f1")
        await user.see("Allow write_file?")
    assert standing_answers(db) == []


async def test_a_lasting_answer_takes_enter_and_is_named(using, api, db, monkeypatch):
    api.script.append(Reply(calls=[write("a.txt")]))
    async with using() as user:
        await user.send("write it")
        await user.approval()
        monkeypatch.setattr(approval, "ARMING_SECONDS", 0.5)
        for key in "a", "p", "i", "y", "enter":  # a sentence, typed without looking
            user._post(key)
        await user.until(lambda: not user.app.screen.is_armed)
        await user.approval()
        assert standing_answers(db) == []
        await user.press("E", "enter")
        await user.finish()
        await user.see("Allowed from now on in this workspace: all edits")
    assert [one.conversation for one in standing_answers(db)] == [""]


async def test_the_question_leaves_the_models_reason_in_view(using, api, db):
    api.script.append(Reply("I need a file for that.", calls=[write("a.txt")]))
    async with using(save_conversation(db, numbered(9))) as user:
        await user.send("write it")
        await user.see("Allow write_file?", "I need a file for that.")


async def test_an_edit_is_undone_from_its_card_and_the_model_is_told(using, api, tmp_path):
    api.script.append(Reply(calls=[write("a.txt")]))
    async with using() as user:
        await user.send("write it")
        await user.approval()
        await user.press("y")
        await user.finish()
        await user.see("✓ Created a.txt", "^z undo")
        await user.press("ctrl+z")
        await user.see("undone", "Removed")
        assert files(tmp_path) == []
        await user.say("is it there?")
    told = json.dumps(api.requests[-1].body["messages"][-1])
    assert "The user undid your changes" in told and "a.txt (1 change)" in told


async def test_a_long_request_says_what_is_out_of_view_and_all_of_it_can_be_read(using, api):
    api.script.append(Reply(calls=[write("a.txt", "x\n" * 30 + "y" * 300 + "\x1b[8mhidden\n")]))
    async with using() as user:
        await user.send("write")
        await user.approval()
        await user.see("more lines · pgdn", "No, and say why")
        await user.press("pagedown", "pagedown", "pagedown")
        await user.see(r"\x1b[8mhidden")
        assert "more lines" not in user.text


@needs_sandbox
async def test_a_command_shows_its_output_while_it_runs(using, api, tmp_path):
    command = "echo $((6 * 7)) so far; until [ -e go ]; do sleep 0.02; done; exit 3"
    api.script.append(Reply(calls=[Call("bash", {"command": command})]))
    async with using() as user:
        await user.send("run it")
        await user.approval()
        await user.see(command)
        await user.press("enter")
        await user.see("│ 42 so far")
        (tmp_path / "go").touch()
        await user.finish()
        await user.see("exit 3  ▸")
        assert "42 so far" not in user.text
        await user.press("ctrl+o")
        await user.see("│ 42 so far")
