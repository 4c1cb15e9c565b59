"""Setting, snoozing and raising reminders."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from grind_core.errors import GrindError
from grind_core.game.days import DAY, Calendar
from grind_core.game.quests import checked_title
from grind_core.text import shorten
from grind_core.vault import Vault
from grind_core.vault.reminders import Reminder, last_raised, reminders, unseen, waiting

if TYPE_CHECKING:
    from grind_core.actions.turn import Look

MOST_WAITING = 1_000
LONGEST_TEXT = 3_500  # ntfy turns a longer message into a file


def set_reminder(
    seen: "Look", text: str, at: str, *, urgent: bool = False, key: str | None = None
) -> Reminder:
    """`at` is a time or a schedule. The same `key` again gives the same reminder."""
    from grind_core.actions.timetables import next_after, parse_timetable

    if not text.strip():
        raise GrindError('Say what to be reminded of, such as "Take the bread out".')
    timetable = parse_timetable(at, seen.present)
    due = next_after(timetable, seen.now, seen.calendar) or seen.now
    repeat = None if "once" in timetable else _noting(timetable, due, seen.calendar)
    new = Reminder(0, checked_title(text), due, key=key, repeat=repeat, urgent=urgent)
    with seen.db.write():
        if key and (made := reminders.first(seen.db, key=key)):
            return made
        if len(waiting(seen.db)) >= MOST_WAITING:
            raise GrindError(f"{MOST_WAITING:,} reminders are waiting. Cancel some first.")
        return reminders.add(seen.db, new)


def tell(
    db: Vault,
    kind: str,
    text: str,
    *,
    key: str | None = None,
    due: datetime | None = None,
    quest: str | None = None,
) -> Reminder | None:
    """Have Grind say something at its first chance. None if that `key` was said before."""
    with db.write():
        if key and reminders.first(db, key=key):
            return None
        new = Reminder(0, shorten(text, LONGEST_TEXT), due or db.now(), kind, key=key, quest=quest)
        return reminders.add(db, new)


def cancel(db: Vault, id: int) -> Reminder:
    with db.write():
        reminder = _find(db, id)
        if reminder.state != "waiting":
            raise GrindError(f"Reminder {id} has gone off. `grind remind` lists those to come.")
        if reminder.kind == "reminder":
            reminders.delete(db, id=id)
        else:  # its key must stay, or it would be made again
            reminders.update(db, reminder, state="raised", raised=db.now(), seen=True)
    return reminder


def snooze(seen: "Look", id: int | None, until: str = "10m") -> Reminder:
    """Bring a reminder back after a duration, or at a time. With no id, the last that went off."""
    db = seen.db
    with db.write():
        reminder = _find(db, id) if id is not None else next(iter(last_raised(db)), None)
        if not reminder:
            raise GrindError("No reminder has gone off. `grind remind` lists those to come.")
        # One that is yet to come is put off from its own time, and not brought forward.
        since = db.now() if reminder.repeat else max(db.now(), reminder.due)
        due = _snoozed_until(seen, until, since)
        repeat = reminder.repeat and reminder.repeat | {"next": None}
        fresh = {"seen": False, "delivered": False, "unsent": (), "tries": 0, "retry_at": None}
        return reminders.update(
            db, reminder, due=due, repeat=repeat, state="waiting", raised=None, **fresh
        )


def raise_reminder(
    db: Vault, calendar: Calendar, reminder: Reminder, channels: tuple[str, ...] = ()
) -> Reminder:
    """It goes off, once. One that repeats does so as a copy, however many turns it missed."""
    now = db.now()
    due = last_due(reminder, now, calendar)
    changes = {"state": "raised", "raised": now, "unsent": channels, "retry_at": now}
    if reminder.repeat:
        from grind_core.actions.timetables import next_after

        if following := next_after(reminder.repeat, now, calendar):
            repeat = _noting(reminder.repeat, following, calendar)
            reminders.update(db, reminder, due=following, repeat=repeat)
            reminder = reminders.add(db, reminder._replace(key=None, repeat=None))
    return reminders.update(db, reminder, due=due, **changes)


def follow_the_zone(db: Vault, calendar: Calendar) -> None:
    """After a journey, "daily at 9" is next due at nine on the new clock."""
    for reminder in waiting(db):
        noted = reminder.repeat and reminder.repeat.get("next")
        if noted and noted != _on_the_wall(reminder.due, calendar):
            wall = datetime.fromisoformat(noted)
            with db.write():
                if reminders.get(db, reminder.id) == reminder:
                    reminders.update(
                        db, reminder, due=calendar.on_the_clock(wall.date(), wall.time())
                    )


def last_due(reminder: Reminder, now: datetime, calendar: Calendar) -> datetime:
    """Of the turns that a repeating reminder has missed, the last is the one to speak of."""
    if not reminder.repeat or reminder.state != "waiting":
        return reminder.due
    from grind_core.actions.timetables import latest_by

    return latest_by(reminder.repeat, reminder.due, now, calendar)


def take_reminders(db: Vault, since: datetime) -> list[Reminder]:
    """For a screen that opened at `since`: what it has yet to show. Each is handed out once."""
    if not unseen(db, since):
        return []
    with db.write():
        return [reminders.update(db, reminder, seen=True) for reminder in unseen(db, since)]


def mark_shown(db: Vault, calendar: Calendar, shown: Sequence[Reminder]) -> None:
    """The user has read these, so nothing is to bring them up again."""
    with db.write():
        for before in shown:
            reminder = reminders.get(db, before.id)
            if reminder and reminder.due <= before.due:  # or it was snoozed meanwhile
                if reminder.state == "waiting":
                    reminder = raise_reminder(db, calendar, reminder)
                reminders.update(db, reminder, seen=True)


def quiet_until(
    span: tuple[time, time] | None, moment: datetime, calendar: Calendar
) -> datetime | None:
    """When the quiet hours that hold this moment end."""
    if not span:
        return None
    (start, end), local = span, calendar.local(moment)
    at = local.time()
    if not (start <= at < end if start < end else at >= start or at < end):
        return None
    return calendar.on_the_clock(local.date() + DAY * (at >= end), end)


def _noting(timetable: dict[str, Any], due: datetime, calendar: Calendar) -> dict[str, Any]:
    """With the clock's reading at its next turn. One that goes by the gap has no use for that."""
    return timetable if "every" in timetable else timetable | {"next": _on_the_wall(due, calendar)}


def _on_the_wall(moment: datetime, calendar: Calendar) -> str:
    return f"{calendar.local(moment):%Y-%m-%dT%H:%M}"


def _find(db: Vault, id: int) -> Reminder:
    if reminder := reminders.get(db, id):
        return reminder
    raise GrindError(f"There is no reminder {id}. `grind remind` lists them.")


def _snoozed_until(seen: "Look", until: str, since: datetime) -> datetime:
    from grind_core.actions.timetables import next_after, parse_timetable
    from grind_core.game.phrases.amounts import parse_duration, read_duration

    if until.isdecimal() or (":" not in until and read_duration(until)):
        return since + timedelta(seconds=parse_duration(until))
    return next_after(parse_timetable(until, seen.present), seen.now, seen.calendar) or seen.now
