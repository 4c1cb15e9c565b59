"""Commands about the model and what it may do."""

from datetime import timedelta
from typing import TYPE_CHECKING

from grind_core.display.usage import usage_lines
from grind_core.errors import GrindError
from grind_core.settings.agent import parse_thinking
from grind_core.vault import conversations, memories, usage
from grind_tui.ink import Spans
from grind_tui.screens.dialogs.dialog import Reading
from grind_tui.session import Session
from grind_tui.slash import among, choose, slash
from grind_tui.widgets.transcript.blocks import Sheet

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage

USAGE_DAYS = 30
MOST_MEMORIES = 100
_THINKING = (
    ("auto", "the model decides"),
    ("off", "fastest and cheapest"),
    ("low", "a moment's thought"),
    ("medium", "for planning"),
    ("high", "for hard problems"),
)


def _models(session: Session) -> list[tuple[str, str]]:
    from grind_core.agent.choice import providers_with_keys
    from grind_core.models.presets import PRESETS

    rows = conversations.recent(session.db, 50)
    used = {row.model: "used lately" for row in rows if row.model}
    with_keys = providers_with_keys()
    defaults = {
        f"{id}:{preset.default_model}": preset.title + ", no key yet" * (id not in with_keys)
        for id, preset in PRESETS.items()
        if preset.default_model
    }
    fallbacks = dict.fromkeys(session.settings.fallbacks, "a fallback")
    return list((used | fallbacks | defaults | {"offline": "no model; plain commands"}).items())


@slash("/model [NAME]", "Change the model", lambda session, typed: among(_models(session), typed))
def model(chat: "ChatPage", typed: str) -> None:
    """Choose the model, as provider:model."""
    from grind_core.agent.choice import connect, model_name
    from grind_core.models.failures import ModelError

    if not typed:
        now = chat.status_line.model
        return choose(chat, "model", list(({now: ""} | dict(_models(chat.session))).items()), now)
    name = model_name(typed)
    try:
        connect(name, chat.session.settings)
    except ModelError as error:
        reason = str(error).rstrip(".")
        raise GrindError(f"Cannot use {name}: {reason}. `grind setup` connects it.") from None
    chat.session.keep("model", name)
    chat.use_model()
    return chat.tell(f"The model is now {name}.")


@slash("/thinking [LEVEL]", "Set how hard to think", lambda _, typed: among(_THINKING, typed))
def thinking(chat: "ChatPage", typed: str) -> None:
    """How hard the model thinks: a level or tokens."""
    if not typed:
        return choose(chat, "thinking", _THINKING, str(chat.session.settings.thinking))
    try:
        level = parse_thinking(typed[:40])
    except ValueError as error:
        raise GrindError(f"{error}.") from None
    chat.session.keep("thinking", level)
    chat.show()
    return chat.tell(f"Thinking is set to {level}.")


@slash("/think MESSAGE", "Ask with deep thought")
def think(chat: "ChatPage", typed: str) -> None:
    """Send one message with thinking on high."""
    chat.talk.say(chat.sent._replace(text=typed), "high")


@slash("/memory [WORDS]", "Show what is remembered")
def memory(chat: "ChatPage", typed: str) -> None:
    """What the companion remembers of you."""
    db = chat.session.db
    found = memories.search(db, typed) if typed else memories.listed(db, MOST_MEMORIES)
    if not found:
        return chat.tell("No memory matches." if typed else "Nothing is remembered yet.")
    lines: list[Spans] = [
        [(f"{one.id:>4}  ", "cool"), (one.text, ""), ("  pinned" * one.pinned, "dim")]
        for one in found
    ]
    lines += [[], [("`grind memory` lists them all, and edits, pins or forgets them.", "dim")]]
    chat.app.push_screen(Reading("Memory", lines))
    return None


@slash("/usage", "Show usage and cost")
def usage_(chat: "ChatPage", typed: str) -> None:
    """Tokens, cache hits and cost."""
    db, day, gauge = chat.session.db, chat.app.status.day, chat.status_line.gauge
    totals = {
        "This conversation": usage.of_conversation(db, chat.conversation or ""),
        "Today": usage.on_day(db, day),
        f"Last {USAGE_DAYS} days": usage.since(db, day - timedelta(USAGE_DAYS - 1)),
    }
    context: list[Spans] = []
    if gauge and gauge.context_window:
        held = f"{gauge.context_tokens:,} of {gauge.context_window:,} tokens"
        context = [[(f"The context holds {held}.", "dim")]]
    chat.transcript.add(Sheet(lambda width: [*usage_lines({"Usage": totals}, width), *context]))
