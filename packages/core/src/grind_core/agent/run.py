"""One turn: put the parts together, save the user's words, and run the loop."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from grind_core.agent import choice
from grind_core.agent.asking import Asker
from grind_core.agent.conversation import Conversation, holding
from grind_core.agent.events import Error, Event, Notice, Reason
from grind_core.agent.history import stand_ins, unanswered
from grind_core.agent.limits import Decide, LimitReached, Limits
from grind_core.agent.on_demand import finder, read_more, use_tool
from grind_core.agent.outfit import GivenHooks, Outfit
from grind_core.agent.relay import Relay
from grind_core.agent.watched import WatchedAsker
from grind_core.agent.window import Window
from grind_core.errors import GrindError
from grind_core.extensions.hooks import Hook
from grind_core.models.failures import ModelError
from grind_core.models.messages import AssistantMessage, Message, Text, UserMessage
from grind_core.models.provider import Provider
from grind_core.settings import Settings
from grind_core.settings.agent import Thinking, parse_thinking
from grind_core.tools.approval import Approve
from grind_core.tools.builtin import COMPUTER_TOOLS
from grind_core.tools.executor import Gate, GateHooks
from grind_core.tools.forge import FORGE_TOOLS
from grind_core.tools.memory import MEMORY_TOOLS
from grind_core.tools.quests import QUEST_TOOLS
from grind_core.tools.tool import Tool
from grind_core.trust.levels import SOVEREIGN
from grind_core.trust.secrets import conceal_keyring, mask_within
from grind_core.vault import Vault, conversations

T = TypeVar("T")
Given = str | Message | Mapping[str, str]
BUILT_IN: tuple[Tool, ...] = (
    *(*QUEST_TOOLS, *MEMORY_TOOLS, *FORGE_TOOLS, *COMPUTER_TOOLS),
    *(use_tool, read_more),
)
RARELY_USED = frozenset({"read_more", "rewards", "draft_rule", "attach_check"})  # loaded on demand


def run_agent(
    messages: str | UserMessage | Sequence[Given],
    *,
    settings: Settings,
    db: Vault,
    conversation: str | None = None,
    thinking: Thinking | None = None,
    approve: Approve | Decide | None = None,
    workspace: Path | str | None = None,
    tools: Iterable[Tool] = (),
    on_demand: Iterable[Tool] = (),
    hooks: GivenHooks = None,
    servers: Mapping[str, Any] | None = None,
    provider: Provider | None = None,
    plan: bool = False,
    actor: str = "companion",
    ceiling: int = SOVEREIGN,
) -> AsyncGenerator[Event, None]:
    """Run one turn and yield its events, of which `done` is the last. See docs/python.md."""
    relay = Relay(db)

    async def turn() -> Reason:
        given = _as_messages(messages)
        level = _thinking(settings.thinking if thinking is None else thinking)
        models = _models(settings, provider)
        added, deferred = _all_of(Tool, tools), _all_of(Tool, on_demand)
        watching = hooks if isinstance(hooks, GateHooks) else _all_of(Hook, hooks or ())
        id = conversations.find(db, conversation).id if conversation else None
        id = relay.conversation = id or conversations.create(db, actor)
        async with holding(db, id) as held:
            limits = Limits(db, settings, id)
            gate = Gate(
                db,
                settings,
                (*BUILT_IN, finder(lambda: window.on_demand()), *added, *deferred),
                conversation=id,
                workspace=workspace,
                approve=approve and limits.off_the_clock(approve),
                actor=actor,
                ceiling=ceiling,
                plan=plan,
            )
            window = Window(held, gate, RARELY_USED | {tool.name for tool in deferred}, relay.emit)
            asker = WatchedAsker(models, level, window, limits, relay)
            async with Outfit(asker, watching) as outfit:
                asker.typed = _take(await outfit.prepare(given, servers), window)
                return await _within_limits(asker, outfit.team.converse)

    return relay.events(turn)


def compact_conversation(
    conversation: str,
    *,
    settings: Settings,
    db: Vault,
    workspace: Path | str | None = None,
    provider: Provider | None = None,
) -> AsyncGenerator[Event, None]:
    """Summarise now. Yields notices and usage, then `done`."""
    relay = Relay(db)

    async def compact(asker: Asker) -> Reason:
        if not (await asker.compact() or await asker.compact(keep=False)):
            relay.emit(Notice("compaction", "There is nothing to summarise yet."))
        return "end"

    async def turn() -> Reason:
        id = relay.conversation = conversations.find(db, conversation).id
        async with holding(db, id) as held:
            _close_open_calls(held)
            gate = Gate(db, settings, BUILT_IN, conversation=id, workspace=workspace)
            window = Window(held, gate, RARELY_USED, relay.emit)
            limits = Limits(db, settings, id)
            asker = WatchedAsker(_models(settings, provider), "off", window, limits, relay)
            async with Outfit(asker):
                return await _within_limits(asker, lambda: compact(asker))

    return relay.events(turn)


async def _within_limits(asker: Asker, work: Callable[[], Awaitable[Reason]]) -> Reason:
    try:
        async with asker.limits.on_the_clock():
            return await work()
    except LimitReached as limit:
        asker.report(Notice("limit", str(limit)))
        return limit.reason
    except ModelError as error:
        asker.report(Error(error.kind, asker.explain(error)))
        return "error"
    finally:
        asker.limits.count_rest(asker.name)


def _take(given: list[Message], window: Window) -> list[UserMessage]:
    """Save the messages, with the news on the last. Returns those that await an answer."""
    held, typed = window.conversation, list[UserMessage]()
    conceal_keyring()
    with held.db.write():
        _close_open_calls(held)
        for place, message in enumerate(mask_within(given), 1):
            if isinstance(message, AssistantMessage):
                held.add_reply(message.parts, message.model)
                typed.clear()
            elif isinstance(message, UserMessage):
                if place == len(given):
                    message = replace(message, context=window.news() | message.context)
                if message.attachments:
                    held.update(outside=True)
                window.gate.heard(message.text)
                typed.append(held.add(message))
            else:
                held.add(message)
    return typed


def _close_open_calls(held: Conversation) -> None:
    """A crash may have left some. They are never run again."""
    for result in stand_ins(unanswered(held.messages)):
        held.add(result)


def _models(settings: Settings, provider: Provider | None) -> list[str | Provider]:
    first = provider or choice.chosen_model(settings)
    fallbacks = dict.fromkeys(choice.model_name(name) for name in settings.fallbacks)
    return [first, *(name for name in fallbacks if name != first)]


def _all_of(kind: type[T], given: Iterable[T]) -> list[T]:
    items = list(given) if isinstance(given, Iterable) else [given]
    for item in items:
        if not isinstance(item, kind):
            name, word = getattr(item, "__name__", repr(item)), kind.__name__.lower()
            raise GrindError(f"{name} is not a {word}. Decorate it with @{word}(…).")
    return items


def _thinking(given: object) -> Thinking:
    try:
        return parse_thinking(given)
    except ValueError as error:
        raise GrindError(f"thinking: {error}.") from None


def _as_messages(given: str | UserMessage | Sequence[Given]) -> list[Message]:
    items = [given] if isinstance(given, str | UserMessage) else given
    messages = [_as_message(item) for item in items]
    last = messages[-1] if messages else None
    if not isinstance(last, UserMessage) or not (last.text.strip() or last.attachments):
        raise GrindError("There is nothing to answer: the last message must be the user's words.")
    return messages


def _as_message(given: Given) -> Message:
    match given:
        case str():
            return UserMessage(given)
        case {"role": "user", "content": str(text)}:
            return UserMessage(text)
        case {"role": "assistant", "content": str(text)}:
            return AssistantMessage((Text(text),))
    if isinstance(given, Message):
        return given
    raise GrindError('A message is text, a message object or {"role": "user", "content": "…"}.')
