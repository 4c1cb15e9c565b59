"""What requests cost, from the price list that ships with genai-prices."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from grind_core.models.presets import PRESETS
from grind_core.models.provider import Tokens

MILLION = 1_000_000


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
    from genai_prices.types import calc_unit_price

    # Its own `calc_price` checks the whole entry again on each call: a tenth of a step's CPU.
    prices = vars(found.model.get_prices(datetime.now(UTC)))
    fresh = tokens.input - tokens.cache_read - tokens.cache_write
    if fresh < 0:  # counts that contradict each other
        return None
    plain = prices.get("input_mtok")
    read, write = prices.get("cache_read_mtok"), prices.get("cache_write_mtok")
    bill = (
        (plain, fresh, MILLION),
        (plain if read is None else read, tokens.cache_read, MILLION),
        (plain if write is None else write, tokens.cache_write, MILLION),
        (prices.get("output_mtok"), tokens.output, MILLION),
        (prices.get("requests_kcount"), 1, 1000),
    )
    return float(sum(calc_unit_price(price, n, tokens.input, per) for price, n, per in bill))
