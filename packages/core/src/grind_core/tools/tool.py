"""What a tool is, and the decorator that makes one from a typed function."""

from __future__ import annotations

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from grind_core.actions.turn import Look, calendar_of
from grind_core.jsonable import jsonable
from grind_core.text import one_line
from grind_core.tools.arguments import Arguments
from grind_core.trust.decision import Policy
from grind_core.trust.needs import Need, Use
from grind_core.trust.protected import Protections

if TYPE_CHECKING:
    from grind_core.settings import Settings
    from grind_core.vault import Vault

Json = dict[str, Any]
# Slow work that a first call would wait for. It runs in a thread, and must change nothing.
Prepare = Callable[[Policy, Protections], None]


class Call(NamedTuple):
    id: str
    name: str
    input: Json
    key: str  # made from the stored message and the call's place in it


@dataclass(frozen=True)
class ToolResult:
    output: str  # for the model
    is_error: bool = False
    details: Any = None  # for the screen: any record that `jsonable` takes
    outside: bool = False  # the output holds text that neither the user nor Grind wrote


class Preview(NamedTuple):
    """What the user sees before approving."""

    kind: Literal["text", "diff", "command"] = "text"
    body: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Intent:
    """What a call would do, found out without doing it."""

    subject: str  # the real path, the command or the URL
    needs: Sequence[Need]
    preview: Callable[[], Preview] = Preview  # called only if there is a question to ask


async def _nobody_to_ask(question: str, preview: Preview) -> bool | None:
    return None


@dataclass
class ToolContext:
    db: Vault
    settings: Settings
    workspace: Path
    conversation: str
    call_key: str  # the same for a repeat of the same call, also after a crash
    actor: str
    policy: Policy
    stream: Callable[[str], None] = lambda text: None  # live output; call it on the event loop
    # Ask the user about a part of the call, whatever the level. None if nobody can be asked.
    confirm: Callable[[str, Preview], Awaitable[bool | None]] = _nobody_to_ask
    subagent: str = ""  # the one that makes the call for the actor, if any
    intent: Intent | None = None  # what the gate let through
    approved: bool = False  # by the user, for this very call
    memo: Json = field(default_factory=dict)  # from a call's preview to its run

    @property
    def caller(self) -> str:
        return f"{self.actor}/{self.subagent}" if self.subagent else self.actor

    def look(self) -> Look:
        return Look(self.db, calendar_of(self.settings))

    def protections(self) -> Protections:
        return Protections(self.db.path, self.policy.roots)


class Tool:
    """Made from a JSON schema and a coroutine, which checks its own input. See also `tool`."""

    def __init__(
        self,
        name: str,
        description: str,
        schema: Json | Callable[[], Json],
        run: Callable[[ToolContext, Json], Awaitable[ToolResult]],
        *,
        level: int,
        changes: bool = True,
        outside: bool = False,
        check: Callable[[Json], Json] = dict,
        intent: Callable[[ToolContext, Json], Intent] | None = None,
        prepare: Prepare | None = None,
    ) -> None:
        if level not in (1, 2, 3, 4):
            raise ValueError(f"The tool {name} needs a trust level from 1 to 4, not {level!r}.")
        self.name, self.description, self.level = name, description, level
        self.changes, self.outside = changes, outside
        self.check, self.intent, self.prepare = check, intent, prepare
        self.run = run  # for the gate alone to call
        self._schema = schema

    @cached_property
    def schema(self) -> Json:
        return self._schema() if callable(self._schema) else self._schema

    @property
    def use(self) -> Use:
        return Use(self.name, self.level, self.changes, judged=self.intent is not None)

    def __repr__(self) -> str:
        return f"<Tool {self.name}, level {self.level}>"


def tool(
    *,
    level: int,
    changes: bool = True,
    name: str | None = None,
    outside: bool = False,
    intent: Callable[[ToolContext, Json], Intent] | None = None,
    prepare: Prepare | None = None,
) -> Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a typed function, described by its docstring.

    A first parameter named `context` gets the `ToolContext`, and `Annotated[T, "help"]` describes
    an argument. It may return a `ToolResult`, text or JSON data, and raise `GrindError` to refuse.
    A plain function runs in a thread, except at level 1, where it is expected to be quick.
    """

    def make(function: Callable[..., Any]) -> Tool:
        wants_context = next(iter(inspect.signature(function).parameters), "") == "context"
        arguments = Arguments(function, skip=wants_context)
        threaded = level > 1 and not inspect.iscoroutinefunction(function)

        async def run(context: ToolContext, given: Json) -> ToolResult:
            first = (context,) if wants_context else ()
            if threaded:
                return _as_result(await asyncio.to_thread(function, *first, **given))
            value = function(*first, **given)
            return _as_result(await value if inspect.isawaitable(value) else value)

        return Tool(
            name or function.__name__,
            one_line(function.__doc__ or ""),
            arguments.schema,
            run,
            level=level,
            changes=changes,
            outside=outside,
            check=arguments.check,
            intent=intent,
            prepare=prepare,
        )

    return make


def _as_result(value: object) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    if value is None or isinstance(value, str):
        return ToolResult(value or "Done.")
    data = jsonable(value)
    details = data if isinstance(data, Mapping) else None
    return ToolResult(json.dumps(data, ensure_ascii=False), details=details)
