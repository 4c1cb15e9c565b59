"""A record of what a turn did: JSON Lines on disk, OpenTelemetry spans, or neither."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from grind_core.agent.events import Emit, Event, Notice, event_json
from grind_core.home import data_dir, private_dir
from grind_core.jsonable import jsonable
from grind_core.settings import Settings
from grind_core.tools.tool import Json
from grind_core.trust.secrets import mask_within
from grind_core.vault import Vault

LARGEST_LOG = 20_000_000  # bytes; the one before it is kept
# A secret could be split across these, and the whole text follows anyway.
_PIECES = ("text-delta", "reasoning", "tool-output")
Sink = Callable[[Json], None]


class Trace:
    def __init__(
        self, db: Vault, sinks: Sequence[Sink], conversation: str, agent: str = ""
    ) -> None:
        self.db, self.sinks, self.conversation, self.agent = db, sinks, conversation, agent

    def of(self, agent: str) -> "Trace":
        return Trace(self.db, self.sinks, self.conversation, agent)

    def note(self, type: str, /, **facts: Any) -> None:
        if self.sinks:
            at = self.db.now().isoformat(timespec="milliseconds")
            heading = {"at": at, "conversation": self.conversation, "subagent": self.agent}
            record = mask_within(heading | {"type": type} | jsonable(facts))
            for sink in self.sinks:
                sink(record)

    def hear(self, event: Event) -> None:
        if event.type not in _PIECES:
            self.note(event.type, **event_json(event))


def open_trace(db: Vault, settings: Settings, conversation: str, emit: Emit) -> Trace:
    sinks: list[Sink] = [_append] if settings.trace else []
    if settings.otel:
        try:
            from grind_core.agent.spans import Spans

            sinks.append(Spans().take)
        except ImportError:
            emit(Notice("extension", "otel is on, but needs `pip install 'grind-os[otel]'`."))
    return Trace(db, sinks, conversation)


def _append(record: Json) -> None:
    path = private_dir(data_dir() / "logs") / "trace.jsonl"
    with suppress(OSError):  # a full disk should cost the log, and not the turn
        with open(path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")
            is_full = file.tell() > LARGEST_LOG
        if is_full:
            path.replace(path.with_name("trace.1.jsonl"))
