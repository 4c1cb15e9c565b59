"""What the three wire formats share."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from grind_core.models.endpoint import Endpoint
from grind_core.models.failures import ModelError
from grind_core.models.lookup import look_up
from grind_core.models.messages import AssistantMessage, Call, Json, Message
from grind_core.models.provider import ModelInfo
from grind_core.text import valid_unicode

Turns = Callable[[Sequence[Message]], list[Json]]


@dataclass
class RemoteModel:
    endpoint: Endpoint
    model: str

    def __post_init__(self) -> None:
        self.name = f"{self.endpoint.provider}:{self.model}"
        self._sent: Sequence[Message] = ()
        self._sent_json = b""

    async def describe(self) -> ModelInfo:
        return await look_up(self.endpoint, self.model)

    def encode(
        self,
        body: Json,
        key: str,
        messages: Sequence[Message],
        turns: Turns,
        first: Json | None = None,
    ) -> bytes:
        """`body` with the messages under `key`. A step encodes only what the last one lacked."""
        known = len(self._sent)
        # A reply starts a new turn on each wire, so nothing before it needs merging again.
        goes_on = 0 < known < len(messages) and isinstance(messages[known], AssistantMessage)
        if goes_on and messages[:known] == self._sent:
            self._sent_json += b"," + _json(turns(messages[known:]))[1:-1]
        else:
            self._sent_json = _json(turns(messages))[1:-1]
        self._sent = messages
        lead = _json(first) + b"," if first else b""
        return b'%b,"%b":[%b%b]}' % (_json(body)[:-1], key.encode(), lead, self._sent_json)


def read_call(
    id: str | None, name: str | None, arguments: str | Json, replay: Json | None = None
) -> Call:
    """A call whose arguments are not a JSON object is kept, so the model can be told."""
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    try:
        input = from_json(valid_unicode(arguments).strip() or "{}", allow_inf_nan=False)
        problem = None if isinstance(input, dict | None) else "they are not a JSON object"
    except ValueError as error:
        input, problem = {}, f"they are not valid JSON ({error})"
    return Call(id or "", name or "", {} if problem else input or {}, problem, replay)


def arguments_of(call: Call) -> str:
    return _json(call.input).decode()


def ended_early() -> ModelError:
    return ModelError("cut", "the reply ended before it was complete")


def _json(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null")
