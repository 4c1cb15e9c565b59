"""Each open habit's outlook, worked out once a day and again whenever a fact touches the habit."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from datetime import date, time

from grind_core.game import facts
from grind_core.game.outlook import Outlook, outlook_of
from grind_core.game.quests import Quest
from grind_core.vault import habits, quests
from grind_core.vault.connection import Vault

_FOR_THE_DAY = "FROM outlooks WHERE day = ? AND week_start = ?"
_LISTED = "IN (SELECT value FROM json_each(?))"


def of_open_habits(db: Vault, today: date, week_start: int) -> dict[str, Outlook]:
    """By quest id, oldest habit first."""
    key = str(today), week_start
    with db.read() as sql:
        rows = sql.execute(f"SELECT * {_FOR_THE_DAY}", key)
        found = {row[0]: _read(row) for row in rows}
        if len(found) < quests.count(db, quests.OPEN_HABIT):
            where = f"{quests.OPEN_HABIT} AND id NOT IN (SELECT quest {_FOR_THE_DAY})"
            fresh = _work_out(db, quests.select(db, where, key), today, week_start)
            with db.write_if_free():
                _keep(db, fresh, today, week_start)
            found |= fresh
    return dict(sorted(found.items(), key=lambda pair: (pair[1].position, pair[0])))


def retake(db: Vault, subjects: Collection[str], today: date, week_start: int) -> None:
    """Follow a change to these subjects of facts, whatever kind of thing each is."""
    listed = [json.dumps(list(subjects))]
    db.sql.execute(f"DELETE FROM outlooks WHERE quest {_LISTED}", listed)
    if facts.EVERY_QUEST in subjects:
        touched = quests.open_habits(db)
    else:
        touched = quests.select(db, f"id {_LISTED} AND +{quests.OPEN} AND +repeats", listed)
    _keep(db, _work_out(db, touched, today, week_start), today, week_start)


def _work_out(db: Vault, some: Iterable[Quest], day: date, week_start: int) -> dict[str, Outlook]:
    return {one.id: outlook_of(habits.load(db, one, day, week_start), day) for one in some}


def _keep(db: Vault, outlooks: dict[str, Outlook], day: date, week_start: int) -> None:
    rows = (
        (id, str(day), week_start, *(str(v) if isinstance(v, date | time) else v for v in outlook))
        for id, outlook in outlooks.items()
    )
    db.sql.executemany(
        f"REPLACE INTO outlooks VALUES (?, ?, ?{', ?' * len(Outlook._fields)})", rows
    )


def _read(row: sqlite3.Row) -> Outlook:
    due, at, at_risk = row[8:11]
    parsed = due and date.fromisoformat(due), at and time.fromisoformat(at), bool(at_risk)
    return Outlook._make((*row[3:8], *parsed, *row[11:]))
