"""Loading a habit's record. Checkpoints keep that short, however long the history."""

import json
from datetime import date, timedelta
from typing import Any

from grind_core.game import facts
from grind_core.game.habits import Checkpoint, Habit
from grind_core.game.quests import Quest
from grind_core.game.streaks import Streak
from grind_core.vault import entries, quests
from grind_core.vault.connection import Vault

# Of a habit's two checkpoints one is as late as can be. The other trails it by this much, so that
# filling in or undoing a recent day has one to start from.
LAG = timedelta(days=7)


def load(db: Vault, quest: Quest, since: date, week_start: int) -> Habit:
    """A habit that can answer questions about `since` and any later day."""
    row = db.sql.execute(
        "SELECT state FROM checkpoints WHERE quest = ? AND week_start = ?",
        (quest.id, week_start),
    ).fetchone()
    marks = (_read(state) for state in (json.loads(row[0]) if row else ()))
    mark = next((mark for mark in marks if mark.start <= since), None)
    first = mark.start if mark else date.min
    shared = entries.of_subject(db, facts.EVERY_QUEST, first)
    return Habit(quest, entries.of_subject(db, quest.id, first) + shared, week_start, mark)


def retake_checkpoints(
    db: Vault, changed_since: dict[str, date], today: date, week_start: int
) -> None:
    """Bring each quest's checkpoint up to date, given the earliest day that changed for it."""
    changes = dict(changed_since)
    if shared := changes.pop(facts.EVERY_QUEST, None):
        for (id,) in db.sql.execute("SELECT quest FROM checkpoints").fetchall():
            changes[id] = min(shared, changes.get(id, shared))
    for id, since in changes.items():
        quest = quests.get(db, id)
        if quest and quest.eras:
            _retake(db, load(db, quest, min(since, today - LAG), week_start), today)
        else:
            db.sql.execute("DELETE FROM checkpoints WHERE quest = ?", (id,))


def catch_up(db: Vault, today: date, week_start: int) -> None:
    """Move on the checkpoints of open habits that have lain untouched."""
    query = (
        "SELECT quest FROM checkpoints WHERE (taken < ? OR week_start != ?)"
        " AND (SELECT status FROM quests WHERE id = quest) = 'open'"
    )
    with db.read() as sql:
        if stale := sql.execute(query, (str(today - 2 * LAG), week_start)).fetchall():
            with db.write_if_free():
                retake_checkpoints(db, {id: today for (id,) in stale}, today, week_start)


def _retake(db: Vault, habit: Habit, today: date) -> None:
    limits = (today, today - LAG)
    marks = dict.fromkeys(limits, habit.checkpoint)
    best_run = habit.checkpoint.streak.best_run if habit.checkpoint else 0
    for standing in habit.judged(max([today, *habit.done[-1:]])):
        best_run, mark = standing.streak.best_run, standing.checkpoint
        marks |= {limit: mark for limit in limits if mark and mark.start <= limit}
    state = json.dumps([[str(m.start), str(m.due), *m.streak] for m in marks.values() if m])
    row = (habit.quest.id, best_run, habit.week_start, str(today), state)
    db.sql.execute("REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)", row)


def _read(state: list[Any]) -> Checkpoint:
    start, due, *streak = state
    return Checkpoint(date.fromisoformat(start), date.fromisoformat(due), Streak(*streak))
