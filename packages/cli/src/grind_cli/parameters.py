"""Changes to Typer's parameters: text skips pydantic, and help and errors name no Python types.

Typer checks each argument with pydantic, even one that was left out, and importing pydantic takes
as long as the rest of a command. Should Typer stop reading `_runtime_param`, commands only get
slower, and the test of what they import fails.
"""

from typing import Any, Literal, get_args, get_origin

import typer
from typer.core import TyperArgument

HELP_OPTIONS = ["-h", "--help"]
_TEXT = (str, list[str])


class _AsTyped:
    def __init__(self, parameter: Any) -> None:
        self.parameter = parameter

    def coerce(self, value: Any, **context: Any) -> Any:
        kind = self.parameter.type_descriptor
        if value is None or (type(value) is kind.annotation and value == self.parameter.default):
            return value
        if kind.validation_annotation in _TEXT or (
            get_origin(kind.annotation) is Literal and value in get_args(kind.annotation)
        ):
            return value if isinstance(value, str) else list(value)
        self.parameter._runtime_param = None
        try:
            return self.parameter.get_runtime_param().coerce(value, **context)
        except typer.BadParameter as refusal:
            if "valid integer" in refusal.message:
                refusal.message = f"'{value}' is not a whole number."
            refusal.message = refusal.message.removeprefix("Value error, ")
            raise


def tune_parameters(command: Any) -> None:
    for parameter in command.get_params(typer.Context(command, help_option_names=HELP_OPTIONS)):
        parameter._runtime_param = _AsTyped(parameter)
        if not parameter.type_descriptor.is_choice:
            takes_no_value = isinstance(parameter, TyperArgument) or parameter.is_flag
            label = None if takes_no_value else parameter.metavar or parameter.name.upper()
            parameter.display_type_rich = lambda ctx, label=label: label
    for subcommand in getattr(command, "commands", {}).values():
        tune_parameters(subcommand)
