"""Turning what is stored into what may be sent, and sizing it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from grind_core.models.messages import (
    AssistantMessage,
    Call,
    Document,
    Image,
    Message,
    Part,
    Reasoning,
    Text,
    ToolMessage,
    UserMessage,
)

LONGEST_RESULT = 32_000  # characters
IMAGE_TOKENS = 1600
UNKNOWN = "Outcome unknown: Grind stopped while this ran. Check before doing it again."
STOPPED = "Stopped before it finished. Check what it did before doing it again."
NOT_RUN = "Not run: the turn stopped before this call."


class Audience(NamedTuple):
    """Whom history is repaired for. The same audience always gets the same messages."""

    model: str
    window: int
    epoch: int = 0  # reasoning saved before this entry is no longer valid
    images_from: int = 0  # images saved before this entry were refused

    @property
    def longest_result(self) -> int:
        return min(LONGEST_RESULT, self.window // 2)

    @property
    def longest_prompt(self) -> int:
        return self.window


def repair(history: Iterable[Message], audience: Audience) -> list[Message]:
    """Give each call one result, drop what a provider would refuse, and cut what is too long."""
    sendable: list[Message] = []
    waiting: dict[str, Call] = {}
    for message in history:
        if isinstance(message, ToolMessage):
            if waiting.pop(message.call_id, None):
                sendable.append(_result(message, audience))
            continue
        if waiting:
            sendable += stand_ins(list(waiting.values()))
            waiting = {}
        if isinstance(message, UserMessage):
            sendable.append(_user(message, audience))
        elif parts := _parts(message, audience):
            sendable.append(message if parts == message.parts else replace(message, parts=parts))
            waiting = {part.id: part for part in parts if isinstance(part, Call)}
    return sendable + stand_ins(list(waiting.values()))


def unanswered(history: Sequence[Message]) -> list[Call]:
    """The calls of the last step that have no result."""
    answered = set()
    for message in reversed(history):
        if not isinstance(message, ToolMessage):
            calls = message.calls if isinstance(message, AssistantMessage) else []
            return [call for call in calls if call.id not in answered]
        answered.add(message.call_id)
    return []


def stand_ins(calls: Sequence[Call]) -> list[ToolMessage]:
    """Results for calls that a crash left with none.

    Nobody knows which had started. But a call that changes something starts only once each result
    before it is saved, so none but the first can have had an effect.
    """
    return [ToolMessage(c.id, c.name, NOT_RUN if n else UNKNOWN, True) for n, c in enumerate(calls)]


def unwrap(call: Call) -> Call:
    """The call that a `use_tool` call stands for. That one is what the gate decides."""
    name, input = call.input.get("name"), call.input.get("input") or {}
    if call.name == "use_tool" and isinstance(name, str) and isinstance(input, dict):
        return Call(call.id, name, input)
    return call


def clip(text: str, most: int, entry: int = 0) -> str:
    """Keep the start and the end. With an entry id, say how to read the rest."""
    if len(text) <= most:
        return text
    head, tail = most * 3 // 4, most // 4
    how = f': use_tool read_more {{"id": {entry}, "offset": {head}}}' if entry else ""
    return f"{text[:head]}\n[{len(text) - head - tail:,} characters left out{how}]\n{text[-tail:]}"


def estimate(text: str) -> int:
    """Tokens, erring on the high side. Used only for what no provider has counted yet."""
    return (len(text) if text.isascii() else len(text.encode())) * 2 // 7


def estimate_message(message: Message) -> int:
    if isinstance(message, ToolMessage):
        return 20 + estimate(message.output)
    if isinstance(message, UserMessage):
        return 10 + estimate(message.prompt) + IMAGE_TOKENS * len(message.images)
    texts = (f"{p.id}{p.name}{p.input}" if isinstance(p, Call) else p.text for p in message.parts)
    return sum(10 + estimate(text) for text in texts)


def _result(message: ToolMessage, audience: Audience) -> ToolMessage:
    if len(message.output) > audience.longest_result:
        return replace(message, output=clip(message.output, audience.longest_result, message.id))
    return message if message.output.strip() else replace(message, output="(no output)")


def _user(message: UserMessage, audience: Audience) -> UserMessage:
    if message.attachments and message.id < audience.images_from:
        unseen = "This image could not be shown to you."
        kept = [
            Document(a.name, unseen) if isinstance(a, Image) else a for a in message.attachments
        ]
        message = replace(message, attachments=tuple(kept))
    prompt = clip(message.prompt, audience.longest_prompt, message.id) or "(no text)"
    return UserMessage(prompt, tuple(message.images) if message.attachments else (), id=message.id)


def _parts(message: AssistantMessage, audience: Audience) -> tuple[Part, ...]:
    own = message.model == audience.model
    parts: list[Part] = []
    for part in message.parts:
        if isinstance(part, Reasoning):
            if own and part.replay and message.id > audience.epoch:
                parts.append(part)
        elif not isinstance(part, Text) or part.text.strip():
            parts.append(part if own or not part.replay else replace(part, replay=None))
    while parts and isinstance(parts[-1], Reasoning):  # it must lead to something
        parts.pop()
    return tuple(parts)
