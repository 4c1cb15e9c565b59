"""Finding and checking a model, for `grind setup` and the model picker."""

from grind_core.agent import choice
from grind_core.models.failures import ModelError
from grind_core.models.lookup import list_models
from grind_core.models.messages import UserMessage
from grind_core.models.provider import Request
from grind_core.settings import Settings


async def models_of(provider: str, settings: Settings, key: str | None = None) -> list[str]:
    """The names that its server lists. Empty if it is not there, or lists none."""
    try:
        cards = await list_models(choice.endpoint_of(provider, settings, key))
    except ModelError:
        return []
    return [card["id"] for card in cards if isinstance(card.get("id"), str)]


async def check_model(name: str, settings: Settings, key: str | None = None) -> None:
    """Ask for a few tokens, which proves the address, the key, the name and the credit."""
    provider, _, model = name.partition(":")
    remote = choice.remote_model(choice.endpoint_of(provider, settings, key), model)
    request = Request("Answer in one word.", [UserMessage("Say OK.")], max_output=16)
    await remote.reply(request, lambda kind, piece: None)
