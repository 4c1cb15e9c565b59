"""Calendars, and their coming events, each occurrence a row."""

from datetime import UTC, date, datetime, time
from typing import NamedTuple

from grind_core.vault.connection import Vault
from grind_core.vault.records import Records, stored


class Feed(NamedTuple):
    id: int
    name: str
    source: str  # a file's path, or `${secret:NAME}`. Never an address
    tried: datetime
    read: datetime
    digest: str = ""
    problem: str = ""  # with the last try


class Occurrence(NamedTuple):
    id: int
    calendar: int
    title: str
    place: str
    starts: datetime
    ends: datetime
    all_day: bool  # then both are `midnight` of a date, which is that date in every zone


feeds, occurrences = Records("calendars", Feed), Records("events", Occurrence)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def count_coming(db: Vault, feed: Feed) -> int:
    query = "SELECT count(*) FROM events WHERE calendar = ? AND ends >= ?"
    return int(db.sql.execute(query, (feed.id, stored(db.now()))).fetchone()[0])


def during(db: Vault, day: date, begins: datetime, ends: datetime) -> list[Occurrence]:
    timed = "starts < ?2 AND (ends > ?1 OR starts >= ?1)"
    # One plain scan: `starts` has no lower bound, so going by its index only costs more.
    near = "+starts <= max(?2, ?3) AND ends >= min(?1, ?3)"
    where = f"{near} AND CASE WHEN all_day THEN starts <= ?3 AND ends > ?3 ELSE {timed} END"
    order = "all_day DESC, starts, ends, title"
    return occurrences.select(db, where, begins, ends, midnight(day), order=order)
