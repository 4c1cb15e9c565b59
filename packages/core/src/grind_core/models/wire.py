"""What the three wire formats share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pydantic_core import from_json, to_json

from grind_core.models.endpoint import Endpoint
from grind_core.models.failures import ModelError
from grind_core.models.lookup import look_up
from grind_core.models.messages import CONVERSATIONS_KEPT, AssistantMessage, Call, Json, Message
from grind_core.models.provider import ModelInfo, Request
from grind_core.text import valid_unicode


@dataclass
class RemoteModel:
    endpoint: Endpoint
    model: str

    def __post_init__(self) -> None:
        self.name = f"{self.endpoint.provider}:{self.model}"

    async def describe(self) -> ModelInfo:
        return await look_up(self.endpoint, self.model)

    def turns(self, messages: Sequence[Message]) -> list[Json]:
        """The messages as this wire format has them."""
        raise NotImplementedError

    def encode(self, body: Json, key: str, request: Request, first: Json | None = None) -> bytes:
        """`body` with the request's messages under `key`."""
        lead = _json(first) + b"," if first else b""
        turns = self.encode_turns(request.messages, request.cache_key)
        return b'%b,"%b":[%b%b]}' % (_json(body)[:-1], key.encode(), lead, turns)

    def encode_turns(self, messages: Sequence[Message], cache_key: str | None) -> bytes:
        """Only what the conversation's last request lacked is encoded anew."""
        last = _last_request(self.name, cache_key) if cache_key else _Encoded()
        earlier, encoded = last.messages_and_json
        known = len(earlier)
        # A reply starts a new turn on each wire, so nothing before it needs merging again.
        goes_on = 0 < known < len(messages) and isinstance(messages[known], AssistantMessage)
        if goes_on and messages[:known] == earlier:
            encoded += b"," + _json(self.turns(messages[known:]))[1:-1]
        else:
            encoded = _json(self.turns(messages))[1:-1]
        last.messages_and_json = messages, encoded
        return encoded


class _Encoded:
    messages_and_json: tuple[Sequence[Message], bytes] = ((), b"")


@lru_cache(maxsize=CONVERSATIONS_KEPT)
def _last_request(model: str, cache_key: str) -> _Encoded:
    return _Encoded()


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
