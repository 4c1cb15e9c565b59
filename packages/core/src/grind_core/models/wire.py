"""What the three wire formats share."""

import json
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from grind_core.models.endpoint import Endpoint
from grind_core.models.failures import ModelError
from grind_core.models.lookup import look_up
from grind_core.models.messages import Call, Json
from grind_core.models.provider import ModelInfo
from grind_core.text import valid_unicode


@dataclass
class RemoteModel:
    endpoint: Endpoint
    model: str

    def __post_init__(self) -> None:
        self.name = f"{self.endpoint.provider}:{self.model}"

    async def describe(self) -> ModelInfo:
        return await look_up(self.endpoint, self.model)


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
    return to_json(call.input, inf_nan_mode="null").decode()


def ended_early() -> ModelError:
    return ModelError("cut", "the reply ended before it was complete")
