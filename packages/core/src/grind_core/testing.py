"""For testing your own tools, hooks and agents with no model, no network and no real vault."""

import os
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from grind_core.agent.events import Event, ToolReturned
from grind_core.models.failures import ModelError
from grind_core.models.messages import Call, Part, Text
from grind_core.models.provider import ModelInfo, OnDelta, Reply, Request
from grind_core.vault import Clock, Vault, open_vault, system_clock
from grind_core.vault.trust import set_trust_level

__all__ = ["Outcome", "ScriptedModel", "call", "collect", "scratch_vault"]

Line = str | Call | Sequence[str | Call] | Exception


def call(tool: str, /, **arguments: Any) -> Call:
    return Call("", tool, arguments)


class ScriptedModel:
    """Gives its replies in order: text, a call, a list of those, an exception to raise, or a
    function of the request that returns one of them."""

    def __init__(self, *replies: Line | Callable[[Request], Line], window: int = 128_000) -> None:
        self.name, self.window = "scripted", window
        self.replies = list(replies)
        self.requests: list[Request] = []

    async def describe(self) -> ModelInfo:
        return ModelInfo(self.window)

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        self.requests.append(request)
        if not self.replies:
            raise ModelError("script", f"the script has no reply for request {len(self.requests)}")
        given = self.replies.pop(0)
        line = given(request) if callable(given) else given
        if isinstance(line, Exception):
            raise line
        parts: list[Part] = []
        for piece in [line] if isinstance(line, str | Call) else line:
            if isinstance(piece, str):
                on_delta("text", piece)
            parts.append(Text(piece) if isinstance(piece, str) else piece)
        return Reply(parts)


@dataclass
class Outcome:
    events: list[Event]

    def of(self, type: str) -> list[Any]:
        return [event for event in self.events if event.type == type]

    @property
    def text(self) -> str:
        return "".join(event.text for event in self.of("text-delta"))

    @property
    def results(self) -> list[ToolReturned]:
        return self.of("tool-result")

    @property
    def reason(self) -> str:
        return str(self.of("done")[0].reason)

    @property
    def conversation(self) -> str | None:
        id: str | None = self.of("done")[0].conversation
        return id


async def collect(events: AsyncIterator[Event]) -> Outcome:
    return Outcome([event async for event in events])


@contextmanager
def scratch_vault(trust: int = 1, clock: Clock = system_clock) -> Iterator[Vault]:
    """Within the block, GRIND_HOME is an empty folder, so your own settings are not read."""
    before = os.environ.get("GRIND_HOME")
    with tempfile.TemporaryDirectory() as home:
        os.environ["GRIND_HOME"] = home
        try:
            with open_vault(clock=clock) as db:
                set_trust_level(db, trust)
                yield db
        finally:
            if before is None:
                del os.environ["GRIND_HOME"]
            else:
                os.environ["GRIND_HOME"] = before
