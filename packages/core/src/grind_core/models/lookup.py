"""Finding out a model's window and abilities: from its server, else from the price list."""

import asyncio
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from grind_core.models.endpoint import Endpoint
from grind_core.models.failures import PASSING, ModelError
from grind_core.models.messages import Json
from grind_core.models.prices import listed_window
from grind_core.models.provider import ModelInfo

WEEK, MINUTES = 7 * 24 * 3600, 300
OLLAMA_DEFAULT_WINDOW = 4096
_WINDOW_KEYS = (
    "n_ctx",
    "max_input_tokens",
    "context_length",
    "context_window",
    "max_context_length",
    "max_model_len",
)


async def list_models(endpoint: Endpoint) -> list[Json]:
    answer = await endpoint.get(_models_path(endpoint))
    return _records(answer.get("data") if isinstance(answer, dict) else answer)


async def knock(endpoint: Endpoint, model: str) -> None:
    """A small request whose answer does not matter: it leaves a connection open."""
    with suppress(ModelError):
        await endpoint.get(_card_path(endpoint, model))


async def look_up(endpoint: Endpoint, model: str) -> ModelInfo:
    if endpoint.provider == "ollama":
        return await _ollama(endpoint, model)
    card = await _card(endpoint, model)
    stated = card | (card.get("meta") or {})
    window = next((stated[key] for key in _WINDOW_KEYS if _is_size(stated.get(key))), None)
    window = window or await asyncio.to_thread(listed_window, endpoint.provider, model)
    abilities = card.get("capabilities")
    if isinstance(abilities, dict) and isinstance(abilities.get("thinking"), dict):
        offered = (abilities["thinking"].get("types") or {}).items()
        types = [name for name, offer in offered if offer and offer.get("supported")]
        effort = bool((abilities.get("effort") or {}).get("supported"))
    else:
        effort = model.startswith("claude-") and not re.search(r"-3-|-4(-[0-5])?(-\d{8})?$", model)
        types = ["adaptive"] if effort else ["enabled", "disabled"]
    settled = endpoint.is_hosted and (card or endpoint.provider == "openai")
    return ModelInfo(
        window or ModelInfo.window,
        card["max_tokens"] if _is_size(card.get("max_tokens")) else None,
        types,
        effort,
        WEEK if settled else MINUTES,
    )


async def _card(endpoint: Endpoint, model: str) -> Json:
    """What the server says of the model. Many say nothing, and that is no failure."""
    if endpoint.provider == "openai" and endpoint.is_hosted:
        return {}
    if endpoint.preset.wire == "messages":
        with suppress(ModelError):
            if found := _records([await endpoint.get(_card_path(endpoint, model))]):
                return found[0]
    with suppress(ModelError):
        cards = await list_models(endpoint)
        return next((card for card in cards if card.get("id") == model or len(cards) == 1), {})
    return {}


async def _ollama(endpoint: Endpoint, model: str) -> ModelInfo:
    """Ollama drops what exceeds its own setting without a word, and states it only once loaded."""
    root = endpoint.base_url.removesuffix("/v1")
    try:
        await endpoint.post(f"{root}/api/generate", {"model": model}, endpoint.stall_seconds)
        running = _records([await endpoint.get(f"{root}/api/ps")])
    except ModelError as error:
        if error.kind in PASSING:  # a guess this low would compact for nothing
            raise
        running = []
    for loaded in _records(running[0].get("models") if running else None):
        named = loaded.get("name") in (model, f"{model}:latest")
        if named and _is_size(loaded.get("context_length")):
            return ModelInfo(loaded["context_length"], good_for_seconds=MINUTES)
    return ModelInfo(OLLAMA_DEFAULT_WINDOW)


def _models_path(endpoint: Endpoint) -> str:
    return "/v1/models" if endpoint.preset.wire == "messages" else "/models"


def _card_path(endpoint: Endpoint, model: str) -> str:
    return f"{_models_path(endpoint)}/{quote(model, safe='')}"


def _records(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_size(value: object) -> bool:
    return isinstance(value, int) and value > 0
