"""What the models were asked, and what it cost."""

from collections.abc import Mapping, Sequence

from grind_core.display.lines import Line, cells, clipped
from grind_core.text import printable
from grind_core.vault.usage import Spent

_COLUMNS = ("Requests", "Input", "Cached", "Output", "Cost")


def cost_name(spent: Spent) -> str:
    """A plus marks a sum that leaves out requests of unknown price."""
    if spent.unpriced_requests and spent.unpriced_requests == spent.requests:
        return "no price"
    places = 4 if 0 < spent.cost_usd < 0.1 else 2
    return f"${spent.cost_usd:,.{places}f}" + "+" * bool(spent.unpriced_requests)


def usage_lines(tables: Mapping[str, Mapping[str, Spent]], width: int | None) -> list[Line]:
    """Tables by their headings, in the same columns. Labels give way where room is short."""
    rows: list[tuple[str, Sequence[str]]] = []
    for heading, table in tables.items():
        rows += [(heading, _COLUMNS), *((printable(k), _figures(v)) for k, v in table.items())]
    sizes = [max(len(figures[n]) for _, figures in rows) + 2 for n in range(len(_COLUMNS))]
    room = min(max(cells(label) for label, _ in rows), max((width or 80) - sum(sizes), 8))
    lines: list[Line] = []
    for label, figures in rows:
        label, is_heading = clipped(label, room), figures is _COLUMNS
        text = label + " " * (room - cells(label)) + "".join(map(str.rjust, figures, sizes))
        lines += [[]] * is_heading + [[(text, "strong" if is_heading else "")]]
    return lines[1:]


def _figures(spent: Spent) -> tuple[str, ...]:
    counts = f"{spent.requests:,}", f"{spent.input_tokens:,}", f"{spent.cache_hit_rate:.0%}"
    return (*counts, f"{spent.output_tokens:,}", cost_name(spent))
