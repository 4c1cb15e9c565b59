"""The whole game as JSON, one record on each line. docs/data.md describes it."""

import json
from collections.abc import Iterable, Iterator

from grind_core.actions.turn import Look
from grind_core.exchange.files import VERSION
from grind_core.jsonable import jsonable
from grind_core.vault import conversations, ledger, memories, quests

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def write(seen: Look, with_companion: bool = False) -> Iterator[str]:
    db = seen.db
    yield f'{{"format":"grind","version":{VERSION},"exported":"{jsonable(seen.now)}"'
    standing = quests.select(db, "status != 'deleted'")
    yield from _listed("quests", (_json(q._asdict() | {"status": q.status}) for q in standing))
    yield from _listed("facts", (text for _, text in ledger.as_json(db)))
    if with_companion:
        yield from _listed("memories", map(_json, memories.listed(db)))
        chats = (
            {"id": one.id, "title": one.title, "entries": conversations.page(db, one.id, limit=-1)}
            for one in conversations.recent(db, -1)
        )
        yield from _listed("conversations", map(_json, chats))
    yield "}\n"


def _json(record: object) -> str:
    return _encode(jsonable(record))


def _listed(name: str, records: Iterable[str]) -> Iterator[str]:
    yield f',\n"{name}":['
    for number, record in enumerate(records):
        yield f"{',' if number else ''}\n{record}"
    yield "\n]"
