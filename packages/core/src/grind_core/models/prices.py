"""What requests cost, from the price list that ships with genai-prices."""

from functools import cache
from typing import Any

from grind_core.models.presets import PRESETS
from grind_core.models.provider import Tokens


@cache
def listing(provider: str, model: str) -> Any:
    """The model's entry, or None. The first call imports the list, which takes a while."""
    if provider not in PRESETS or not (priced_as := PRESETS[provider].priced_as):
        return None
    import genai_prices

    try:
        return genai_prices.calc_price(genai_prices.Usage(), model, provider_id=priced_as)
    except LookupError:
        return None


def listed_window(provider: str, model: str) -> int | None:
    found = listing(provider, model)
    return found.model.context_window if found else None


def cost_of(name: str, tokens: Tokens) -> float | None:
    """In US dollars, or None if the price of `provider:model` is unknown."""
    provider, _, model = name.partition(":")
    if tokens.cost_usd is not None:
        return tokens.cost_usd
    if provider == "ollama":
        return 0.0
    if not (found := listing(provider, model)):
        return None
    from genai_prices import Usage

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    try:
        return float(found.model.calc_price(usage, found.provider).total_price)
    except ValueError:  # counts that contradict each other
        return None
