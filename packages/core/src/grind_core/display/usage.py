"""What the models were asked, and what it cost."""

from collections.abc import Iterable

from grind_core.display.lines import Line, cells, clipped
from grind_core.text import printable
from grind_core.vault.usage import Spent

_COLUMNS = {"Requests": 8, "Input": 12, "Cached": 6, "Output": 10, "Cost": 9}


def cost_name(spent: Spent) -> str:
    """A plus marks a sum that leaves out requests of unknown price."""
    if spent.unpriced_requests and spent.unpriced_requests == spent.requests:
        return "no price"
    places = 4 if 0 < spent.cost_usd < 0.1 else 2
    return f"${spent.cost_usd:,.{places}f}" + "+" * bool(spent.unpriced_requests)


def usage_lines(heading: str, rows: Iterable[tuple[str, Spent]], label_width: int) -> list[Line]:
    lines: list[Line] = [[(_columns(heading, label_width, _COLUMNS), "strong")]]
    return lines + [[(usage_row(label, spent, label_width), "")] for label, spent in rows]


def usage_row(label: str, spent: Spent, label_width: int) -> str:
    counts = f"{spent.requests:,}", f"{spent.input_tokens:,}", f"{spent.cache_hit_rate:.0%}"
    return _columns(label, label_width, (*counts, f"{spent.output_tokens:,}", cost_name(spent)))


def _columns(label: str, label_width: int, figures: Iterable[str]) -> str:
    label = clipped(printable(label), label_width)
    aligned = map(str.rjust, figures, _COLUMNS.values())
    return " ".join([label + " " * (label_width - cells(label)), *aligned])
