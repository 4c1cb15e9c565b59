from datetime import timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_core.text import counted, shorten

if TYPE_CHECKING:
    from grind_core.vault.usage import Spent

PANEL = "Companion"
MOST_CONVERSATIONS = 10  # unless they were asked for


class By(StrEnum):
    day = "day"
    model = "model"
    conversation = "conversation"


def command(
    days: Annotated[int, typer.Option(min=1, max=36500, help="How far back to look.")] = 30,
    by: Annotated[By | None, typer.Option(help="Show only this table.")] = None,
    as_json: AsJson = False,
) -> None:
    """Tokens, cache hits and cost by day, model and conversation."""
    from grind_core.actions.turn import load_calendar
    from grind_core.vault import conversations, usage

    with session.vault() as db, db.read():
        first = load_calendar().day_of(db.now()) - timedelta(days - 1)
        total = usage.since(db, first)
        tables = {key.value: usage.grouped(db, key.value, first) for key in ([by] if by else By)}
        titles = {row.id: row.title for row in conversations.recent(db, -1)}
    if as_json:
        lists = {
            f"by_{name}": [{name: key, **spent._asdict()} for key, spent in table.items()]
            for name, table in tables.items()
        }
        return print_json({"since": first, "total": total, **lists})
    if not total.requests:
        return say(f"No model was asked in the last {counted(days, 'day')}.")
    for name, table in tables.items():
        rows = list(table.items())
        if name == "conversation":
            rows = rows if by else rows[:MOST_CONVERSATIONS]
            rows = [(f"{id[:6]} {titles.get(id, '(deleted)')}", spent) for id, spent in rows]
        heading = _columns(name.capitalize(), "Requests", "Input", "Cached", "Output", "Cost")
        say(paint(heading, bold=True), *(paint(_row(*row)) for row in rows), "")
    say(paint(_row(f"Last {counted(days, 'day')}", total), bold=True))
    if total.unpriced_requests:
        say(f"+ leaves out {counted(total.unpriced_requests, 'request')} of unknown price.")
    return None


def _row(label: str, spent: "Spent") -> str:
    cost = f"${spent.cost_usd:,.{2 if spent.cost_usd >= 1 else 4}f}"
    counts = f"{spent.requests:,}", f"{spent.input_tokens:,}", f"{spent.cache_hit_rate:.0%}"
    return _columns(
        label, *counts, f"{spent.output_tokens:,}", cost + "+" * bool(spent.unpriced_requests)
    )


def _columns(label: str, *cells: str) -> str:
    aligned = (cell.rjust(width) for cell, width in zip(cells, (8, 12, 6, 10, 9), strict=True))
    return f"{shorten(label, 29):<29} {' '.join(aligned)}"
