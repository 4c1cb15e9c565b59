"""OpenAI's Responses API, with nothing stored on the server."""

from collections.abc import Iterator, Sequence

from grind_core.models.failures import failure
from grind_core.models.messages import (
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
from grind_core.models.wire import RemoteModel, arguments_of, ended_early, read_call

_WITHOUT_REASONING = ("gpt-3", "gpt-4", "chatgpt")


class OpenAIResponses(RemoteModel):
    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        reader = _Reader(on_delta)
        content = self.encode(self._body(request), "input", request)
        await self.endpoint.stream("/responses", content, reader.read)
        return reader.reply()

    def turns(self, messages: Sequence[Message]) -> list[Json]:
        return [item for message in messages for item in _items(message)]

    def _body(self, request: Request) -> Json:
        body: Json = {
            "model": self.model,
            "stream": True,
            "store": False,
            "instructions": request.system,
        }
        if request.tools:
            body["tools"] = [
                {"type": "function", "name": n, "description": d, "parameters": s, "strict": False}
                for n, d, s in request.tools
            ]
        if request.cache_key:
            body["prompt_cache_key"] = request.cache_key
        if request.max_output:
            body["max_output_tokens"] = request.max_output
        if not self.model.startswith(_WITHOUT_REASONING):
            body["include"] = ["reasoning.encrypted_content"]
            if request.effort == "off":
                body["reasoning"] = {"effort": "none"}
            elif request.thinking:
                effort = {"effort": request.effort} if request.effort else {}
                body["reasoning"] = {"summary": "auto", **effort}
        return body


def _items(message: Message) -> Iterator[Json]:
    if isinstance(message, ToolMessage):
        yield {"type": "function_call_output", "call_id": message.call_id, "output": message.output}
    elif isinstance(message, UserMessage):
        content = [{"type": "input_image", "image_url": image.url} for image in message.images]
        content.append({"type": "input_text", "text": message.prompt})
        yield {"role": "user", "content": content}
    else:
        # The server's item ids tie an item to the reasoning before it: both go back, or neither.
        reasoned = False
        for part in message.parts:
            reasoned = reasoned or isinstance(part, Reasoning)
            item = _item(part) | (part.replay or {})
            if not reasoned:
                item.pop("id", None)
            yield item


def _item(part: Part) -> Json:
    if isinstance(part, Call):
        arguments = arguments_of(part)
        return {
            "type": "function_call",
            "call_id": part.id,
            "name": part.name,
            "arguments": arguments,
        }
    if isinstance(part, Text):
        content = [{"type": "output_text", "text": part.text, "annotations": []}]
        return {"type": "message", "role": "assistant", "status": "completed", "content": content}
    return {"type": "reasoning", "summary": []}


class _Reader:
    def __init__(self, on_delta: OnDelta) -> None:
        self.on_delta = on_delta
        self.items: list[Json] = []
        self.response: Json | None = None

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.on_delta("text", event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.on_delta("reasoning", event["delta"])
            case "response.reasoning_summary_part.added" if event.get("summary_index"):
                self.on_delta("reasoning", "\n\n")
            case "response.output_item.done":
                self.items.append(event["item"])
            case "response.completed" | "response.incomplete":
                self.response = event["response"]
            case "response.failed":
                raise failure(event["response"].get("error") or "the response failed")
            case "error":
                raise failure(event)

    def reply(self) -> Reply:
        if self.response is None:
            raise ended_early()
        items = self.items or self.response.get("output") or []
        usage = self.response.get("usage") or {}
        cache = usage.get("input_tokens_details") or {}
        tokens = Tokens(
            usage.get("input_tokens") or 0,
            usage.get("output_tokens") or 0,
            (usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
            cache.get("cached_tokens") or 0,
            cache.get("cache_write_tokens") or 0,
        )
        parts = [part for item in items if (part := _part(item))]
        return Reply(parts, _stop(self.response, items), tokens)


def _stop(response: Json, items: list[Json]) -> Stop:
    reason = (response.get("incomplete_details") or {}).get("reason")
    refused = any("refusal" in piece for item in items for piece in item.get("content") or ())
    if refused or reason == "content_filter":
        return "refusal"
    return "output_limit" if reason or response.get("status") == "incomplete" else "end"


def _part(item: Json) -> Part | None:
    def kept(*keys: str) -> Json:
        return {key: item[key] for key in keys if item.get(key)}

    def texts(key: str) -> list[str]:
        return [piece.get("text") or piece.get("refusal") or "" for piece in item.get(key) or ()]

    match item.get("type"):
        case "message":
            return Text("".join(texts("content")), kept("id", "phase"))
        case "function_call":
            arguments = item.get("arguments") or ""
            return read_call(item.get("call_id"), item.get("name"), arguments, kept("id"))
        case "reasoning":
            replay = kept("id", "summary", "content", "encrypted_content")
            text = "\n\n".join(texts("summary") or texts("content"))
            return Reasoning(text, replay if "encrypted_content" in replay else None)
    return None
