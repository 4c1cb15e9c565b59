"""One conversation, held by one turn: the part of it that is in view, and saving to it."""

import asyncio
import fcntl
import json
import os
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from grind_core.agent.history import Audience
from grind_core.agent.recollection import recollection_of
from grind_core.errors import GrindError
from grind_core.home import private_dir
from grind_core.models.messages import (
    AssistantMessage,
    Call,
    Message,
    Part,
    ToolMessage,
    UserMessage,
    dump_message,
    load_message,
)
from grind_core.text import valid_unicode
from grind_core.vault import Vault, conversations

M = TypeVar("M", bound=Message)
# A turn that was just cancelled needs a moment to let go.
PATIENCE_SECONDS = 0.5
_USABLE_ID = re.compile(r"[A-Za-z0-9_-]{20,40}")  # a shorter one is a counter, and will come again


class Busy(GrindError):
    """Another turn holds the conversation."""


class Conversation:
    def __init__(self, db: Vault, id: str) -> None:
        self.db, self.id = db, id
        self.row = conversations.find(db, id)
        self.recollection = recollection_of(id)
        self.messages = self.recollection.read(db, self.row)
        compaction = conversations.body_of(db, self.row.summary)
        self.summary: str = json.loads(compaction)["summary"] if compaction else ""
        self._epoch = conversations.body_of(db, self.row.epoch)
        self._call_ids = {m.call_id for m in self.messages if isinstance(m, ToolMessage)}

    def in_view(self) -> list[Message]:
        if not self.summary:
            return self.messages
        return [UserMessage("", context={"earlier": self.summary}), *self.messages]

    def audience(self, model: str, window: int) -> Audience:
        return Audience(model, window, self.row.epoch, self.row.images_from)

    def told(self) -> dict[str, str]:
        """The latest context on each topic that the model can still see."""
        told: dict[str, str] = {}
        for message in self.messages:
            if isinstance(message, UserMessage):
                told |= message.context
        return told

    def add(self, message: M, details: Any = None) -> M:
        """Save a message, and return it as it will be read back."""
        body = _as_json(dump_message(message))
        said = "" if isinstance(message, ToolMessage) else valid_unicode(message.text)
        stored = None if details is None else _as_json(details)
        entry = conversations.append(self.db, self.id, message.kind, body, stored, said)
        saved: Any = load_message(message.kind, json.loads(body), entry)
        self.messages.append(saved)
        return saved  # type: ignore[no-any-return]

    def add_reply(self, parts: Iterable[Part], model: str, tokens: int = 0) -> AssistantMessage:
        usable = [self._usable(part) if isinstance(part, Call) else part for part in parts]
        return self.add(AssistantMessage(tuple(usable), model, tokens))

    def add_note(self, kind: str, body: dict[str, Any]) -> int:
        """Something for the transcript that is no message, so no model is sent it."""
        return conversations.append(self.db, self.id, kind, _as_json(body))

    def update(self, **columns: Any) -> None:
        if any(getattr(self.row, name) != value for name, value in columns.items()):
            conversations.update(self.db, self.id, **columns)
            self.row = self.row._replace(**columns)

    def enter_epoch(self, frozen: str) -> None:
        """Start a new epoch, unless `frozen`, all that precedes the messages, is unchanged."""
        if frozen != self._epoch or not self.row.epoch:
            with self.db.write():
                self.update(epoch=conversations.append(self.db, self.id, "epoch", frozen))
            self._epoch = frozen

    def end_epoch(self) -> None:
        self.update(epoch=0)

    def withhold_images(self) -> None:
        self.update(images_from=self.messages[-1].id + 1, epoch=0)

    def compact(self, summary: str, kept: list[Message], note: str) -> None:
        """From now on the summary stands for all but `kept`. Nothing is deleted."""
        with self.db.write():
            entry = self.add_note("compaction", {"summary": summary, "message": note})
            self.update(summary=entry, kept_from=kept[0].id if kept else entry, epoch=0)
        self.summary, self.messages = valid_unicode(summary), kept

    def _usable(self, call: Call) -> Call:
        """Servers omit ids, reuse them, and pass on names that other servers would refuse."""
        fresh = _USABLE_ID.fullmatch(call.id) and call.id not in self._call_ids
        id = call.id if fresh else f"call_{os.urandom(10).hex()}"
        self._call_ids.add(id)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
        return call if (id, name) == (call.id, call.name) else replace(call, id=id, name=name)


@contextmanager
def locked(db: Vault, id: str) -> Iterator[None]:
    """Keep others off the conversation. The system lets go if this process dies."""
    path = private_dir(db.path.parent / "locks") / id
    with open(path, "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file after it was opened here.
            held = os.path.samestat(os.fstat(file.fileno()), os.stat(path))
        except (BlockingIOError, FileNotFoundError):
            held = False
        if not held:
            raise Busy("A turn is running in this conversation. Wait for it, or start a new one.")
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


@asynccontextmanager
async def holding(db: Vault, id: str) -> AsyncIterator[Conversation]:
    with ExitStack() as stack:
        for _ in range(int(PATIENCE_SECONDS / 0.02)):
            with suppress(Busy):
                stack.enter_context(locked(db, id))
                break
            await asyncio.sleep(0.02)
        else:
            stack.enter_context(locked(db, id))
        yield Conversation(db, id)


def _as_json(value: object) -> str:
    return valid_unicode(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
