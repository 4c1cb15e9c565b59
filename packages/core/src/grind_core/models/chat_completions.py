"""The Chat Completions API, which most other servers speak, each in its own way."""

from collections.abc import Sequence
from hashlib import sha256

from grind_core.models.chat_chunks import ChunkReader
from grind_core.models.messages import (
    AssistantMessage,
    Call,
    Json,
    Message,
    Reasoning,
    ToolMessage,
    UserMessage,
)
from grind_core.models.presets import Preset
from grind_core.models.provider import OnDelta, Reply, Request
from grind_core.models.wire import RemoteModel, arguments_of


class ChatCompletions(RemoteModel):
    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        reader = ChunkReader(on_delta)
        system = {"role": "system", "content": request.system}
        content = self.encode(self._body(request), "messages", request, system)
        return reader.reply(await self.endpoint.stream("/chat/completions", content, reader.read))

    def turns(self, messages: Sequence[Message]) -> list[Json]:
        return _turns(messages, self.endpoint.preset)

    def _body(self, request: Request) -> Json:
        preset = self.endpoint.preset
        body: Json = {"model": self.model, "stream": True, **_thinking(request.effort, preset)}
        if request.tools:
            body["tools"] = [
                {"type": "function", "function": {"name": n, "description": d, "parameters": s}}
                for n, d, s in request.tools
            ]
        if not preset.reports_usage_unasked:
            body["stream_options"] = {"include_usage": True}
        if request.max_output:
            body[preset.max_tokens_field] = request.max_output
        if request.cache_key:
            body.update(preset.caching)
        return body


def _thinking(effort: str | None, preset: Preset) -> Json:
    if effort is None or preset.thinking_style == "none":
        return {}
    if preset.thinking_style == "switch":
        return {"thinking": {"type": "disabled" if effort == "off" else "enabled"}}
    effort = "none" if effort == "off" else effort
    if preset.thinking_style == "nested":
        return {"reasoning": {"effort": effort}}
    return {"reasoning_effort": effort}


def _turns(messages: Sequence[Message], preset: Preset) -> list[Json]:
    turns: list[Json] = []
    said: list[UserMessage] = []
    for message in messages:
        if isinstance(message, AssistantMessage):
            turns.append(_assistant(message, preset))
        elif isinstance(message, ToolMessage):
            id = _call_id(message.call_id, preset)
            turns.append({"role": "tool", "tool_call_id": id, "content": message.output})
        else:
            previous = turns[-1]["role"] if turns else None
            if previous == "tool" and preset.answers_each_result:
                turns.append({"role": "assistant", "content": "Noted."})
            # Many local models' templates refuse two user messages in a row.
            said = [*said, message] if previous == "user" and turns.pop() else [message]
            turns.append(_user(said))
    return turns


def _user(messages: list[UserMessage]) -> Json:
    text = "\n\n".join([message.prompt for message in messages])
    images = [
        {"type": "image_url", "image_url": {"url": image.url}}
        for message in messages
        for image in message.images
    ]
    return {
        "role": "user",
        "content": [*images, {"type": "text", "text": text}] if images else text,
    }


def _assistant(message: AssistantMessage, preset: Preset) -> Json:
    turn: Json = {"role": "assistant", "content": message.text}
    if calls := message.calls:
        turn["tool_calls"] = [_call(call, preset) for call in calls]
    thought = message.parts[0] if isinstance(message.parts[0], Reasoning) else None
    if preset.replays == "always":
        turn["reasoning_content"] = thought.text if thought else ""
    elif thought and thought.replay and preset.replays != "never":
        if "details" in thought.replay:
            turn["reasoning_details"] = thought.replay["details"]
        elif preset.replays == "parts" or thought.replay["field"] == "content":
            thinking = {"type": "thinking", "thinking": [{"type": "text", "text": thought.text}]}
            turn["content"] = [thinking, {"type": "text", "text": message.text}]
        else:
            turn[thought.replay["field"]] = thought.text
    return turn


def _call(call: Call, preset: Preset) -> Json:
    return {
        "id": _call_id(call.id, preset),
        "type": "function",
        "function": {"name": call.name, "arguments": arguments_of(call)},
        **(call.replay or preset.unsigned_call),
    }


def _call_id(id: str, preset: Preset) -> str:
    if preset.short_call_ids and not (len(id) == 9 and id.isalnum()):
        return sha256(id.encode()).hexdigest()[:9]
    return id
