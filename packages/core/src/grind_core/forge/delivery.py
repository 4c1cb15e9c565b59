"""Getting a reminder to the desktop, a phone or a webhook."""

import html
import subprocess
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from grind_core.actions.turn import calendar_of
from grind_core.display.agenda import reminder_text
from grind_core.errors import GrindError
from grind_core.forge.journal import note
from grind_core.jsonable import jsonable
from grind_core.settings import Settings
from grind_core.text import one_line, printable, shorten
from grind_core.trust.secrets import fill_secrets, mask
from grind_core.trust.workspace import system_program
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
    down: set[str] = set()  # so that a dead server costs one wait, not one for each reminder
    while found := to_send(db, db.now()):
        reminder, failed, sent = found[0], [], False
        # Taken off the list first: after a crash it shows as missed, and is never sent twice.
        reminders.update(db, reminder, unsent=())
        for channel in (name for name in reminder.unsent if name in channels(settings)):
            if channel not in down and (problem := send(db, settings, reminder, channel)):
                note(db, f"Reminder {reminder.id} was not sent by {channel}: {problem}")
                down.add(channel)
            sent = sent or channel not in down
            failed += [channel] if channel in down and channel != "desktop" else []
        _record(db, reminder, sent, tuple(failed))


def send(db: Vault, settings: Settings, reminder: Reminder, channel: str) -> str | None:
    """What went wrong, if anything."""
    text = mask(reminder_text(reminder, calendar_of(settings)))
    try:
        _SENDERS[channel](db, settings, reminder, printable(text))
    except GrindError as error:
        return mask(str(error))
    return None


def _record(db: Vault, reminder: Reminder, sent: bool, failed: tuple[str, ...]) -> None:
    with db.write():
        current = reminders.get(db, reminder.id)
        if not current or current.state != "raised":  # it was snoozed meanwhile
            return
        reminders.update(db, current, delivered=current.delivered or sent)
        if failed and current.tries < len(RETRY_MINUTES):
            again = db.now() + timedelta(minutes=RETRY_MINUTES[current.tries])
            reminders.update(db, current, unsent=failed, tries=current.tries + 1, retry_at=again)


def _title(reminder: Reminder) -> str:
    return _TITLES.get(reminder.kind, "Grind")


def _desktop(db: Vault, settings: Settings, reminder: Reminder, text: str) -> None:
    if sys.platform == "darwin":
        name, words = "osascript", ["-e", _APPLESCRIPT, _title(reminder), text]
    else:  # its body is markup, and it reads backslash escapes
        body = html.escape(text, quote=False).replace("\\", "\\\\")
        name, words = "notify-send", ["--app-name=Grind", "--", _title(reminder), body]
    program = system_program(name, tuple(map(Path, workspaces(db))))
    if not program:
        raise GrindError(f"{name} is not installed")
    try:
        done = subprocess.run(
            [program, *words], stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        raise GrindError(f"{name} did not start or did not answer") from None
    if done.returncode:
        said = shorten(one_line(done.stderr.decode(errors="replace")), 200)
        raise GrindError(f"{name} failed: {said}")


def _ntfy(db: Vault, settings: Settings, reminder: Reminder, text: str) -> None:
    headers = {"Title": _title(reminder), "Content-Type": "text/plain; charset=utf-8"}
    if reminder.urgent:
        headers["Priority"] = "high"
    if settings.ntfy_token:
        headers["Authorization"] = f"Bearer {fill_secrets(settings.ntfy_token)}"
    _post(settings.ntfy_url, headers=headers, content=text.encode()[:4000].decode(errors="ignore"))


def _webhook(db: Vault, settings: Settings, reminder: Reminder, text: str) -> None:
    fields = {name: getattr(reminder, name) for name in ("id", "kind", "due", "late", "quest")}
    _post(settings.webhook_url, json=jsonable(fields | {"title": _title(reminder), "text": text}))


def _post(setting: str, **request: Any) -> None:
    """No error names the address, which is all that guards a topic or a hook."""
    import httpx2

    try:
        with httpx2.stream("POST", fill_secrets(setting), timeout=SECONDS, **request) as response:
            if not response.is_success:
                raise GrindError(f"the server answered HTTP {response.status_code}")
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise GrindError(f"the server could not be reached ({type(error).__name__})") from None


_SENDERS: dict[str, Callable[[Vault, Settings, Reminder, str], None]] = {
    "desktop": _desktop,
    "ntfy": _ntfy,
    "webhook": _webhook,
}
