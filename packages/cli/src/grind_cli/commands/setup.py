import os
import sys
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from grind_cli.output import AsJson, at_terminal, paint, print_json, say, warn
from grind_cli.waiting import still_working
from grind_core.errors import GrindError

if TYPE_CHECKING:
    from collections.abc import Awaitable

    from grind_core.settings import Settings

PANEL = "Companion"
MOST_LISTED = 20
T = TypeVar("T")


def command(
    model: Annotated[
        str | None, typer.Argument(help="A provider, provider:model, or offline.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="The server's address.")] = None,
    key_stdin: Annotated[
        bool, typer.Option("--key-stdin", help="Read the API key from standard input.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Connect a model: pick a provider, store its key and check that it answers."""
    from grind_core.agent.choice import OFFLINE, provider_of
    from grind_core.settings import load_settings
    from grind_core.settings.editing import set_setting

    settings = load_settings()
    name = model or _pick_provider(settings)
    provider, kept = provider_of(name), None
    if provider == OFFLINE:
        name = OFFLINE
    else:
        name, kept = _connect(provider, name.partition(":")[2], base_url, key_stdin, settings)
    set_setting("model", name)
    if os.environ.get("GRIND_MODEL", name) != name:
        warn("GRIND_MODEL is set, and overrides this choice until you unset it.")
    if as_json:
        return print_json({"model": name, "key": kept})
    return say(paint(f"The companion now uses {name}. Try `grind chat`.", "green"))


def _connect(
    provider: str, model: str, url: str | None, key_stdin: bool, settings: "Settings"
) -> tuple[str, str | None]:
    """Check first, and store only what worked. Returns the model's name and where its key is."""
    from grind_core.agent.connecting import check_model
    from grind_core.models.failures import ModelError
    from grind_core.models.presets import PRESETS
    from grind_core.settings import validate_settings
    from grind_core.settings.editing import set_setting
    from grind_core.trust.secrets import find_secret, set_secret

    preset = PRESETS[provider]
    from_environment = os.environ.get(preset.url_variable or "")
    if not (url or from_environment or preset.base_url or provider in settings.base_urls):
        url = _ask("The server's address", f"Add --base-url URL, or set {preset.url_variable}.")
    if url:
        if from_environment and from_environment != url:
            raise GrindError(
                f"{preset.url_variable} is set and would override --base-url. Unset it."
            )
        urls = validate_settings({}, {"base_urls": settings.base_urls | {provider: url}}).base_urls
        settings = settings.model_copy(update={"base_urls": urls})

    variable, key = preset.key_variable, sys.stdin.readline().strip() if key_stdin else None
    may_ask = not key and at_terminal() and not os.environ.get(variable) and provider != "ollama"
    if may_ask:
        blank = " (Enter keeps the stored one)" if find_secret(variable) else ""
        blank = blank or ("" if preset.needs_key else " (Enter for none)")
        key = typer.prompt(f"API key{blank}", "", hide_input=True, show_default=False, err=True)
    name = f"{provider}:{model or preset.default_model or _pick_model(provider, settings, key)}"
    try:
        _wait_for(check_model(name, settings, key))
    except ModelError as error:
        cure = f" Set {variable}, or give the key with --key-stdin." * (error.kind == "auth")
        raise GrindError(f"{name}: {str(error).rstrip('.')}. Nothing was saved.{cure}") from None

    if url:
        set_setting(f"base_urls.{provider}", url)
    if key:
        try:
            set_secret(variable, key.strip())
        except GrindError as error:
            cure = f"{error} Then run `grind setup {name}`."
            raise GrindError(f"The key works, but could not be stored. {cure}") from None
    where = "environment" if os.environ.get(variable) else find_secret(variable) and "keyring"
    return name, where or None


def _pick_provider(settings: "Settings") -> str:
    from grind_core.agent.choice import OFFLINE, chosen_model
    from grind_core.agent.connecting import models_of
    from grind_core.models.presets import PRESETS

    if not at_terminal():
        raise GrindError(f"Say which: `grind setup PROVIDER[:MODEL]`, of {', '.join(PRESETS)}.")
    titles = {name: preset.title for name, preset in PRESETS.items()}
    default = chosen_model(settings.model_copy(update={"model": None})).partition(":")[0]
    if _wait_for(models_of("ollama", settings)):
        titles["ollama"] += " (running here, no key needed)"
        default = "ollama" if default == OFFLINE else default
    titles[OFFLINE] = "No model: plain commands only"
    return _choose("Provider", titles, "anthropic" if default == OFFLINE else default)


def _pick_model(provider: str, settings: "Settings", key: str | None) -> str:
    from grind_core.agent.connecting import models_of

    names = _wait_for(models_of(provider, settings, key))
    if not names and provider == "ollama":
        raise GrindError("Ollama lists no model. Start it, and run `ollama pull qwen3`.")
    if len(names) == 1:
        return names[0]
    if names and at_terminal():
        return _choose("Model", {name: name for name in names[:MOST_LISTED]}, names[0])
    listed = f" It lists: {', '.join(names[:MOST_LISTED])}." if names else ""
    return _ask("Model", f"Say which model, as {provider}:NAME.{listed}")


def _choose(what: str, titles: dict[str, str], default: str) -> str:
    """By its number, or by any name."""
    numbered = {str(number): name for number, name in enumerate(titles, 1)}
    for number, name in numbered.items():
        warn(f"{number:>3}  {titles[name]}")
    answer: str = typer.prompt(what, default, err=True).strip()
    return numbered.get(answer, answer)


def _ask(question: str, without_terminal: str) -> str:
    if not at_terminal():
        raise GrindError(without_terminal)
    return str(typer.prompt(question, err=True)).strip()


def _wait_for(work: "Awaitable[T]") -> T:
    import asyncio

    from grind_core.models.endpoint import close_connections

    async def then_close() -> T:
        try:
            return await work
        finally:
            await close_connections()

    with still_working("Asking the server"):
        return asyncio.run(then_close())
