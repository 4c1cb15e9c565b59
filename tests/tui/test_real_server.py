"""The chat with a real llama.cpp server, through a real overflow. Opt-in, like `grind ask`'s."""

import pytest

from grind_core.agent import archive
from tests.cli.test_real_server import llama, pytestmark  # noqa: F401
from tests.support.chat import environment
from tests.tui import driver
from tests.tui.saved import save_conversation


@pytest.mark.parametrize("provider", ["anthropic", "openai", "compatible"])
async def test_a_chat_outgrows_the_window_and_goes_on(llama, provider, using, db, monkeypatch):  # noqa: F811
    monkeypatch.setattr(driver, "PATIENCE_SECONDS", 600)
    for name, value in environment(llama).items():
        monkeypatch.setenv(name, value)
    id = save_conversation(db, [("Here are my lap times. " + "12 " * 1500, "Noted.")])

    def said():
        return [item.what for item in archive.transcript(db, id, limit=-1).items]

    # Told of a larger window than there is, Grind can only learn the truth by an overflow.
    settings = {"model": f"{provider}:smol", "context_window": 100_000, "max_output_tokens": 16}
    async with using(id, (140, 40), auto_compact=False, **settings) as user:
        await user.say("What do you make of them?")
        assert (said()[-1].type, said()[-1].kind) == ("error", "overflow")
        await user.see("✗")
        await user.send("/autocompact on")
        await user.say("Please say hello.")
        notes = [one for one in said() if one.type == "notice" and one.kind == "compaction"]
        replies = [one for one in said() if one.type == "assistant"]
        assert notes and len(replies) > 1
        await user.see(notes[0].message[:30])
        assert replies[-1].text.strip() in [one.text.strip() for one in user.chat.transcript.blocks]
