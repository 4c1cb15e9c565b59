"""The model and the companion."""

import os
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from grind_core.settings.section import Section

THINKING_LEVELS = ("auto", "off", "low", "medium", "high")
Thinking = Literal["auto", "off", "low", "medium", "high"] | int


def parse_thinking(value: object) -> Thinking:
    """A level, or a budget in tokens."""
    word = str(value).strip().lower()
    if word.isdecimal():
        return int(word) or "off"
    if word in THINKING_LEVELS:
        return word  # type: ignore[return-value]
    raise ValueError(f'"{value}" is not one of {", ".join(THINKING_LEVELS)} or a number of tokens')


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError(f'"{url}" is not an address; write it like "http://localhost:8080/v1"')
    return url


class AgentSettings(Section):
    model: str | None = None
    fallbacks: Annotated[
        tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
    ] = ()
    base_urls: dict[str, Annotated[str, AfterValidator(_web_address)]] = Field(default_factory=dict)
    thinking: Annotated[Thinking, BeforeValidator(parse_thinking)] = "auto"
    context_window: Annotated[int, Field(ge=2048)] | None = None
    max_output_tokens: PositiveInt | None = None
    auto_compact: bool = True

    companion_name: Annotated[str, Field(min_length=1, max_length=40)] = "Ember"
    personality: Annotated[str, Field(max_length=2000)] = "a warm coach who never nags"
    pinned_tokens: NonNegativeInt = 200

    retries: NonNegativeInt = 4
    stall_seconds: PositiveFloat = 300
    # For each limit below, 0 means none.
    requests_per_minute: NonNegativeInt = 0
    max_steps: NonNegativeInt = 100
    max_turn_minutes: NonNegativeFloat = 60
    max_turn_cost: NonNegativeFloat = 5
    max_daily_steps: NonNegativeInt = 2000
    max_daily_minutes: NonNegativeFloat = 0
    max_daily_cost: NonNegativeFloat = 25


def from_environment() -> dict[str, str]:
    return {"model": model} if (model := os.environ.get("GRIND_MODEL")) else {}
