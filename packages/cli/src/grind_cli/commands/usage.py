from datetime import timedelta
from enum import StrEnum
from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, print_json, say
from grind_core.text import counted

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
    from grind_cli.playing import show, width
    from grind_core.actions.turn import load_calendar
    from grind_core.display.usage import usage_lines
    from grind_core.vault import conversations, usage

    with session.vault() as db, db.read():
        first = load_calendar().day_of(db.now()) - timedelta(days - 1)
        total = usage.since(db, first)
        tables = {key.value: usage.grouped(db, key.value, first) for key in ([by] if by else By)}
        titles = conversations.titles(db)
    if as_json:
        lists = {
            f"by_{name}": [{name: key, **spent._asdict()} for key, spent in table.items()]
            for name, table in tables.items()
        }
        return print_json({"since": first, "total": total, **lists})
    if not total.requests:
        return say(f"No model was asked in the last {counted(days, 'day')}.")
    if chats := tables.get("conversation"):
        listed = list(chats.items())[: None if by else MOST_CONVERSATIONS]
        tables["conversation"] = {f"{id[:6]} {titles.get(id, '(deleted)')}": s for id, s in listed}
    tables["total"] = {f"Last {counted(days, 'day')}": total}
    show(usage_lines({name.capitalize(): table for name, table in tables.items()}, width()))
    if total.unpriced_requests:
        say(f"The cost leaves out {counted(total.unpriced_requests, 'request')} of unknown price.")
    return None
