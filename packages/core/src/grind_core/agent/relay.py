"""Running a turn as a task of its own, and handing its events to whoever iterates."""

import asyncio
import os
import sqlite3
from collections.abc import AsyncGenerator, Callable, Coroutine

from grind_core.agent.conversation import Busy
from grind_core.agent.events import Done, Emit, Error, Event, Reason
from grind_core.errors import GrindError, bug_report
from grind_core.trust.secrets import mask
from grind_core.vault import Vault
from grind_core.vault.connection import explain


class Relay:
    def __init__(self, db: Vault) -> None:
        self.db = db
        self.conversation: str | None = None
        self.tap: Emit | None = None  # also told of each event, for tracing
        self._queue: asyncio.Queue[Event | None] = asyncio.Queue()

    def emit(self, event: Event) -> None:
        if self.tap:
            self.tap(event)
        self.pass_on(event)

    def pass_on(self, event: Event) -> None:
        """For a sub-agent's event, which its own trace has seen."""
        self._queue.put_nowait(event)

    async def delivered(self) -> None:
        """Wait until each event so far was handled, so that nothing runs unseen."""
        await self._queue.join()

    async def events(
        self, work: Callable[[], Coroutine[None, None, Reason]]
    ) -> AsyncGenerator[Event, None]:
        task = asyncio.create_task(work())
        task.add_done_callback(lambda _: self._queue.put_nowait(None))
        cancelled = None
        try:
            while True:
                try:
                    event = await self._queue.get()
                except asyncio.CancelledError as error:
                    # The turn's last events come first; the caller's task is cancelled after.
                    cancelled = error
                    task.cancel()
                    continue
                if event is None:
                    break
                yield event
                self._queue.task_done()
        finally:
            if task.cancel():
                await asyncio.wait([task])
        for event in self._ending(task):
            if self.tap:
                self.tap(event)
            yield event
        if cancelled:
            raise cancelled

    def _ending(self, task: asyncio.Task[Reason]) -> list[Event]:
        if task.cancelled():
            return [Done("cancelled", self.conversation)]
        match error := task.exception():
            case None:
                return [Done(task.result(), self.conversation)]
            case Busy():
                return [Error("busy", str(error)), Done("busy", self.conversation)]
            case GrindError() | OSError():
                failure = Error("refused", mask(str(error)))
            case sqlite3.DatabaseError():
                failure = Error("vault", str(explain(error, self.db.path)))
            case _ if os.environ.get("GRIND_DEBUG"):
                raise error
            case _:
                failure = Error("bug", mask(bug_report(error)))
        return [failure, Done("error", self.conversation)]
