"""What a sub-agent has in place of a turn's conversation, limits and relay."""

import os
from dataclasses import replace
from itertools import count
from typing import Any

from grind_core.agent.conversation import Conversation, M
from grind_core.agent.events import Emit, Event
from grind_core.agent.limits import LimitReached, Limits
from grind_core.agent.on_demand import read_more, rest_of
from grind_core.agent.recollection import Recollection
from grind_core.agent.relay import Relay
from grind_core.models.messages import AssistantMessage, Message, ToolMessage
from grind_core.settings import Settings
from grind_core.tools.tool import Tool, tool
from grind_core.vault import usage


class Scratch(Conversation):
    """Never saved: only its report is, so that deleting the parent leaves nothing behind."""

    def __init__(self, parent: Conversation, *, inherits: bool) -> None:
        self.db, self.parent, self.id = parent.db, parent, f"{parent.id}-{os.urandom(4).hex()}"
        self.row = parent.row._replace(epoch=0, summary=0, context_tokens=0)
        self.messages = _before_this_step(parent.messages) if inherits else []
        self.recollection = Recollection()
        self.summary = parent.summary if inherits else ""
        self._epoch, self._call_ids = None, set(parent._call_ids)
        self._ids = count(parent.messages[-1].id + 1 if parent.messages else 1)
        self._all = {message.id: message for message in self.messages}

    def add(self, message: M, details: Any = None) -> M:
        kept = replace(message, id=next(self._ids))
        self.messages.append(kept)
        self._all[kept.id] = kept
        return kept

    def add_note(self, kind: str, body: dict[str, Any]) -> int:
        return next(self._ids)

    def update(self, **columns: Any) -> None:
        self.row = self.row._replace(**columns)
        if columns.get("outside"):
            self.parent.update(outside=True)

    def enter_epoch(self, frozen: str) -> None:
        if frozen != self._epoch or not self.row.epoch:
            self.update(epoch=next(self._ids))
            self._epoch = frozen

    def reader(self) -> Tool:
        def read(id: int, offset: int = 0) -> str:
            return rest_of(self._all.get(id), offset, self.row.context_window)

        read.__doc__ = read_more.description
        return tool(level=1, changes=False, name=read_more.name)(read)


def _before_this_step(messages: list[Message]) -> list[Message]:
    """The step that starts a sub-agent has calls that are still open."""
    end = len(messages)
    while end and isinstance(messages[end - 1], ToolMessage):
        end -= 1
    return messages[: end - 1 if end and isinstance(messages[end - 1], AssistantMessage) else end]


class Share(Limits):
    """Spends from the parent's budget, and stops sooner at its own number of steps."""

    def __init__(self, parent: Limits, settings: Settings, most_steps: int) -> None:
        super().__init__(parent.db, settings, parent.conversation)
        self.parent, self.most_steps = parent, most_steps

    def check(self) -> None:
        self.parent.check()
        if self.steps >= self.most_steps:
            raise LimitReached("max_steps", self.most_steps)

    def count(self, model: str, spent: usage.Spent) -> None:
        self.steps += spent.requests
        self.parent.count(model, spent)


class Inner(Relay):
    """Hands each event to a function, and keeps pace with whoever watches the parent."""

    def __init__(self, parent: Relay, hear: Emit) -> None:
        super().__init__(parent.db)
        self.parent, self.hear = parent, hear

    def emit(self, event: Event) -> None:
        self.hear(event)

    async def delivered(self) -> None:
        await self.parent.delivered()
