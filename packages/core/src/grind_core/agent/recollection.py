"""What this process last read and repaired of a conversation, so a turn does only what is new.

Forgetting rewrites old messages, and ends the epoch. So what was read in another epoch is compared
with what is stored now.
"""

import json
from functools import lru_cache

from grind_core.agent.history import Audience, repair
from grind_core.models.messages import CONVERSATIONS_KEPT, Message, load_message
from grind_core.vault import Vault
from grind_core.vault.conversations import ConversationRow, messages_from

Stored = tuple[int, str, str]  # an entry's id, kind and body


class Recollection:
    def __init__(self) -> None:
        self._read: tuple[object, dict[Stored, Message]] = (None, {})
        self._repaired: tuple[Audience | None, list[Message], list[Message]] = (None, [], [])

    def read(self, db: Vault, row: ConversationRow) -> list[Message]:
        """The messages in view."""
        view, known = self._read
        last, is_same_view = next(reversed(known), None), view == (row.epoch, row.kept_from)
        latest = list(messages_from(db, row.id, last[0])) if last and is_same_view else []
        if row.epoch and latest[:1] == [last]:  # a restore may have taken the last one away
            read = known | {entry: _load(*entry) for entry in latest[1:]}
        else:
            stored = messages_from(db, row.id, row.kept_from)
            read = {entry: known.get(entry) or _load(*entry) for entry in stored}
        self._read = (row.epoch, row.kept_from), read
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
