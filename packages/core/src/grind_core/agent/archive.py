"""Saved conversations, for front ends: list, read, rename, clear, export and delete them."""

import json
import os
import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grind_core.actions.turn import load_calendar
from grind_core.agent.conversation import Conversation, locked
from grind_core.agent.events import Error, Notice, ToolCalled, ToolReturned
from grind_core.agent.history import unwrap
from grind_core.errors import GrindError
from grind_core.models.messages import ToolMessage, UserMessage, load_message
from grind_core.vault import Vault, conversations, erasure, trust, usage
from grind_core.vault.conversations import (
    ConversationRow,
    EntryRow,
    create,
    find,
    latest,
    recent,
    search,
)

__all__ = [
    "Gauge",
    "Item",
    "Page",
    "Said",
    "Spoke",
    "clear",
    "create",
    "delete",
    "export_markdown",
    "find",
    "gauge",
    "latest",
    "recent",
    "rename",
    "save_markdown",
    "search",
    "transcript",
]


class Said(NamedTuple):
    """The user's message, without what Grind added to it."""

    text: str
    attachments: tuple[str, ...]  # their names
    type: str = "user"


class Spoke(NamedTuple):
    text: str
    reasoning: str
    model: str
    type: str = "assistant"


class Item(NamedTuple):
    """Calls, results, notices and errors are the same events that a live turn yields."""

    entry: int
    at: datetime
    what: Said | Spoke | ToolCalled | ToolReturned | Notice | Error


class Page(NamedTuple):
    items: list[Item]  # oldest first
    before: int | None  # pass this on for the page before; None at the start


class Gauge(NamedTuple):
    model: str | None
    context_tokens: int
    context_window: int | None  # None until a model has been asked
    spent: usage.Spent


def gauge(db: Vault, id: str) -> Gauge:
    row = find(db, id)
    return Gauge(
        row.model, row.context_tokens, row.context_window, usage.of_conversation(db, row.id)
    )


def transcript(db: Vault, id: str, before: int | None = None, limit: int = 50) -> Page:
    """About `limit` entries from the end, or -1 for all. A call and its result share a page."""
    id = find(db, id).id
    rows = conversations.page(db, id, before, limit)
    while rows and (earlier := conversations.page(db, id, rows[0].id, 1)):
        if rows[0].kind in ("user", "assistant"):
            return Page(_items(rows), rows[0].id)
        rows = earlier + rows
    return Page(_items(rows), None)


def rename(db: Vault, id: str, title: str) -> ConversationRow:
    if not (title := conversations.as_title(title)):
        raise GrindError("A title cannot be empty.")
    conversations.update(db, find(db, id).id, title=title)
    return find(db, id)


def clear(db: Vault, id: str) -> None:
    """The model starts afresh. The transcript stays."""
    id = find(db, id).id
    with locked(db, id), db.write():
        conversation = Conversation(db, id)
        conversation.compact("", [], "Cleared: the model no longer sees what came before.")
        conversation.update(context_tokens=0, outside=False)


def delete(db: Vault, id: str, backup_days: int) -> erasure.Erased:
    row = find(db, id)
    with locked(db, row.id):
        trust.forget_conversation(db, row.id)
        erasure.erase_conversation(db, row.id)
    return erasure.backups_since(db, row.started, backup_days)


def export_markdown(db: Vault, id: str) -> str:
    row, calendar = find(db, id), load_calendar()
    blocks = [f"# {row.title or 'Conversation'}"]
    for item in transcript(db, row.id, limit=-1).items:
        match item.what:
            case Said(text, attachments):
                blocks += [f"## You, {calendar.local(item.at):%Y-%m-%d %H:%M}", text]
                blocks += [f"Attached: `{name}`" for name in attachments]
                blocks.append("## Companion")
            case Spoke(text, reasoning):
                blocks += [_quoted(reasoning), text]
            case ToolCalled(name=name, input=input):
                blocks += [f"Called `{name}`:", _fenced(json.dumps(input, ensure_ascii=False))]
            case ToolReturned(name=name, output=output, is_error=failed):
                blocks += [f"`{name}` {'failed' if failed else 'gave'}:", _fenced(output)]
            case Notice(message=message) | Error(message=message):
                blocks.append(_quoted(f"Grind: {message}"))
    return "\n\n".join(block for block in blocks if block) + "\n"


def save_markdown(db: Vault, id: str, path: Path) -> None:
    """To a new file that only its owner can read."""
    text = export_markdown(db, id)
    try:
        with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
            file.write(text)
    except FileExistsError:
        raise GrindError(f"{path} already exists. Give another name.") from None
    except OSError as error:
        raise GrindError(f"Cannot write {path}: {error.strerror}.") from None


def _items(rows: list[EntryRow]) -> list[Item]:
    return [Item(row.id, row.at, what) for row in rows for what in _read(row)]


def _read(row: EntryRow) -> Iterator[Said | Spoke | ToolCalled | ToolReturned | Notice | Error]:
    if row.kind not in ("user", "assistant", "tool"):
        kind = row.body.get("kind", row.kind)
        yield (Error if row.kind == "error" else Notice)(kind, row.body["message"])
        return
    message = load_message(row.kind, row.body, row.id)
    if isinstance(message, ToolMessage):
        yield ToolReturned(
            message.call_id, message.name, message.output, message.is_error, row.details
        )
    elif isinstance(message, UserMessage):
        if message.text or message.attachments:
            yield Said(message.text, tuple(item.name for item in message.attachments))
    else:
        if message.text or message.reasoning:
            yield Spoke(message.text, message.reasoning, message.model)
        for call in map(unwrap, message.calls):
            yield ToolCalled(call.id, call.name, call.input)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
