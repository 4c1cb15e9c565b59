"""Commands about this conversation and the saved ones."""

import os
import re
from functools import partial
from typing import TYPE_CHECKING

from grind_core.errors import GrindError
from grind_tui.slash import among, choose, slash
from grind_tui.widgets.transcript.blocks import Reply

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage
    from grind_tui.talk import Events

_SWITCH = (("on", "summarise near the window's limit"), ("off", "only on /compact"))


def _current(chat: "ChatPage") -> str:
    if not chat.conversation:
        raise GrindError("Nothing has been said in this conversation yet.")
    return chat.conversation


@slash("/new", "New conversation")
def new(chat: "ChatPage", typed: str) -> None:
    """Start a new conversation."""
    chat.talk.require_idle()
    chat.open(None)


@slash("/sessions [WORDS]", "Find a conversation")
def sessions(chat: "ChatPage", typed: str) -> None:
    """Search, resume, rename or delete conversations."""
    from grind_tui.screens.dialogs.sessions import Sessions

    chat.talk.require_idle()
    chat.app.push_screen(Sessions(chat, typed), lambda id: chat.open(id) if id else None)


@slash("/clear", "Clear the context")
def clear(chat: "ChatPage", typed: str) -> None:
    """Empty the screen and the model's context."""
    from grind_core.agent import archive

    chat.talk.require_idle()
    if not chat.conversation:
        return chat.open(None)

    def cleared(_: object) -> None:
        chat.clear("The model starts afresh. Scroll up for what was said.")
        chat.show()

    return chat.app.writer.run(partial(archive.clear, chat.session.db, chat.conversation), cleared)


@slash("/compact", "Compact the conversation")
def compact(chat: "ChatPage", typed: str) -> None:
    """Summarise earlier messages to make room."""
    from grind_tui.talk import Job
    from grind_tui.widgets.prompt.editor import Draft

    def start() -> "Events":
        from grind_core.agent import compact_conversation

        session = chat.session
        return compact_conversation(
            _current(chat), settings=session.settings, db=session.db, workspace=session.workspace
        )

    if not chat.talk.is_busy:
        _current(chat)
    chat.talk.run(Job(Draft("/compact", "/compact"), start))


@slash("/autocompact [on|off]", "Automatic compaction", lambda _, typed: among(_SWITCH, typed))
def autocompact(chat: "ChatPage", typed: str) -> None:
    """Whether compaction runs by itself."""
    if not typed:
        now = "on" if chat.session.settings.auto_compact else "off"
        return choose(chat, "autocompact", _SWITCH, now)
    if typed.lower() not in dict(_SWITCH):
        raise GrindError("Type /autocompact on or /autocompact off.")
    chat.session.keep("auto_compact", typed.lower() == "on")
    return chat.tell(f"Automatic compaction is {typed.lower()}.")


@slash("/copy [code [N]]", "Copy the last reply")
def copy(chat: "ChatPage", typed: str) -> None:
    """Copy the last reply, or a code block in it."""
    asked = re.fullmatch(r"(code(?: +([1-9]\d{0,3}))?)?", typed.lower())
    if not asked:
        raise GrindError("Type /copy, /copy code, or /copy code 2 for the second block.")
    last = next((one for one in reversed(chat.transcript.blocks) if isinstance(one, Reply)), None)
    chat.copy(last, int(asked[2] or 0) - 1 if asked[1] else None)


@slash("/export [FILE]", "Export the conversation")
def export(chat: "ChatPage", typed: str) -> None:
    """Save this conversation as Markdown."""
    from grind_core.agent.archive import save_markdown

    id, session = _current(chat), chat.session
    name = f"grind-{session.calendar.local(session.db.now()):%Y-%m-%d-%H%M%S}.md"
    path = session.workspace / os.path.expanduser(typed.strip("\"'"))
    if not typed:
        path.mkdir(exist_ok=True)  # the workspace that stands in for the home folder may be new
    path = path / name if path.is_dir() else path
    save_markdown(session.db, id, path)
    chat.tell(f"Saved to {path}")
