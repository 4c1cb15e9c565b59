"""Getting a reminder to the desktop, a phone or a webhook."""

import html
import sys
from collections.abc import Callable
from datetime import timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from grind_core.actions.reminders import quiet_until
from grind_core.actions.turn import calendar_of
from grind_core.display.agenda import reminder_text
from grind_core.errors import GrindError
from grind_core.forge.journal import note
from grind_core.jsonable import jsonable
from grind_core.settings import Settings
from grind_core.text import printable
from grind_core.trust.secrets import fill_secrets, mask
from grind_core.trust.system_programs import run_system_program
from grind_core.vault import Vault
from grind_core.vault.reminders import Reminder, reminders, to_send
from grind_core.vault.rules import workspaces

SECONDS = 10
RETRY_MINUTES = (1, 5, 15, 60, 180)
_TITLES = {"inbox": "Grind needs an answer", "problem": "Grind has a problem"}
_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)


def channels(settings: Settings) -> tuple[str, ...]:
    wanted = {
        "desktop": settings.desktop_notifications,
        "ntfy": settings.ntfy_url,
        "webhook": settings.webhook_url,
    }
    return tuple(name for name, on in wanted.items() if on)


def deliver(db: Vault, settings: Settings) -> None:
    courier = Courier(db, settings)
    while found := to_send(db, db.now()):
        for listed in found:
            with db.write():
                reminder = reminders.get(db, listed.id)  # it may have been snoozed since
                # Taken off the list first: after a crash it shows as missed, and is not sent twice.
                reminders.update(db, listed, unsent=())
            if reminder:
                courier.carry(reminder)


class Courier:
    """One round of sending."""

    def __init__(self, db: Vault, settings: Settings) -> None:
        self.db, self.settings, self.calendar = db, settings, calendar_of(settings)
        self._down: set[str] = set()  # so that a dead server costs one wait for all reminders

    def carry(self, reminder: Reminder) -> None:
        wanted = [name for name in reminder.unsent if name in channels(self.settings)]
        for channel in wanted:
            if channel not in self._down and (problem := self.send(reminder, channel)):
                note(self.db, f"Reminder {reminder.id} was not sent by {channel}: {problem}")
                self._down.add(channel)
        again = tuple(name for name in wanted if name in self._down and name != "desktop")
        self._record(reminder, not self._down.issuperset(wanted), again)

    def send(self, reminder: Reminder, channel: str) -> str | None:
        """What went wrong, if anything."""
        senders: dict[str, Callable[[Reminder, str, str], None]] = {
            "desktop": self._desktop,
            "ntfy": self._ntfy,
            "webhook": self._webhook,
        }
        text = printable(mask(reminder_text(reminder, self.calendar)))
        try:
            senders[channel](reminder, _TITLES.get(reminder.kind, "Grind"), text)
        except GrindError as error:
            return mask(str(error))
        return None

    def _record(self, reminder: Reminder, sent: bool, again: tuple[str, ...]) -> None:
        db = self.db
        with db.write():
            current = reminders.get(db, reminder.id)
            if not current or current.state != "raised":  # it was snoozed meanwhile
                return
            reminders.update(db, current, delivered=current.delivered or sent)
            if again and current.tries < len(RETRY_MINUTES):
                at = db.now() + timedelta(minutes=RETRY_MINUTES[current.tries])
                quiet = None if current.urgent else self.settings.quiet_span()
                at = quiet_until(quiet, at, self.calendar) or at
                reminders.update(db, current, unsent=again, tries=current.tries + 1, retry_at=at)

    @cached_property
    def _workspaces(self) -> list[Path]:
        return [Path(folder) for folder in workspaces(self.db)]

    def _desktop(self, reminder: Reminder, title: str, text: str) -> None:
        if sys.platform == "darwin":
            name, words = "osascript", ["-e", _APPLESCRIPT, title, text]
        else:  # its body is markup, and it reads backslash escapes
            body = html.escape(text, quote=False).replace("\\", "\\\\")
            name, words = "notify-send", ["--app-name=Grind", "--", title, body]
        if failure := run_system_program(name, words, self._workspaces, SECONDS).failure:
            raise GrindError(f"{name} failed: {failure}")

    def _ntfy(self, reminder: Reminder, title: str, text: str) -> None:
        headers = {"Title": title, "Content-Type": "text/plain; charset=utf-8"}
        if reminder.urgent:
            headers["Priority"] = "high"
        if token := self.settings.ntfy_token:
            headers["Authorization"] = f"Bearer {fill_secrets(token)}"
        content = text.encode()[:4000].decode(errors="ignore")
        _post(self.settings.ntfy_url, headers=headers, content=content)

    def _webhook(self, reminder: Reminder, title: str, text: str) -> None:
        fields = {name: getattr(reminder, name) for name in ("id", "kind", "due", "late", "quest")}
        _post(self.settings.webhook_url, json=jsonable(fields | {"title": title, "text": text}))


def _post(setting: str, **request: Any) -> None:
    """No error names the address, which is all that guards a topic or a hook."""
    import httpx2

    request |= {"timeout": SECONDS, "verify": _certificates()}
    try:
        with httpx2.stream("POST", fill_secrets(setting), **request) as response:
            if not response.is_success:
                raise GrindError(f"The server answered HTTP {response.status_code}.")
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise GrindError(f"The server could not be reached ({type(error).__name__}).") from None


@cache
def _certificates() -> object:
    """Loading them costs ten times what a POST does."""
    import httpx2

    return httpx2.create_ssl_context()
