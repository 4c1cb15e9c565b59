import genai_prices
import pytest
from genai_prices.data import providers

from grind_core.models.presets import PRESETS
from grind_core.models.prices import cost_of, listing
from grind_core.models.provider import Tokens


@pytest.mark.parametrize("provider", [name for name, preset in PRESETS.items() if preset.priced_as])
def test_each_listed_model_costs_what_the_price_list_itself_says(provider):
    [listed] = [one for one in providers if one.id == PRESETS[provider].priced_as]
    spelt = (f"{at}{one.id}" for one in listed.models for at in ("", "accounts/fireworks/models/"))
    names = [name for name in spelt if listing(provider, name)]
    assert names
    for name in names:
        for size in (9000, 900_000):  # the second is in any dearer tier
            usage = genai_prices.Usage(
                input_tokens=size, output_tokens=70, cache_read_tokens=5000, cache_write_tokens=300
            )
            theirs = genai_prices.calc_price(usage, name, provider_id=listed.id).total_price
            ours = cost_of(f"{provider}:{name}", Tokens(size, 70, 0, 5000, 300))
            assert ours == pytest.approx(float(theirs)), name


def test_counts_that_contradict_each_other_have_no_price():
    assert cost_of("anthropic:claude-sonnet-5-6", Tokens(10, 1, 0, 50, 0)) is None
