"""Changing the vault from a thread, so that a slow or locked one never freezes the screen."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, TypeVar

from grind_core.errors import GrindError
from grind_core.vault.connection import explain

if TYPE_CHECKING:
    from grind_tui.app import GrindApp

T = TypeVar("T")
Refused = Callable[[Exception], object]
# The screen stands still this long for a change, so that the next key acts on its result.
PATIENCE_SECONDS = 0.25


class Writer:
    """Changes are made one at a time, in the order that they were asked for."""

    def __init__(self, app: "GrindApp") -> None:
        self.app, self.db = app, app.session.db
        self.waiting = 0  # changes that have outlasted the screen's patience
        self._thread = ThreadPoolExecutor(1, "writing")

    def run(
        self, change: Callable[[], T], then: Callable[[T], object], refused: Refused | None = None
    ) -> None:
        """`then` gets the result, or `refused` the reason. By default the page shows that."""
        future = self._thread.submit(self._make, change)

        def finish() -> None:
            try:
                result = future.result()
            except (GrindError, OSError) as refusal:
                refused(refusal) if refused else self.app.page.complain(str(refusal))
            else:
                self.app.catch_up()
                then(result)

        def finish_late() -> None:
            self._count(-1)
            if self.app.is_running and self.app.page.is_ready:
                finish()

        if not self.waiting and wait([future], PATIENCE_SECONDS).done:
            return finish()
        self._count(1)
        return future.add_done_callback(lambda _: self.app.call_later(finish_late))

    async def free(self) -> None:
        """Return once nobody else is writing. For work that saves from the screen's thread."""

        def take_a_turn() -> None:
            with self.db.write():
                pass

        future = self._thread.submit(self._make, take_a_turn)
        if wait([future], PATIENCE_SECONDS).done:
            return future.result()
        self._count(1)
        try:
            return await asyncio.wrap_future(future)
        finally:
            self._count(-1)

    async def close(self) -> None:
        """What was asked for before quitting is still saved."""
        await asyncio.to_thread(self._thread.shutdown)

    def _make(self, change: Callable[[], T]) -> T:
        try:
            return change()
        except sqlite3.DatabaseError as error:
            raise explain(error, self.db.path) from None

    def _count(self, more: int) -> None:
        self.waiting += more
        if self.app.is_running and self.app.page.is_ready:
            self.app.page.tick()
