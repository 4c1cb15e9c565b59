"""Each screen's text and colours. After a wanted change: GRIND_TEST_SNAPSHOTS=write pytest."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from grind_core.actions import adding
from grind_core.tools.approval import ApprovalRequest
from grind_tui.screens.dialogs.approval import Approval
from tests.tui.saved import save_conversation

SNAPSHOTS = Path(__file__).parent / "snapshots"
REPLY = "Start **small**:\n\n1. Read a page\n2. Run `make`\n\n```python\nprint('done')\n```"
DIFF = "--- a\n+++ b\n@@ -1 +1 @@\n-old\n+new\n"
REQUEST = ApprovalRequest(
    *("1", "1", "edit_file", {}, "companion", "/project/a.py", "it changes a file", "diff", DIFF),
    *((), ("edit_file(a.py)",), True),
)


def colours(user):
    """Each style on the screen, with the first words that have it."""
    found = {}
    with user.app._context():
        for text, style, _ in (segment for strip in user.strips for segment in strip):
            if text.strip():
                flags = [name for name in ("bold", "italic", "strike") if getattr(style, name)]
                shades = [shade.get_truecolor().hex for shade in (style.color, style.bgcolor)]
                found.setdefault(" ".join([*shades, *flags]), text.strip()[:20])
    return [f"{style}: {text}" for style, text in found.items()]


async def drawn(user, path, theme):
    """A busy machine takes longer to finish a screen. The comparison says what differs, if any."""
    kept = path.read_text("utf-8")
    with suppress(AssertionError):
        await user.until(
            lambda: kept.startswith(user.text) and "\n".join([theme, *colours(user)]) in kept, 10
        )


@pytest.fixture
def scene(db, add, grind, monkeypatch):
    ids = ((f"q{n}aa" * 4, f"q{n}aa") for n in count(2))
    monkeypatch.setattr(adding, "new_ids", lambda turn: next(ids))
    for title in ("Read daily #mind/books", "Run daily #fitness", "Call the dentist today 3pm"):
        add(title)
    add("Move house", steps=["Pack", "Clean"])
    grind("done", "run")
    grind("start", "pack")
    grind("rewards", "add", "Film night", "--cost", "40")
    return save_conversation(db, [("How do I begin?", REPLY)])


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
async def test_the_screens_look_as_they_did(using, scene, size):
    pictures = {}
    async with using(scene, size) as user:
        for theme in ("grind-dark", "grind-light"):
            user.app.theme = theme
            await user.settle()
            for name in ("today", "quests", "skills", "stats", "chat", "approval"):
                if name == "approval":
                    user.app.push_screen(Approval(REQUEST))
                    await user.approval()
                else:
                    await user.app.action_open(name)
                    await user.see("^p menu")
                await user.pilot.pause()
                await user.settle()
                if os.environ.get("GRIND_TEST_SNAPSHOTS") != "write":
                    await drawn(user, SNAPSHOTS / f"{name}-{size[0]}x{size[1]}.txt", theme)
                assert pictures.setdefault(name, [user.text])[0] == user.text
                pictures[name] += ["", theme, *colours(user)]
            await user.press("escape")
    for name, lines in pictures.items():
        path, picture = SNAPSHOTS / f"{name}-{size[0]}x{size[1]}.txt", "\n".join(lines) + "\n"
        if os.environ.get("GRIND_TEST_SNAPSHOTS") == "write":
            path.write_text(picture, "utf-8")
        assert picture == path.read_text("utf-8"), name
