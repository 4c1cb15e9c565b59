"""What this process last read and repaired of a conversation, so a turn does only what is new.

Each part is compared with what is stored now, since forgetting rewrites old messages.
"""

import json
from collections.abc import Iterable
from functools import lru_cache

from grind_core.agent.history import Audience, repair
from grind_core.models.messages import CONVERSATIONS_KEPT, Message, load_message

Stored = tuple[int, str, str]  # an entry's id, kind and body


class Recollection:
    def __init__(self) -> None:
        self._read: dict[Stored, Message] = {}
        self._repaired: tuple[Audience | None, list[Message], list[Message]] = (None, [], [])

    def read(self, stored: Iterable[Stored]) -> list[Message]:
        known = self._read
        self._read = read = {row: known.get(row) or _load(*row) for row in stored}
        return list(read.values())

    def repaired(self, history: list[Message], audience: Audience) -> list[Message]:
        """For a history in which no call awaits its result, as before a request."""
        done_for, done, repaired = self._repaired
        if done_for != audience or history[: len(done)] != done:
            done, repaired = [], []
        repaired = repaired + repair(history[len(done) :], audience)
        self._repaired = audience, list(history), repaired
        return repaired


@lru_cache(maxsize=CONVERSATIONS_KEPT)
def recollection_of(conversation: str) -> Recollection:
    return Recollection()


def _load(id: int, kind: str, body: str) -> Message:
    return load_message(kind, json.loads(body), id)
