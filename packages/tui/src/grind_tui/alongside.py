"""What goes on while the app is open: reminders, rules, hooks and the daily backup."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from grind_core.errors import GrindError
from grind_core.extensions.game_hooks import watch_game
from grind_core.text import counted
from grind_tui.ink import safe

if TYPE_CHECKING:
    from grind_core.vault.reminders import Reminder
    from grind_tui.app import GrindApp

BACKUP_CHECK_SECONDS = 3600
REMINDER_SECONDS = 600  # on the screen, unless it is closed
_NEWS = {"report": "Report", "brief": "Brief", "problem": "Problem"}


class Alongside:
    def __init__(self, app: "GrindApp", does_daemon_work: bool) -> None:
        self.app, self.db = app, app.session.db
        self._does_daemon_work = does_daemon_work
        self._opened = self.db.now()
        self._questions: set[int] = set()
        self._stop_work: Callable[[], None] | None = None
        self._has_started = False

    async def start(self) -> None:
        watch_game()
        await self.app.chat.loaded()
        if self._does_daemon_work:
            self._stop_work = await asyncio.to_thread(self._start_work)
            self.app.set_interval(BACKUP_CHECK_SECONDS, self._back_up)
        self._has_started = True
        self.announce()

    async def stop(self) -> None:
        from grind_core.extensions.closing import close_extensions

        if self._stop_work:
            self._stop_work()
        await close_extensions()

    def announce(self) -> None:
        """Show the reminders that went off, and say when a job has a question."""
        if not self._has_started:
            return
        from grind_core.actions.reminders import take_reminders
        from grind_core.vault.inbox import open_questions
        from grind_core.vault.reminders import unseen

        if unseen(self.db, self._opened):
            self.app.writer.run(lambda: take_reminders(self.db, self._opened), self._remind)
        waiting = {question.id for question in open_questions(self.db)}
        if waiting - self._questions:
            self._toast("Inbox", f"/inbox has {counted(len(waiting), 'question')} for you.", 20)
        self._questions = waiting

    def _remind(self, reminders: list["Reminder"]) -> None:
        from grind_core.display.agenda import reminder_text

        for reminder in reminders:
            text = reminder_text(reminder, self.app.session.calendar)
            if name := _NEWS.get(reminder.kind):  # the chat has all of it
                self._toast(f"{name} · esc closes", text.partition("\n")[0], REMINDER_SECONDS)
            else:
                self._toast("Reminder · /snooze · esc closes", text, REMINDER_SECONDS)
            self.app.chat.tell(f"{name or 'Reminder'}: {text}")

    def _toast(self, title: str, text: str, seconds: float) -> None:
        self.app.notify(safe(text[:400]), title=title, timeout=seconds, markup=False)
        self.app.bell()

    def _start_work(self) -> Callable[[], None]:
        from grind_core.forge.engine import work_in_background

        return work_in_background(self.db)

    async def _back_up(self) -> None:
        from grind_core.exchange.daily import back_up_if_due

        try:
            await asyncio.to_thread(back_up_if_due, self.db)
        except (GrindError, OSError) as trouble:
            self.app.page.complain(str(trouble))
