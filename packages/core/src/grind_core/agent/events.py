"""What `run_agent` yields. Tell them apart by `type` or by class."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from grind_core.jsonable import jsonable

Reason = Literal[
    "end",
    "cancelled",
    "error",
    "busy",
    "refusal",
    "output_limit",
    "repeating",
    "max_steps",
    "max_turn_minutes",
    "max_turn_cost",
    "max_daily_steps",
    "max_daily_minutes",
    "max_daily_cost",
]
SubAgentState = Literal["started", "working", "done", "failed", "stopped"]


@dataclass(frozen=True)
class TextDelta:
    type: Literal["text-delta"] = field(default="text-delta", init=False)
    text: str


@dataclass(frozen=True)
class ReasoningDelta:
    type: Literal["reasoning"] = field(default="reasoning", init=False)
    text: str


@dataclass(frozen=True)
class ToolCalled:
    type: Literal["tool-call"] = field(default="tool-call", init=False)
    id: str
    name: str
    input: dict[str, Any]


@dataclass(frozen=True)
class ToolOutput:
    """A piece of a running command's output."""

    type: Literal["tool-output"] = field(default="tool-output", init=False)
    id: str
    text: str


@dataclass(frozen=True)
class ToolReturned:
    type: Literal["tool-result"] = field(default="tool-result", init=False)
    id: str
    name: str
    output: str
    is_error: bool
    details: Any = None  # JSON data, the same when live and when read back


@dataclass(frozen=True)
class SubAgentProgress:
    type: Literal["subagent"] = field(default="subagent", init=False)
    id: str
    agent: str
    state: SubAgentState
    steps: int
    text: str  # one line: its job, then its latest call, then the start of its report


@dataclass(frozen=True)
class Usage:
    type: Literal["usage"] = field(default="usage", init=False)
    model: str
    input_tokens: int  # cached ones included
    output_tokens: int
    reasoning_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class Notice:
    type: Literal["notice"] = field(default="notice", init=False)
    kind: str
    message: str


@dataclass(frozen=True)
class Error:
    type: Literal["error"] = field(default="error", init=False)
    kind: str
    message: str


@dataclass(frozen=True)
class Done:
    type: Literal["done"] = field(default="done", init=False)
    reason: Reason
    conversation: str | None  # None only if none could be opened


Event = (
    TextDelta
    | ReasoningDelta
    | ToolCalled
    | ToolOutput
    | ToolReturned
    | SubAgentProgress
    | Usage
    | Notice
    | Error
    | Done
)
Emit = Callable[[Event], None]


def event_json(event: Event) -> dict[str, Any]:
    data: dict[str, Any] = jsonable(event)
    return data
