"""The input: lines, history, pastes and completion."""

import json

from tests.tui.saved import numbered, save_conversation


def last_sent(api):
    return json.dumps(api.requests[-1].body["messages"][-1])


async def test_several_lines_and_history(using, api, db):
    async with using(save_conversation(db, numbered(1))) as user:
        editor = user.chat.editor
        await user.type("one")
        await user.press("ctrl+j")
        await user.type("two\\")
        await user.press("enter")
        await user.type("three")
        await user.press("enter")
        await user.finish()
        assert r"one\ntwo\nthree" in last_sent(api)
        await user.type("draft")
        await user.press("up")
        assert editor.text == "one\ntwo\nthree"
        await user.press("up", "up", "up")
        assert editor.text == "Question 0."
        await user.press("down", "down")
        assert editor.text == "draft"
        await user.press("ctrl+c")
        assert editor.text == ""
        await user.press("enter")
        assert len(api.requests) == 1


async def test_a_paste_is_never_sent_or_obeyed_by_itself(using, api, grind):
    async with using() as user:
        await user.paste("/add Trap\r\x1b[2Jsecond line\r")
        assert user.chat.editor.text == "/add Trap\n\\x1b[2Jsecond line\n"
        assert not api.requests
        await user.press("enter")
        await user.finish()
        assert "/add Trap" in last_sent(api)
    assert grind("quest", "list", "--json").json == []


async def test_a_large_paste_is_a_label_and_is_sent_whole(using, api):
    async with using() as user:
        await user.type("log: ")
        await user.paste("\n".join(f"line {n}" for n in range(500)))
        assert user.chat.editor.text == "log: [Pasted #1: 500 lines]"
        await user.press("enter")
        await user.finish()
        assert all(f"line {n}" in last_sent(api) for n in (0, 250, 499))
        await user.see("characters in all")
        await user.press("up", "enter")
        await user.finish()
        assert "line 250" in last_sent(api)


async def test_commands_and_quests_are_completed(using, add, grind):
    add("Read the report")
    add("Read a novel")
    async with using() as user:
        editor = user.chat.editor
        await user.type("/do")
        await user.see("/done QUEST")
        await user.press("enter")
        assert editor.text == "/done "
        await user.type("rea")
        await user.see("Read the report", "Read a novel")
        await user.press("enter")  # nobody chose, so neither is guessed at
        await user.see("matches 2 quests")
        await user.type("/done nov")
        await user.press("tab")
        assert editor.text == "/done Read a novel"
        await user.press("enter")
        await user.see("✓ Read a novel")
        await user.type("how is rep")
        await user.press("tab")
        assert editor.text == "how is Read the report "
        await user.press("ctrl+c", "/", "escape")
        await user.lose("/add QUEST")
        await user.press("s", "t", "a")
        await user.click("/start QUEST")
        await user.click("Read the report", last=True)
        assert editor.text == "/start Read the report"


async def test_ctrl_c_twice_quits(using):
    async with using() as user:
        await user.press("ctrl+c")
        await user.see("again to quit")
        assert user.app.return_code is None
        user.chat.action_interrupt()
        assert user.app.return_code == 0
