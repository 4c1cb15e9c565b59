"""Keeping a conversation fit for one model: its epoch, its context and its size."""

import json
from collections.abc import Callable, Collection

from grind_core.agent import compaction, on_demand
from grind_core.agent.conversation import Conversation
from grind_core.agent.events import Emit, Notice
from grind_core.agent.history import estimate, estimate_message
from grind_core.agent.prompt import context_now, news, system_prompt
from grind_core.models.messages import AssistantMessage, Message, UserMessage
from grind_core.models.provider import ToolSpec
from grind_core.text import valid_unicode
from grind_core.tools.executor import Gate
from grind_core.tools.tool import Tool
from grind_core.trust.secrets import mask_within


class Window:
    """What one model sees of a conversation."""

    def __init__(
        self, conversation: Conversation, gate: Gate, deferred: Collection[str], emit: Emit
    ) -> None:
        self.conversation, self.gate, self.deferred, self.emit = conversation, gate, deferred, emit
        self.model, self.size = "", 0
        self.system = ""
        self.topics: Callable[[Window], dict[str, str]] = lambda window: {}  # context from add-ons
        self.tools: list[ToolSpec] = []
        self._frozen = ""
        self._frozen_for: tuple[object, ...] = ()

    def on_demand(self) -> list[Tool]:
        return [tool for tool in self.gate.offered() if tool.name in self.deferred]

    def news(self) -> dict[str, str]:
        """The context that should ride on the next message."""
        context = context_now(self.gate) | {"more_tools": on_demand.index(self.on_demand())}
        if context["workspace_notes"] or context["calendar"]:
            self.conversation.update(outside=True)
        return news(mask_within(context | self.topics(self)), self.conversation.told())

    def open_for(self, model: str, size: int) -> None:
        """Call before each request: trust may have changed, and with it the prompt and tools."""
        level = self.gate.level()
        if self._frozen_for != (model, size, level):
            self.model, self.size, self._frozen_for = model, size, (model, size, level)
            system = system_prompt(self.gate.settings, self.gate, level)
            offered = [tool for tool in self.gate.offered() if tool.name not in self.deferred]
            tools = [(tool.name, tool.description, tool.schema) for tool in offered]
            frozen = {"model": model, "window": size, "system": system, "tools": tools}
            self._frozen = valid_unicode(json.dumps(frozen, ensure_ascii=False))
            stored = json.loads(self._frozen)
            self.system, self.tools = stored["system"], [ToolSpec(*t) for t in stored["tools"]]
            self.conversation.update(model=model, context_window=size)
        self.conversation.enter_epoch(self._frozen)

    def sendable(self) -> list[Message]:
        held = self.conversation
        return held.recollection.repaired(held.in_view(), held.audience(self.model, self.size))

    def tokens(self, sendable: list[Message]) -> int:
        """The provider's last count, plus an estimate of what came after it."""
        since, compacted = 0, self.conversation.row.summary
        for message in reversed(sendable):
            if (
                isinstance(message, AssistantMessage)
                and message.tokens
                and message.id > compacted
                and message.model == self.model
            ):
                return message.tokens + since
            since += estimate_message(message)
        return since + estimate(self._frozen)

    def needs_room(self, sendable: list[Message]) -> bool:
        tokens = self.tokens(sendable)
        if not compaction.is_full(tokens, self.size):
            return False
        # If the last compaction left it this full, another would gain nothing until more is said.
        compacted = self.conversation.row.summary
        grown = sum(estimate_message(message) for message in sendable if message.id > compacted)
        return not compacted or grown > self.size // 10 or tokens > self.size

    async def compact(self, summarise: compaction.Summarise | None, *, keep: bool = True) -> bool:
        """False if there was nothing to summarise. Without `keep`, no message stays in view."""
        conversation, messages = self.conversation, self.conversation.messages
        room = max(self.size - estimate(self._frozen), self.size // 8)
        audience = conversation.audience(self.model, self.size)
        cut = compaction.tail_start(messages, audience, room) if keep else len(messages)
        if not cut or (keep and cut == 1 and _is_mostly_context(messages[0])):
            return False
        if summarise:
            self.emit(Notice("compacting", "Summarising earlier messages to make room…"))
        done = await compaction.compact(
            conversation.summary, messages, cut, self.size, room, summarise
        )
        conversation.compact(*done)
        conversation.enter_epoch(self._frozen)
        conversation.update(context_tokens=self.tokens(self.sendable()))
        self.emit(Notice("compaction", done.note))
        return True

    def retell(self) -> None:
        """After a compaction in mid-turn: say again what was said only in messages now gone."""
        if context := self.news():
            self.conversation.add(UserMessage("", context=context))


def _is_mostly_context(message: Message) -> bool:
    """Context is told again after a summary, so summarising such a message makes no room."""
    return isinstance(message, UserMessage) and len(message.text) < 200 and not message.attachments
