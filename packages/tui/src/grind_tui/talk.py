"""Taking turns with the companion: one at a time, with the rest in a queue."""

import sqlite3
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, NamedTuple

from textual.worker import Worker

from grind_core.errors import GrindError
from grind_tui.widgets.prompt.editor import Draft
from grind_tui.widgets.transcript.blocks import Said

if TYPE_CHECKING:
    from grind_core.agent.events import Event
    from grind_core.settings.agent import Thinking
    from grind_tui.screens.chat import ChatPage

Events = AsyncGenerator["Event", None]
_DOING = {"reasoning": "Thinking", "text-delta": "Writing", "tool-result": "Working"}


class Job(NamedTuple):
    draft: Draft  # what goes back to the input if the job never runs
    start: Callable[[], Events]


class Talk:
    def __init__(self, chat: "ChatPage") -> None:
        self.chat = chat
        self._queue: deque[Job] = deque()
        self._worker: Worker[None] | None = None
        self._is_stopping = False
        self._ready_for: tuple[str, str | None] | None = None  # a model and a conversation

    @property
    def is_busy(self) -> bool:
        return self._worker is not None and not self._worker.is_finished

    def get_ready(self) -> None:
        """While a message is typed, do what a first turn would have to wait for."""
        if (wanted := (self.chat.status_line.model, self.chat.conversation)) != self._ready_for:
            self._ready_for = wanted
            self.chat.run_worker(self._get_ready())

    def say(self, draft: Draft, thinking: "Thinking | None" = None) -> None:
        self.run(Job(draft, lambda: self._turn(draft, thinking)))

    def run(self, job: Job) -> None:
        self._queue.append(job)
        if self.is_busy or not self.chat.is_loaded:
            self._show_queue()
        if not self.is_busy:
            self._start()

    def stop(self) -> None:
        """What arrived is kept, and what was queued goes back to the input."""
        self._return_queue()
        if self._worker and self.is_busy and not self._is_stopping:
            self._is_stopping = True
            self._worker.cancel()

    def require_idle(self) -> None:
        if self.is_busy:
            raise GrindError("Wait for the reply to finish, or press Esc to stop it.")

    async def _get_ready(self) -> None:
        chat = self.chat
        await chat.loaded()
        from grind_core.agent.warming import get_ready

        with suppress(GrindError, OSError, sqlite3.DatabaseError):  # the turn will report it
            if not self.is_busy:
                await chat.app.writer.free()  # the provider's answer is saved
                session = chat.session
                await get_ready(session.db, session.settings, chat.conversation, session.workspace)

    def _start(self) -> None:
        self._is_stopping = False
        self._worker = self.chat.run_worker(self._work(), group="talk")

    async def _work(self) -> None:
        chat = self.chat
        try:
            chat.activity.start()
            await chat.loaded()
            while self._queue and await self._may_save():
                job = self._queue.popleft()
                self._show_queue()
                if not await self._follow(job):
                    self._return_queue()
        finally:
            self._worker = None
            if chat.is_ready:
                chat.activity.stop()
                chat.turn_ended()
                if self._queue:  # typed while the last turn was being stopped
                    self._start()

    async def _may_save(self) -> bool:
        """A turn saves from the screen's thread, so another program's write is waited out first."""
        try:
            await self.chat.app.writer.free()
        except GrindError as refusal:
            self.chat.complain(str(refusal))
            self._return_queue()
        return bool(self._queue)

    async def _follow(self, job: Job) -> bool:
        """False if it failed, in which case those after it would likely fail too."""
        from grind_tui.widgets.transcript.scribe import Scribe

        chat, ended_well = self.chat, False
        try:
            events = job.start()
        except (GrindError, sqlite3.DatabaseError) as refusal:
            chat.complain(chat.session.reason(refusal))
            self._queue.appendleft(job)
            return False
        scribe = Scribe(chat.transcript.blocks)
        async with aclosing(events):
            async for event in events:
                scribe.hear(event)
                chat.activity.doing = _DOING.get(event.type, chat.activity.doing)
                if not chat.is_ready:  # the app is closing
                    continue
                chat.transcript.lay_out_soon()
                if event.type == "tool-call":
                    chat.activity.doing = "Running"
                elif event.type in ("tool-result", "usage"):
                    chat.app.catch_up()
                elif event.type == "done":
                    ended_well = event.reason == "end"
        return ended_well

    def _turn(self, draft: Draft, thinking: "Thinking | None") -> Events:
        from grind_core.agent import archive, run_agent
        from grind_core.agent.attachments import missing_mentions, with_mentions
        from grind_core.models.messages import UserMessage
        from grind_core.trust.secrets import mask
        from grind_tui.screens.dialogs.approval import ask_approval

        chat, session = self.chat, self.chat.session
        attached = with_mentions(draft.typed, session.workspace).attachments
        chat.conversation = chat.conversation or archive.create(session.db)
        names = [item.name for item in attached]
        chat.show_said(Said(mask(draft.text), names, chat.next_entry()))
        for name in missing_mentions(draft.typed, session.workspace):
            chat.tell(f"There is no file {name}, so it was not attached.")
        return run_agent(
            UserMessage(draft.text, attached),
            settings=session.settings,
            db=session.db,
            conversation=chat.conversation,
            thinking=thinking,
            approve=lambda request: ask_approval(chat, request),
            workspace=session.workspace,
        )

    def _return_queue(self) -> None:
        if self._queue:
            self.chat.editor.give_back([job.draft for job in self._queue])
            self._queue.clear()
            self._show_queue()

    def _show_queue(self) -> None:
        self.chat.activity.show_queue([job.draft.text for job in self._queue])
