"""Anyone's text is shown as text, and breaks nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.theme import BUILTIN_THEMES

from grind_core.agent import events
from grind_core.tools.approval import ApprovalRequest
from grind_tui import themes
from grind_tui.ink import Ink
from grind_tui.screens.dialogs.approval import Approval
from grind_tui.widgets.transcript.markdown import MarkdownLines
from grind_tui.widgets.transcript.pen import Pen
from grind_tui.widgets.transcript.scribe import Scribe
from tests.tui.saved import save_conversation

MARKUP = "[b]x[/nope][@click=app.quit]["
STRANGE = f"{MARKUP} \x1b[2J\x07 漢字🎉 \u202e"
MEGABYTE = STRANGE + "x" * 1_000_000
INK = Ink(themes.DARK.to_color_system().generate())


def assert_intact(user):
    width, height = user.app.size
    with user.app._context():
        lines = [strip.text for strip in user.strips]
    assert [cell_len(line) for line in lines] == [width] * height
    assert not set("".join(lines)) & set("\x1b\x07\u202e\r\n\t")


async def test_titles_on_every_page_and_dialog(using, add, grind, db):
    add(STRANGE + "長" * 100, literal=True, due="today", skills=["[b]漢"], note=STRANGE * 100)
    grind("rewards", "add", STRANGE, "--cost", "1")
    save_conversation(db, [(MEGABYTE, "OK")])
    async with using(size=(140, 40), companion_name=MARKUP) as user:
        for keys in (
            "f1",
            "f2",
            "e",
            "escape t",
            "f3",
            "n",
            "escape delete",
            "escape f4",
            "f5",
            "f1 ctrl+r",
        ):
            await user.press(*keys.split())
            await user.see(MARKUP)
            assert_intact(user)
        await user.press("escape")
        await user.type("/done ")
        assert_intact(user)
        await user.paste(MEGABYTE)
        await user.press("enter")
        await user.see("No quest matches")
        assert_intact(user)


async def test_every_part_of_a_turn(using):
    async with using(size=(100, 30)) as user:
        transcript = user.chat.transcript
        for text in (STRANGE, MEGABYTE):
            for part in (
                [events.ReasoningDelta(text)],
                [events.TextDelta(text)],
                [events.TextDelta(f"```{STRANGE}\n{text}\n```")],
                [events.TextDelta(f"| a |\n|---|\n| {text} |")],
                [events.ToolCalled("1", text, {text: text}), events.ToolOutput("1", text)],
                [events.ToolCalled("1", "t", {}), events.ToolReturned("1", "t", text, True)],
                [
                    events.ToolCalled("1", "t", {}),
                    events.ToolReturned("1", "t", "", False, {"diff": text}),
                ],
                [events.Notice("retry", text)],
                [events.Error("bug", text)],
            ):
                transcript.reset(None, [], None)
                scribe = Scribe(transcript.blocks)
                for event in part:
                    scribe.hear(event)
                for is_open in (False, True):
                    transcript.blocks[0].set_open(is_open)
                    transcript.lay_out()
                    transcript.scroll_home(animate=False, immediate=True)
                    await user.pilot.pause(0)
                    assert_intact(user)
                await user.see(MARKUP)
                assert transcript.virtual_size.height < 300


async def test_a_megabyte_to_approve(using):
    body = MEGABYTE + "\nTHE END"
    request = ApprovalRequest(
        "1", "1", MARKUP, {}, STRANGE, STRANGE, STRANGE, "diff", body, (STRANGE,), (STRANGE,), True
    )
    async with using() as user:
        user.app.push_screen(Approval(request))
        await user.approval()
        await user.see(MARKUP, "more lines")
        assert_intact(user)
        user.app.screen.truth.scroll_end(animate=False)
        await user.see("THE END")


def drawn(*texts):
    lines = MarkdownLines(Pen(INK, 40), 0)
    return [[strip.text.rstrip() for strip in lines.of(text)] for text in texts][-1]


def test_markdown_hides_nothing():
    assert drawn("Use List<String> or <b>x</b>") == ["Use List<String> or <b>x</b>"]
    assert drawn("[bank](http://other.example)") == ["bank (http://other.example)"]
    assert drawn("a &#x202e; b\nnext") == ["a \\u202e b", "next"]


def test_code_is_highlighted():
    strips = MarkdownLines(Pen(INK, 40), 0).of("```python\nreturn 'a'\n```")
    colours = {segment.text: segment.style.color for segment in strips[1]}
    assert colours["return"] == INK["violet"].color


PIECES = [
    "one two",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "  ",
    "```",
    "# ",
    "> ",
    "**",
    "| a |\n|---|\n",
    "---",
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_markdown_looks_the_same_however_it_arrived(text):
    assert drawn(*(text[:end] for end in range(0, len(text), 2)), text) == drawn(text)


@pytest.mark.parametrize("name", BUILTIN_THEMES)
def test_each_theme_tells_good_from_bad(name):
    ink = Ink(BUILTIN_THEMES[name].to_color_system().generate())
    assert ink["good"].color != ink["bad"].color
