"""Putting a Chat Completions stream back together."""

import json
from dataclasses import dataclass, field

from grind_core.models.failures import failure
from grind_core.models.messages import Json, Part, Reasoning, Text
from grind_core.models.provider import OnDelta, Reply, Stop, Tokens
from grind_core.models.wire import ended_early, read_call

_STOPS: dict[str, Stop] = {
    "length": "output_limit",
    "model_length": "output_limit",
    "content_filter": "refusal",
}


@dataclass
class _OpenCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    replay: Json | None = None

    def ends_before(self, name: str, id: str | None, arguments: object) -> bool:
        """Whether a piece with a name is another call. Some servers name each piece of one."""
        if name != self.name:
            return True
        if not self.arguments:
            return not id and not arguments
        is_whole = not read_call(id, name, "".join(self.arguments)).problem
        return is_whole and bool(arguments or not id)


class ChunkReader:
    def __init__(self, on_delta: OnDelta) -> None:
        self.on_delta = on_delta
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.reasoning_field = ""
        self.details: list[Json] = []
        self.calls: list[_OpenCall] = []
        self.finish_reason = ""
        self.refused = False
        self.usage: Json = {}

    def read(self, chunk: Json) -> None:
        self.usage = chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or self.usage
        for choice in chunk.get("choices") or ():
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            if choice.get("error") or self.finish_reason == "error":
                raise failure(choice.get("error") or "the model failed in mid-reply")
            self._read_delta(choice.get("delta") or {})

    def _read_delta(self, delta: Json) -> None:
        name = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
        self._think(name, delta.get(name))
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        self.refused = self.refused or bool(delta.get("refusal"))
        content = delta.get("content") or delta.get("refusal")
        for part in content if isinstance(content, list) else [{"text": content}]:
            for thought in part.get("thinking") or ():
                self._think("content", thought.get("text"))
            if text := part.get("text"):
                self.text.append(text)
                self.on_delta("text", text)
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece)

    def _think(self, field: str, text: str | None) -> None:
        if text:
            self.reasoning_field = field
            self.reasoning.append(text)
            self.on_delta("reasoning", text)

    def _add_detail(self, detail: Json) -> None:
        last = self.details[-1] if self.details else {}
        continues = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not continues or "data" in detail:
            self.details.append(detail)
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _add_to_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call = self._call_for(piece.get("index"), piece.get("id"), function)
        call.name = call.name or function.get("name") or ""
        if arguments := function.get("arguments"):
            call.arguments.append(
                arguments if isinstance(arguments, str) else json.dumps(arguments)
            )
        if piece.get("extra_content"):
            call.replay = {"extra_content": piece["extra_content"]}

    def _call_for(self, index: int | None, id: str | None, function: Json) -> _OpenCall:
        """Servers omit or repeat indexes and ids, so a name after a whole call also starts one."""
        name = function.get("name")
        for call in reversed(self.calls):
            if call.index != index and index is not None:
                continue
            if id and call.id and id != call.id:
                if name:
                    break
                if any(other.id == id for other in self.calls):
                    continue
            if name and call.name and call.ends_before(name, id, function.get("arguments")):
                break
            return call
        self.calls.append(_OpenCall(index, id))
        return self.calls[-1]

    def reply(self, said_done: bool) -> Reply:
        if not (self.finish_reason or said_done):
            raise ended_early()
        parts: list[Part] = []
        if self.reasoning or self.details:
            replay: Json = {"details": self.details} if self.details else {}
            parts.append(
                Reasoning("".join(self.reasoning), replay or {"field": self.reasoning_field})
            )
        if self.text:
            parts.append(Text("".join(self.text)))
        parts += [read_call(c.id, c.name, "".join(c.arguments), c.replay) for c in self.calls]
        stop: Stop = "refusal" if self.refused else _STOPS.get(self.finish_reason, "end")
        return Reply(parts, stop, self._tokens())

    def _tokens(self) -> Tokens:
        usage, cache = self.usage, self.usage.get("prompt_tokens_details") or {}
        return Tokens(
            usage.get("prompt_tokens") or 0,
            usage.get("completion_tokens") or 0,
            (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0,
            cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
            cache.get("cache_write_tokens") or 0,
            usage["cost"] if isinstance(usage.get("cost"), int | float) else None,
        )
