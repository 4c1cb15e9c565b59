"""What today holds besides quests: events, missed reminders and work that waits."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from grind_core.actions.turn import Look
from grind_core.game.days import DAY
from grind_core.vault import calendars, inbox, reminders
from grind_core.vault.reminders import LATE_AFTER, Reminder
from grind_core.vault.rules import rules

STALE_AFTER = timedelta(days=2)


class Event(NamedTuple):
    """Its title and place are outside content."""

    title: str
    place: str
    starts: date | datetime
    ends: date | datetime  # of an all-day event, its last day
    all_day: bool
    calendar: str

    def is_over(self, seen: Look) -> bool:
        return isinstance(self.ends, datetime) and self.ends < seen.now


class Agenda(NamedTuple):
    events: tuple[Event, ...] = ()
    missed: tuple[Reminder, ...] = ()
    questions: int = 0  # in the inbox
    overdue_rules: int = 0  # nothing was running when their time came
    stale_calendars: tuple[str, ...] = ()


def agenda(seen: Look) -> Agenda:
    db, now = seen.db, seen.db.now()
    return Agenda(
        tuple(events_on(seen, seen.today)),
        tuple(_as_raised(seen, one) for one in reminders.missed(db, now)),
        len(inbox.open_questions(db)),
        sum(1 for rule in rules.all(db) if rule.next_at and rule.next_at < now - LATE_AFTER),
        tuple(feed.name for feed in calendars.feeds.all(db) if feed.read < now - STALE_AFTER),
    )


def _as_raised(seen: Look, reminder: Reminder) -> Reminder:
    from grind_core.actions.reminders import last_due

    now = seen.db.now()
    return reminder._replace(raised=now, due=last_due(reminder, now, seen.calendar))


def events_on(seen: Look, day: date) -> list[Event]:
    """Those that touch the player's day. One that two calendars share is given once."""
    calendar = seen.calendar
    begins, ends = (calendar.moment(one, calendar.day_start) for one in (day, day + DAY))
    found = calendars.during(seen.db, day, begins, ends)
    names = {feed.id: feed.name for feed in calendars.feeds.all(seen.db)} if found else {}
    events = {}
    for one in found:
        starts, until = (
            (one.starts.date(), one.ends.date() - DAY)
            if one.all_day
            else (calendar.local(one.starts), calendar.local(one.ends))
        )
        event = Event(one.title, one.place, starts, until, one.all_day, names[one.calendar])
        events[one.title, one.starts, one.ends] = event
    return list(events.values())


def hours_of(event: Event, day: date) -> str:
    """`09:00–10:30`. An end that is on another day has its weekday."""
    if not isinstance(event.starts, datetime) or not isinstance(event.ends, datetime):
        return "all day"
    starts, ends = (
        f"{moment:%H:%M}" if moment.date() == day else f"{moment:%a %H:%M}"
        for moment in (event.starts, event.ends)
    )
    return starts if event.starts == event.ends else f"{starts}–{ends}"
