"""Adding calendars and keeping their events fresh."""

import os
import re
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grind_core.actions.turn import Look
from grind_core.errors import GrindError
from grind_core.game.days import DAY
from grind_core.text import counted, one_line, shorten
from grind_core.trust import secrets
from grind_core.vault import Vault
from grind_core.vault.calendars import Feed, count_coming, feeds, occurrences

if TYPE_CHECKING:
    from grind_core.forge.ics import Reading

DAYS_BACK, DAYS_AHEAD = 7, 180
ADDRESS_EVERY, FILE_EVERY = timedelta(hours=1), timedelta(hours=12)
LARGEST, SECONDS = 30_000_000, 60
_REFERENCE = re.compile(r"\$\{secret:(\w+)\}")
_ADDRESS = re.compile(r"(https?|webcals?)://", re.IGNORECASE)


class CalendarView(NamedTuple):
    name: str
    file: str | None  # None for an address, which is never shown
    events: int
    read: datetime
    problem: str


def add_calendar(seen: Look, source: str, name: str | None = None) -> Feed:
    """Nothing is kept unless the calendar can be read."""
    db, source = seen.db, source.strip()
    if not source or "\0" in source:
        raise GrindError("Give an .ics file, or the calendar's iCal address.")
    is_file = not (_ADDRESS.match(source) or _REFERENCE.fullmatch(source))
    if is_file and "://" in source:
        raise GrindError("A calendar's address starts with https://, http:// or webcal://.")
    if is_file:
        source = os.path.abspath(os.path.expanduser(source))
    for other in feeds.all(db):
        if source in (other.source, _address_of(other)):
            raise GrindError(f'That calendar is already here, as "{other.name}".')
    content = _content(source)
    reading = _read(seen, content)
    name = shorten(one_line(name or reading.name or (Path(source).stem if is_file else "")), 60)
    name = name or "calendar"
    if _named(db, name):
        raise GrindError(f'There is a calendar named "{name}". Choose another with --name.')
    if _ADDRESS.match(source):
        source = _kept_secret(name, source)
    with db.write():
        feed = feeds.add(db, Feed(0, name, source, db.now(), db.now()))
        return _store(db, feed, reading, _digest(seen, content))


def refresh(seen: Look, feed: Feed) -> Feed:
    """If it cannot be read, its events stay as they were."""
    db = seen.db
    feed = feeds.update(db, feed, tried=db.now())
    try:
        content = _content(feed.source)
        if (digest := _digest(seen, content)) == feed.digest:
            return feeds.update(db, feed, read=db.now())
        reading = _read(seen, content)
    except GrindError as error:
        return feeds.update(db, feed, digest="", problem=secrets.mask(str(error)))
    with db.write():
        return _store(db, feed, reading, digest) if feeds.get(db, feed.id) else feed


def refresh_those_due(seen: Look) -> list[tuple[Feed, Feed]]:
    """Each calendar, as it was and as it is now."""
    known = feeds.all(seen.db)
    return [(feed, refresh(seen, feed) if is_due(seen.db, feed) else feed) for feed in known]


def is_due(db: Vault, feed: Feed) -> bool:
    age, is_file = db.now() - feed.tried, not _REFERENCE.fullmatch(feed.source)
    with suppress(OSError):
        # A download that is moved into place keeps its older mtime.
        saved = os.stat(feed.source).st_ctime if is_file else 0
        if feed.tried.timestamp() < saved < db.now().timestamp() - 1:
            return True
    return not timedelta() <= age < (FILE_EVERY if is_file else ADDRESS_EVERY)


def remove_calendar(db: Vault, name: str) -> Feed:
    feed = _named(db, name)
    if not feed:
        raise GrindError(f'There is no calendar "{name}". `grind calendar list` shows them.')
    secret = _secret_name(feed.name)
    if feed.source == f"${{secret:{secret}}}" and secret in secrets.secret_names():
        secrets.remove_secret(secret)
    feeds.delete(db, id=feed.id)
    return feed


def view_of(db: Vault, feed: Feed) -> CalendarView:
    file = None if _REFERENCE.fullmatch(feed.source) else feed.source
    return CalendarView(feed.name, file, count_coming(db, feed), feed.read, feed.problem)


def _named(db: Vault, name: str) -> Feed | None:
    return next((f for f in feeds.all(db) if f.name.casefold() == name.casefold()), None)


def _read(seen: Look, content: bytes) -> "Reading":
    from grind_core.forge.ics import read_events

    first, last = seen.today - DAYS_BACK * DAY, seen.today + DAYS_AHEAD * DAY
    return read_events(content, first, last, seen.calendar)


def _digest(seen: Look, content: bytes) -> str:
    """The same as long as reading it again would give the same."""
    from hashlib import sha256

    steady = re.sub(rb"\nDTSTAMP.*", b"", content)  # servers put the time of the download there
    return f"{sha256(steady).hexdigest()} {seen.today} {seen.now.tzinfo}"


def _store(db: Vault, feed: Feed, reading: "Reading", digest: str) -> Feed:
    occurrences.delete(db, calendar=feed.id)
    for occurrence in reading.occurrences:
        occurrences.add(db, occurrence._replace(calendar=feed.id))
    unread = reading.unreadable
    problem = f"{counted(unread, 'event')} could not be read." if unread else ""
    return feeds.update(db, feed, read=db.now(), digest=digest, problem=problem)


def _secret_name(name: str) -> str:
    letters = (c.upper() if c.isascii() and c.isalnum() else f"_{ord(c):X}" for c in name)
    return f"CALENDAR_{''.join(letters)[:80]}_SECRET"


def _kept_secret(name: str, address: str) -> str:
    secret = _secret_name(name)
    if os.environ.get(secret) != address:
        try:
            secrets.set_secret(secret, address)
        except GrindError as error:
            raise GrindError(f"The address is a secret. {error} Then add it again.") from None
    return f"${{secret:{secret}}}"


def _address_of(feed: Feed) -> str | None:
    reference = _REFERENCE.fullmatch(feed.source)
    return secrets.find_secret(reference[1]) if reference else None


def _content(source: str) -> bytes:
    if _REFERENCE.fullmatch(source) or _ADDRESS.match(source):
        content = _download(re.sub(r"(?i)^webcals?:", "https:", secrets.fill_secrets(source)))
    elif not os.path.isfile(source):
        raise GrindError(f"There is no file {source}.")
    else:
        try:
            with open(source, "rb") as file:
                content = file.read(LARGEST + 1)
        except OSError as error:
            raise GrindError(f"{source}: {error.strerror}.") from None
    if len(content) > LARGEST:
        raise GrindError(f"The calendar is over {LARGEST // 1_000_000} MB.")
    return content


def _download(address: str) -> bytes:
    """No error names the address."""
    import httpx2

    content, deadline = bytearray(), time.monotonic() + SECONDS
    try:
        with httpx2.stream("GET", address, follow_redirects=True, timeout=SECONDS / 2) as response:
            if not response.is_success:
                raise GrindError(f"The calendar's server answered HTTP {response.status_code}.")
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    raise GrindError(f"The calendar took over {SECONDS} s to download.")
                if len(content) > LARGEST:
                    break
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        problem = type(error).__name__
        raise GrindError(f"The calendar's server could not be reached ({problem}).") from None
    return bytes(content)
