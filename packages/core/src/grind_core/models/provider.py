"""What the agent needs of a model. Anything with these three members can be one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from grind_core.models.messages import Json, Message, Part
from grind_core.settings.agent import Thinking

Stop = Literal["end", "output_limit", "refusal"]
OnDelta = Callable[[Literal["text", "reasoning"], str], None]

_BUDGETS = {"low": 2048, "medium": 8192, "high": 24576}


class ToolSpec(NamedTuple):
    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class ModelInfo:
    window: int = 128_000
    max_output: int | None = None
    thinking_types: Sequence[str] = ()  # Anthropic's names
    takes_effort: bool = False
    good_for_seconds: int = 0  # how long this answer may be cached


@dataclass
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    thinking: Thinking | None = None  # None says nothing about it, for models that have none
    max_output: int | None = None
    info: ModelInfo = ModelInfo()
    cache_key: str | None = None  # None for a request that nothing will extend

    @property
    def effort(self) -> str | None:
        """The thinking level, for providers that take no budget. None leaves it to them."""
        if isinstance(self.thinking, int):
            return next(
                (level for level, most in _BUDGETS.items() if self.thinking <= most), "high"
            )
        return None if self.thinking == "auto" else self.thinking

    @property
    def budget(self) -> int:
        """The thinking budget in tokens, for providers that take no level."""
        return (
            self.thinking if isinstance(self.thinking, int) else _BUDGETS.get(self.effort or "", 0)
        )


@dataclass
class Tokens:
    input: int = 0  # cached ones included
    output: int = 0
    reasoning: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost_usd: float | None = None  # only if the provider states it


@dataclass
class Reply:
    parts: Sequence[Part]
    stop: Stop = "end"
    tokens: Tokens | None = None


class Provider(Protocol):
    name: str  # such as "anthropic:claude-sonnet-5-6"

    async def describe(self) -> ModelInfo: ...

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        """Answer once, passing on text as it arrives. A failure raises ModelError."""
        ...
