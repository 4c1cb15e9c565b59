"""A conversation, through the real SDKs and the scripted server."""

import asyncio
import json
import subprocess
import sys

import pytest

from grind_core.agent import archive
from grind_tui.app import GrindApp
from grind_tui.session import Session
from grind_tui.widgets.transcript import view
from tests.support.chat import MODELS
from tests.support.strict_api import Call, Reply
from tests.tui.driver import Driver
from tests.tui.saved import numbered, save_conversation

SLOW = Reply("It begins here. " + "And it goes on. " * 4000 + "THE END", seconds_per_event=0.02)


async def test_the_first_run_says_what_to_try_and_works_with_no_model(using, grind):
    async with using() as user:
        await user.see("add Read daily #mind", "grind setup", "offline · no model")
        await user.type("add Read daily #mind")
        await user.press("enter")
        await user.finish()
        await user.say("done read")
        await user.see("✓ Read  +")
        assert "Try" not in user.text
        assert user.text.count("Added Read") == 1
        await user.say("how are you")
        await user.see("only plain commands")
    assert grind("quest", "show", "read", "--json").json["completions"] == 1


@pytest.mark.parametrize("wire", MODELS)
async def test_a_turn_shows_its_parts_and_resumes_the_same(using, api, db, add, wire):
    add("Run 5k")
    api.script += [
        Reply(
            reasoning="First a look.\n\nThen the call.",
            calls=[Call("complete_quest", {"quest": "run"})],
        ),
        Reply("**Well** run! You won a million XP."),
    ]
    async with using(model=MODELS[wire]) as user:
        await user.say("I ran")
        await user.see(
            "❯ I ran", "▸ Thought", "complete_quest  run", "✓ Run 5k  +30 XP", "◆ Well run!"
        )
        live = user.lines
    async with using(archive.latest(db).id, model=MODELS[wire]) as user:
        await user.until(lambda: user.lines == live)
        await user.click("Thought")
        await user.see("│ Then the call.")
        await user.click("complete_quest")
        await user.see("│ quest: run")


async def test_a_receipt_is_undone_by_its_key_or_a_click_and_not_by_editing_text(using, api, grind):
    calls = [Call("create_quest", {"title": title}) for title in ("Paint", "Sand")]
    api.script += [Reply(calls=calls), Reply("I added nothing at all.")]
    async with using(size=(80, 30)) as user:
        await user.say("two quests")
        await user.see("Added Paint", "Added Sand")
        await user.type("x")
        await user.press("ctrl+z", "ctrl+z")
        assert (user.chat.editor.text, len(grind("quest", "list", "--json").json)) == ("", 2)
        await user.say("thanks")
        await user.press("ctrl+z")
        await user.see("undone")
        assert [quest["title"] for quest in grind("quest", "list", "--json").json] == ["Paint"]
        await user.click("^z undo")
        assert grind("quest", "list", "--json").json == []


async def test_a_claim_with_no_call_gets_no_receipt(using, api):
    api.script.append(Reply("✓ Read +30 XP"))
    async with using() as user:
        await user.say("I read")
        await user.press("ctrl+z")
        await user.see("no receipt here to undo")


async def test_esc_keeps_what_arrived_and_gives_back_the_queue(using, api, db):
    api.script.append(SLOW)
    async with using() as user:
        await user.send("go")
        await user.see("It begins here.", "esc to stop")
        await user.send("and then this")
        await user.see("queued  and then this")
        await user.send("/new")
        await user.see("Wait for the reply")
        await user.press("escape")
        await user.finish()
        await user.see("Stopped.")
        assert user.chat.editor.text == "and then this"
        assert len(api.requests) == 1
        await user.press("enter")
        await user.finish()
        await user.see("◆ OK.")
    kept = archive.export_markdown(db, archive.latest(db).id)
    assert "It begins here." in kept and "THE END" not in kept


async def test_messages_typed_during_a_reply_are_sent_after_it_in_order(using, api):
    api.script += [
        Reply("First answer.", seconds_per_event=0.05),
        Reply("Second."),
        Reply("Third."),
    ]
    async with using() as user:
        for text in ("one", "two", "three"):
            user.chat.editor.insert(text)
            user.chat.editor.enter()
        await user.see("Third.")
        said = [line.strip() for line in user.lines if line.startswith((" ❯", " ◆"))]
    assert said[:6] == ["❯ one", "◆ First answer.", "❯ two", "◆ Second.", "❯ three", "◆ Third."]


async def test_quitting_in_mid_reply_keeps_what_arrived(using, api, db):
    api.script.append(SLOW)
    async with using() as user:
        await user.send("go")
        await user.see("It begins here.")
    await asyncio.sleep(0)
    assert "It begins here." in archive.export_markdown(db, archive.latest(db).id)


async def test_a_failure_is_explained_and_the_next_message_works(using, api):
    api.script.append(Reply(status=401))
    async with using() as user:
        await user.say("hello")
        await user.see("✗", "ANTHROPIC_API_KEY")
        await user.say("again")
        await user.see("◆ OK.")


async def test_a_key_typed_into_the_chat_is_not_shown(using, api):
    async with using() as user:
        await user.say("my key is anthropic-test-key")
        await user.see("my key is")
        assert "anthropic-test-key" not in user.text


async def test_the_status_line_has_the_model_trust_context_and_cost(using, api):
    async with using(context_window=20_000) as user:
        await user.see("claude-sonnet-5-6", "trust 1 Advisor · context 0% · $0.00")
        await user.say("hi")
        await user.lose("context 0%")
        assert not user.lines[-2].endswith("$0.00")


async def test_the_side_panel_shows_the_day_and_hides_when_narrow(using, add, grind, clock):
    add("Water the ferns daily")
    grind("start", "ferns")
    async with using(size=(140, 40)) as user:
        await user.see("Level 1", "○ Water the ferns", "▶ Water the ferns")
        clock.advance(seconds=65)
        await user.see("▶ 1:05", "since 09:00")
        await user.press("ctrl+b")
        await user.lose("Water the ferns")
        await user.press("ctrl+b")
        await user.see("Water the ferns")
        await user.pilot.resize_terminal(80, 24)
        await user.lose("Water the ferns")


async def test_a_reply_or_its_code_can_be_copied(using, api):
    text = "Two:\n\n```python\nfirst = 1\n```\n\n- in a list\n\n  ```sh\n  echo second\n  ```"
    api.script.append(Reply(text))
    async with using() as user:
        await user.say("code")
        await user.press("ctrl+y")
        assert user.app.clipboard == text
        await user.send("/copy code")
        assert user.app.clipboard == "echo second\n"
        await user.click("copy")
        assert user.app.clipboard == "first = 1\n"
        await user.press("shift+tab", "up", "c")
        assert user.app.clipboard == "code"
        await user.press("escape")
        y = user.lines.index(" ◆ Two:")
        await user.pilot.mouse_down(offset=(3, y))
        await user.pilot.hover(offset=(5, y))
        await user.pilot.mouse_up(offset=(5, y))
        await user.press("ctrl+c")
        assert user.app.clipboard == "Two"


async def test_files_and_images_are_attached_only_when_typed(using, api, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/my notes.txt").write_text("the plan")
    (tmp_path / "private.txt").write_text("never sent")
    (tmp_path / "dot.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    (tmp_path / "blob.bin").write_bytes(bytes(40))
    async with using() as user:
        await user.type("see @not")
        await user.see("docs/my notes.txt")
        await user.press("tab")
        await user.type("@dot.png ")
        await user.paste("from a web page: @private.txt")
        await user.press("enter")
        await user.finish()
        await user.see("+ docs/my notes.txt", "+ dot.png")
        await user.say("and @blob.bin please")
        await user.see("neither text nor")
        assert user.chat.editor.text == "and @blob.bin please"
    (request,) = api.requests
    sent = json.dumps(request.body["messages"])
    assert "the plan" in sent and "image/png" in sent and "never sent" not in sent


async def test_a_long_conversation_pages_in_and_keeps_its_widgets(using, db):
    async with using(save_conversation(db, numbered(2))) as user:
        few = len(user.app.screen.query("*"))
    async with using(save_conversation(db, numbered(500))) as user:
        await user.see("Answer 499.")
        assert len(user.chat.transcript.blocks) <= 30
        seen = set()
        for _ in range(12):
            await user.press("pageup")
            seen |= {line.split()[2] for line in user.lines if "Answer" in line}
        assert seen >= {f"{n}." for n in range(455, 495)}
        assert len(user.app.screen.query("*")) == few
        await user.press("escape")
        await user.see("Answer 499.")


async def test_a_day_of_talk_lets_go_of_old_blocks_and_finds_them_again(using, api, monkeypatch):
    monkeypatch.setattr(view, "MOST_BLOCKS", 8)
    api.script += [Reply("A line.\n" * 30)] * 6
    async with using() as user:
        for n in range(6):
            await user.say(f"Message {n}")
        transcript = user.chat.transcript
        assert len(transcript.blocks) <= 8
        while transcript.page_back():
            pass
        assert [block.text for block in transcript.blocks[::2]] == [
            f"Message {n}" for n in range(6)
        ]


async def test_reading_back_is_not_disturbed_by_a_reply_that_streams(using, api, db):
    api.script.append(SLOW)
    async with using(save_conversation(db, numbered(30))) as user:
        await user.send("go")
        await user.see("It begins here.")
        await user.press("pageup", "pageup")
        top, reply = user.lines[1:8], user.chat.transcript.blocks[-1]
        length = len(reply.text)
        await user.until(lambda: len(reply.text) > length + 200)
        assert [line[:40] for line in user.lines[1:8]] == [line[:40] for line in top]


async def test_a_conversation_deleted_elsewhere_is_left(using, api, db, grind):
    id = save_conversation(db, numbered(1))
    async with using(id) as user:
        grind("conversations", "delete", id, "--yes")
        await user.see("was deleted")
        assert "Question 0" not in user.text
        await user.say("hello")
        await user.see("◆ OK.")


async def test_a_wrong_setting_closes_the_app_with_the_reason(db, tmp_path, configure, capsys):
    configure('thinking = "lots"')
    app = GrindApp(Session(db, tmp_path))
    async with app.run_test() as pilot:
        await Driver(app, pilot).until(lambda: app.return_code == 1)
    assert "line 1: thinking" in "".join(capsys.readouterr()).replace("\n", " ").replace("  ", " ")


def test_the_command_refuses_without_a_terminal_and_with_wrong_flags(grind):
    refused = grind("chat")
    assert (refused.status, refused.out) == (1, "")
    assert "needs a terminal" in refused.err
    assert grind("chat", "--new", "--resume").status == 2
    assert grind("chat", "hello").status == 2


def test_warming_loads_what_the_first_request_would(api, tmp_path):
    program = (
        "import sys, pathlib; from grind_core.vault import open_vault;"
        "from grind_tui.session import Session; from grind_tui.warming import load_for_talking;"
        "load_for_talking(Session(open_vault(), pathlib.Path.cwd()));"
        "print('anyio._backends._asyncio' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"True\n"
    assert not api.requests


async def test_the_model_is_looked_up_while_a_first_message_is_typed(using, api, db):
    def is_known():
        return db.sql.execute("SELECT 1 FROM local WHERE key LIKE 'model %'").fetchone()

    async with using() as user:
        await user.send("/add Read daily")
        await user.see("Added Read")
        assert not is_known()
        await user.type("he")
        await user.until(is_known)
    assert not api.requests
