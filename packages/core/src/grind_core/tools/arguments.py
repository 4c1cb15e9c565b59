"""A function's parameters as a compact JSON schema, and as a check on what a model sends."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from grind_core.errors import GrindError
from grind_core.text import shorten

_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
_MOST_PROBLEMS = 5


class Arguments:
    def __init__(self, function: Callable[..., Any], *, skip: bool) -> None:
        self.function = function
        self.parameters = list(inspect.signature(function).parameters.values())[skip:]
        self.optional = {p.name for p in self.parameters if p.default is not p.empty}

    @cached_property
    def model(self) -> type[BaseModel]:
        # Fields are numbered, since a parameter may be called `json`, `copy` or `schema`.
        fields: dict[str, Any] = {f"f{n}": self._field(p) for n, p in enumerate(self.parameters)}
        return create_model("Arguments", __config__=_CONFIG, **fields)

    def _field(self, parameter: inspect.Parameter) -> tuple[Any, Any]:
        hint = Any if parameter.annotation is parameter.empty else parameter.annotation
        if isinstance(hint, str):
            hint = eval(hint, inspect.unwrap(self.function).__globals__)
        notes = (
            note
            for option in (hint, *get_args(hint))
            if get_origin(option) is Annotated
            for note in get_args(option)[1:]
        )
        described: Any = next(({"description": n} for n in notes if isinstance(n, str)), {})
        default = parameter.default if parameter.name in self.optional else ...
        return hint, Field(default, alias=parameter.name, **described)

    def schema(self) -> dict[str, Any]:
        schema = _compact(self.model.model_json_schema())
        del schema["additionalProperties"]
        return schema

    def check(self, given: dict[str, Any]) -> dict[str, Any]:
        """The arguments as the function wants them. A null for an optional one is its default."""
        given = {k: v for k, v in given.items() if v is not None or k not in self.optional}
        try:
            checked = self.model.model_validate(given)
        except ValidationError as invalid:
            problems = [self._explain(error) for error in invalid.errors()[:_MOST_PROBLEMS]]
            raise GrindError(f"Invalid arguments. {'. '.join(problems)}.") from None
        return {p.name: getattr(checked, f"f{n}") for n, p in enumerate(self.parameters)}

    def _explain(self, error: Any) -> str:
        where = shorten(".".join(map(str, error["loc"])), 80)
        if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
            names = ", ".join(parameter.name for parameter in self.parameters) or "none"
            return f"{where}: no such argument (this tool takes {names})"
        return f"{where}: {error['msg']}"


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop what costs tokens on each request and tells a model nothing."""
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        schema = options[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    kept: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            kept[key] = {name: _compact(inner) for name, inner in value.items()}
        elif key == "anyOf":
            kept[key] = [_compact(option) for option in options]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            kept[key] = _compact(value)
        elif key != "title" and (key != "default" or value):
            kept[key] = value
    return kept
