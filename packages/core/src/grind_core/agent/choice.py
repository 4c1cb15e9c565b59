"""Which model answers, how it is reached, and what is known of it."""

import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from difflib import get_close_matches
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from grind_core.errors import GrindError
from grind_core.models.endpoint import Endpoint
from grind_core.models.failures import ModelError
from grind_core.models.presets import PRESETS
from grind_core.models.provider import ModelInfo, Provider
from grind_core.models.wire import RemoteModel
from grind_core.trust.secrets import fill_secrets, find_secret, secret_names
from grind_core.vault import Vault

if TYPE_CHECKING:
    from grind_core.settings import Settings

OFFLINE = "offline"
DAY_SECONDS = 24 * 3600


def chosen_model(settings: "Settings") -> str:
    """The one that was set, else the first provider that has a key, else `offline`."""
    if settings.model:
        return model_name(settings.model)
    usable = (name for name in providers_with_keys() if PRESETS[name].default_model)
    return model_name(next(usable, OFFLINE))


def providers_with_keys() -> list[str]:
    stored = secret_names()
    return [
        provider
        for provider, preset in PRESETS.items()
        if os.environ.get(preset.key_variable) or preset.key_variable in stored
    ]


def model_name(text: str) -> str:
    """`provider:model` or `offline`, checked. A provider alone means its default model."""
    model = text.partition(":")[2].strip()
    if (provider := provider_of(text)) == OFFLINE:
        return OFFLINE
    if not (model := model or PRESETS[provider].default_model or ""):
        raise GrindError(f"Say which model, as {provider}:NAME.")
    return f"{provider}:{model}"


def provider_of(text: str) -> str:
    """The part before any colon, checked."""
    if (provider := text.partition(":")[0].strip().lower()) not in (*PRESETS, OFFLINE):
        raise GrindError(
            f'"{text}" is not a model. Write provider:model, such as anthropic:claude-sonnet-5-6, '
            f"or offline. {_meant(provider, [*PRESETS, OFFLINE])}"
        )
    return provider


def check_providers(names: Iterable[str]) -> None:
    """After a slip in a name, requests meant for a proxy would go to the provider itself."""
    for name in sorted(set(names) - PRESETS.keys()):
        raise GrindError(f'base_urls: "{name}" is not a provider. {_meant(name, [*PRESETS])}')


def _meant(provider: str, known: list[str]) -> str:
    close = get_close_matches(provider.lower(), known, 1)
    return f"Did you mean {close[0]}?" if close else f"The providers: {', '.join(PRESETS)}."


def endpoint_of(provider: str, settings: "Settings", key: str | None = None) -> Endpoint:
    check_providers(settings.base_urls)
    preset = PRESETS[provider]
    given = os.environ.get(preset.url_variable or "") or settings.base_urls.get(provider)
    url = fill_secrets(given).strip().rstrip("/") if given else preset.base_url
    if not url:
        raise ModelError(
            "setup", f"it has no address. Set {preset.url_variable} or run `grind setup`"
        )
    key = (key or find_secret(preset.key_variable) or "").strip()
    if not key and preset.needs_key and url == preset.base_url:
        raise ModelError("auth", "there is no key")
    if not (key.isascii() and key.isprintable()):
        raise ModelError("auth", "the key holds a character that no key has")
    try:
        return Endpoint(provider, _api_root(provider, url), key, settings.stall_seconds)
    except ValueError:
        cure = f"Write {preset.url_variable or 'it'} like http://localhost:8080/v1"
        raise ModelError("setup", f'"{url}" is not an address. {cure}') from None


def connect(name: str, settings: "Settings") -> Provider:
    """Cheap: nothing is loaded or sent until the model is asked."""
    if name == OFFLINE:
        from grind_core.agent.offline import Offline

        return Offline()
    provider, _, model = name.partition(":")
    return remote_model(endpoint_of(provider, settings), model)


def remote_model(endpoint: Endpoint, model: str) -> Provider:
    if endpoint.preset.wire == "messages":
        from grind_core.models.anthropic_messages import AnthropicMessages

        return AnthropicMessages(endpoint, model)
    if endpoint.preset.wire == "responses":
        from grind_core.models.openai_responses import OpenAIResponses

        return OpenAIResponses(endpoint, model)
    from grind_core.models.chat_completions import ChatCompletions

    return ChatCompletions(endpoint, model)


async def describe(db: Vault, provider: Provider) -> ModelInfo:
    """Ask once, and keep the answer for as long as it says it is good."""
    if known := db.local(_cache_key(provider)):
        info = ModelInfo(**known["info"])
        if 0 <= db.now().timestamp() - known["at"] < info.good_for_seconds:
            return info
    return _keep(db, provider, await provider.describe())


def correct_window(db: Vault, provider: Provider, info: ModelInfo, window: int) -> ModelInfo:
    """An overflow named the real window."""
    return _keep(db, provider, replace(info, window=window, good_for_seconds=DAY_SECONDS))


def _keep(db: Vault, provider: Provider, info: ModelInfo) -> ModelInfo:
    if info.good_for_seconds:
        db.set_local(_cache_key(provider), {"at": db.now().timestamp(), "info": asdict(info)})
    return info


def _cache_key(provider: Provider) -> str:
    host = provider.endpoint.host if isinstance(provider, RemoteModel) else ""
    return f"model {provider.name} {host}"


def _api_root(provider: str, url: str) -> str:
    """OLLAMA_HOST and Azure's endpoint name the server alone, not its API."""
    if provider == "ollama" and "://" not in url:
        url = f"http://{url}" if ":" in url else f"http://{url}:11434"
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(url)
    if provider == "anthropic":
        return url.removesuffix("/v1")
    suffix = {"ollama": "/v1", "compatible": "/v1", "azure": "/openai/v1"}.get(provider, "")
    return url if parts.path else url + suffix
