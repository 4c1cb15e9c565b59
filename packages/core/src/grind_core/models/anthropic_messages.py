"""Anthropic's Messages API."""

from collections.abc import Sequence

from grind_core.models.messages import (
    AssistantMessage,
    Call,
    Json,
    Message,
    Part,
    Reasoning,
    Text,
    ToolMessage,
    UserMessage,
)
from grind_core.models.provider import OnDelta, Reply, Request, Stop, Tokens
from grind_core.models.wire import RemoteModel, ended_early, read_call

CACHED = {"cache_control": {"type": "ephemeral"}}
USUAL_MAX_OUTPUT = 32_000
LEAST_BUDGET = 1024
_STOPS: dict[str, Stop] = {
    "max_tokens": "output_limit",
    "model_context_window_exceeded": "output_limit",
    "schema_enforcement_failed": "output_limit",
    "refusal": "refusal",
}


class AnthropicMessages(RemoteModel):
    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        reader = _Reader(on_delta)
        content = self.encode(self._body(request), "messages", request)
        await self.endpoint.stream("/v1/messages", content, reader.read)
        return reader.reply()

    def turns(self, messages: Sequence[Message]) -> list[Json]:
        return _turns(messages)

    def _body(self, request: Request) -> Json:
        info, cached = request.info, CACHED if request.cache_key else {}
        most = request.max_output or min(USUAL_MAX_OUTPUT, info.window // 2)
        body: Json = {
            "model": self.model,
            "stream": True,
            "max_tokens": min(most, info.max_output or most),
            # Marked on its own too, so that a new conversation starts from the cache.
            "system": [{"type": "text", "text": request.system, **cached}],
            **cached,
        }
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in request.tools
            ]
        return body | _thinking(request, body["max_tokens"])


def _thinking(request: Request, max_tokens: int) -> Json:
    types, effort = request.info.thinking_types, request.effort
    if request.thinking is None:
        return {}
    if effort == "off" and "disabled" in types:
        return {"thinking": {"type": "disabled"}}
    by_budget = "enabled" in types and (
        isinstance(request.thinking, int) or "adaptive" not in types
    )
    if by_budget and request.budget and max_tokens > LEAST_BUDGET:
        budget = max(LEAST_BUDGET, min(request.budget, max_tokens * 3 // 4))
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    if "adaptive" not in types:
        return {}
    asked: Json = {"thinking": {"type": "adaptive", "display": "summarized"}}
    if effort and request.info.takes_effort:
        asked["output_config"] = {"effort": "low" if effort == "off" else effort}
    return asked


def _turns(messages: Sequence[Message]) -> list[Json]:
    turns: list[Json] = []
    for message in messages:
        if isinstance(message, AssistantMessage):
            role, blocks = "assistant", [_block(part) for part in message.parts]
        else:
            role, blocks = "user", _user_blocks(message)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    return turns


def _user_blocks(message: UserMessage | ToolMessage) -> list[Json]:
    if isinstance(message, ToolMessage):
        result = {"type": "tool_result", "tool_use_id": message.call_id, "content": message.output}
        return [{**result, "is_error": True} if message.is_error else result]
    blocks: list[Json] = [
        {"type": "image", "source": {"type": "base64", "media_type": i.media_type, "data": i.data}}
        for i in message.images
    ]
    return [*blocks, {"type": "text", "text": prompt}] if (prompt := message.prompt) else blocks


def _block(part: Part) -> Json:
    if isinstance(part, Call):
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.input}
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    replay = part.replay or {}
    if "data" in replay:
        return {"type": "redacted_thinking", **replay}
    return {"type": "thinking", "thinking": part.text, **replay}


class _Reader:
    def __init__(self, on_delta: OnDelta) -> None:
        self.on_delta = on_delta
        self.blocks: dict[int, tuple[Json, list[str]]] = {}
        self.usage: Json = {}
        self.stop_reason = ""
        self.finished = False

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._add(event["index"], event["delta"])
            case "content_block_start":
                self.blocks[event["index"]] = (event["content_block"], [])
                self._add(event["index"], event["content_block"] | {"signature": ""})
            case "message_start":
                self._count(event["message"])
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason") or self.stop_reason
                self._count(event)
            case "message_stop":
                self.finished = True

    def _add(self, index: int, delta: Json) -> None:
        block, pieces = self.blocks[index]
        if piece := delta.get("text"):
            self.on_delta("text", piece)
        elif piece := delta.get("thinking"):
            self.on_delta("reasoning", piece)
        elif signature := delta.get("signature"):
            block["signature"] = (block.get("signature") or "") + signature
        pieces.append(piece or delta.get("partial_json") or "")

    def _count(self, holder: Json) -> None:
        self.usage |= {key: count for key, count in (holder.get("usage") or {}).items() if count}

    def reply(self) -> Reply:
        if not self.finished:
            raise ended_early()
        parts = [_part(block, "".join(pieces)) for block, pieces in self.blocks.values()]
        read = self.usage.get("cache_read_input_tokens", 0)
        written = self.usage.get("cache_creation_input_tokens", 0)
        tokens = Tokens(
            self.usage.get("input_tokens", 0) + read + written,
            self.usage.get("output_tokens", 0),
            self.usage.get("output_tokens_details", {}).get("thinking_tokens") or 0,
            read,
            written,
        )
        return Reply([part for part in parts if part], _STOPS.get(self.stop_reason, "end"), tokens)


def _part(block: Json, text: str) -> Part | None:
    match block["type"]:
        case "text":
            return Text(text)
        case "thinking":
            signature = block.get("signature")
            return Reasoning(text, {"signature": signature} if signature else None)
        case "redacted_thinking":
            return Reasoning("", {"data": block["data"]})
        case "tool_use":
            return read_call(block.get("id"), block.get("name"), text or block.get("input") or "")
    return None
