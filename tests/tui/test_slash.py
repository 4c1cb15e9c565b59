"""Each slash command."""

import json

from grind_core.agent import archive
from grind_core.settings import load_settings
from grind_core.vault.trust import grants, trust_level
from grind_tui.slash import all_commands
from tests.support.strict_api import Reply
from tests.tui.saved import numbered, save_conversation


async def test_the_game_commands_use_no_model(using, api, grind, clock):
    async with using() as user:
        await user.send("/add Write the essay #school --difficulty hard")
        await user.see("Added Write the essay", "hard")
        await user.send("/start essay")
        clock.advance(minutes=30)
        await user.send("/stop")
        await user.see("Stopped Write the essay after 30m")
        await user.send("/done essay")
        assert grind("quest", "show", "essay", "--json").json["status"] == "completed"
        await user.send("/undo")
        assert grind("quest", "show", "essay", "--json").json["status"] == "open"
        await user.send("/log Yoga for 45m #health")
        await user.see("Logged Yoga (45m)")
        await user.send("/log Cooked for 6 --on yesterday")
        await user.see("Logged Cooked for 6 (yesterday)")
        await user.send("/start essay")
        clock.advance(hours=9)
        await user.send("/stop done")
        await user.see("When did the work end?")
        await user.type("20m")
        await user.press("enter")
        await user.see("after 20m", "✓ Write the essay")
    assert not api.requests


async def test_mistakes_say_what_to_type(using):
    async with using() as user:
        for line, cure in {
            "/dnoe x": "Did you mean /done?",
            "/done essay --when now": "There is --on, --amount.",
            "/think ": "Say more: /think MESSAGE",
            "/new thing": "/new takes nothing after it.",
            "/thinking lots": "is not one of auto",
            "/model gpt": "Write provider:model",
            "/model openai": "there is no key",
            "/trust 9": "1, 2, 3 or 4",
            "/theme mauve": "/theme alone lists them",
            "/autocompact maybe": "/autocompact on or",
            "/compact": "Nothing has been said",
            "/copy": "There is no reply to copy.",
            "/go home": "The pages are",
        }.items():
            await user.send(line)
            await user.see(cure)
    assert load_settings() == load_settings(model=None, thinking="auto")


async def test_new_and_clear_both_start_the_model_afresh(using, api, db):
    id = save_conversation(db, numbered(20))
    async with using(id) as user:
        await user.send("/clear")
        await user.lose("Answer 19.")
        await user.say("after clearing")
        assert "Answer" not in user.text
        assert "Question" not in json.dumps(api.requests[-1].body["messages"])
        assert user.chat.conversation == id
        await user.press("pageup")
        await user.see("Answer 19.")
        await user.send("/new")
        await user.see("Try")
        await user.say("fresh")
        assert len(api.requests[-1].body["messages"]) == 1
    assert len(archive.recent(db)) == 2


async def test_a_missed_day_is_mended_from_the_chat(using, add, grind, db, clock):
    add("Read daily")
    grind("memory", "add", "Sore knee", "--pin")
    id = save_conversation(db, numbered(1))
    clock.advance(days=1)
    async with using(id, size=(80, 40)) as user:
        assert user.lines[2].strip() == "yesterday"
        await user.say("done read yesterday")
        await user.see("✓ Read (yesterday)")
        await user.send("/skip read")
        await user.see("Skipped Read")
        await user.say("ask @bob about @nope.txt")
        await user.see("There is no file nope.txt")
        assert "no file bob" not in user.text
        await user.send("/memory")
        await user.see("1  Sore knee  pinned")
        await user.press("escape")
        await user.send("/autocompact")
        await user.see("● on")


async def test_sessions_are_searched_resumed_renamed_and_deleted(using, db):
    save_conversation(db, [("Plan the garden", "Start with tomatoes.")])
    save_conversation(db, [("Plan the trip", "Book the train.")])
    async with using(choose=True) as user:
        await user.see("Plan the garden", "Plan the trip")
        await user.type("tomatoes")
        await user.lose("Plan the trip")
        await user.press("ctrl+r", "ctrl+u")
        await user.type("Allotment")
        await user.press("enter")
        await user.see("Allotment", "Conversations")
        await user.press("enter")
        await user.see("◆ Start with tomatoes.")
        await user.send("/sessions")
        await user.press("down", "ctrl+d", "enter")
        assert len(archive.recent(db)) == 2
        await user.press("ctrl+d", "down", "enter", "escape")
        await user.see('Deleted "Allotment"', "Try")
    assert [row.title for row in archive.recent(db)] == ["Plan the trip"]


async def test_compact_usage_and_export(using, api, db, tmp_path):
    api.script += [Reply("They counted."), Reply("Go on.")]
    async with using(save_conversation(db, numbered(6))) as user:
        await user.say("/compact")
        await user.say("next")
        assert "They counted." in json.dumps(api.requests[-1].body["messages"])
        await user.send("/usage")
        await user.see("This conversation         2", "The context holds")
        await user.send("/export chat.md")
        assert "Question 0." in (tmp_path / "chat.md").read_text()
        await user.send("/export chat.md")
        await user.see("exists")
        await user.send("/export")
        assert (tmp_path / "grind-2027-01-04-090000.md").exists()


async def test_settings_take_effect_and_are_kept(using, api, monkeypatch):
    async with using() as user:
        await user.send("/thinking")
        await user.press("down", "down", "enter")
        await user.say("hello")
        await user.say("/think is this hard?")
        await user.say("and this?")
        efforts = [request.body["output_config"]["effort"] for request in api.requests]
        assert efforts == ["low", "high", "low"]
        await user.send("/model compatible:local")
        await user.say("who are you?")
        assert api.requests[-1].wire == "completions"
        await user.send("/model")
        await user.see("● compatible:local", "offline")
        await user.press("escape")
        await user.send("/autocompact off")
        await user.send("/theme")
        await user.press("down")
        assert user.app.theme == "grind-light"
        await user.press("escape")
        assert user.app.theme == "grind-dark"
        await user.send("/theme nord")
    monkeypatch.delenv("GRIND_MODEL")
    kept = load_settings()
    assert (kept.thinking, kept.model) == ("low", "compatible:local")
    assert (kept.auto_compact, kept.theme) == (False, "nord")


async def test_raising_trust_asks_and_lowering_does_not(using, db):
    async with using() as user:
        await user.send("/trust 3")
        await user.see("Raise trust to 3 (Agent)?", "read and search files", "write and edit")
        await user.press("enter")
        assert trust_level(db) == 1
        await user.send("/trust")
        await user.press("end", "enter", "down", "enter")
        await user.see("Let commands use the network?")
        await user.press("enter")
        await user.see("trust 4 Sovereign")
        assert (trust_level(db), grants(db)) == (4, [])
        await user.send("/trust scribe")
        assert trust_level(db) == 2


async def test_help_the_palette_go_and_quit(using):
    async with using(size=(140, 66)) as user:
        await user.send("/help")
        await user.see(*(f"/{name} " for name in all_commands()), "ctrl+o")
        await user.press("escape")
        await user.send("/go skills")
        await user.see("No skills yet")
        await user.press("ctrl+p")
        await user.type("complete a q")
        await user.see("Complete a quest", "/done ·")
        await user.press("enter")
        await user.until(lambda: user.chat.editor.text == "/done ")
        user.chat.run_command("/quit")
        assert user.app.return_code == 0
