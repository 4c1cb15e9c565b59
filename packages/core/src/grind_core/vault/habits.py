"""Loading a habit's record. Checkpoints keep that short, however long the history."""

import json
from datetime import date, timedelta

from grind_core.game import facts
from grind_core.game.habits import Checkpoint, Habit
from grind_core.game.quests import Quest
from grind_core.game.streaks import Streak
from grind_core.vault import entries, quests
from grind_core.vault.connection import Vault

# A checkpoint trails today by this much, so that filling in or undoing a recent day can use it.
LAG = timedelta(days=7)


def load(db: Vault, quest: Quest, since: date, week_start: int) -> Habit:
    """A habit that can answer questions about `since` and any later day."""
    row = db.sql.execute(
        "SELECT state FROM checkpoints WHERE quest = ? AND week_start = ? AND state IS NOT NULL",
        (quest.id, week_start),
    ).fetchone()
    mark = _read(row[0]) if row else None
    if mark and mark.start > since:
        mark = None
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
            _retake(db, load(db, quest, min(since, today), week_start), today)
        else:
            db.sql.execute("DELETE FROM checkpoints WHERE quest = ?", (id,))


def catch_up(db: Vault, today: date, week_start: int) -> None:
    """Move on the checkpoints of open habits that have lain untouched."""
    query = (
        "SELECT quest FROM checkpoints WHERE (taken < ? OR week_start != ?)"
        " AND (SELECT status FROM quests WHERE id = quest) = 'open'"
    )
    if stale := db.sql.execute(query, (str(today - 2 * LAG), week_start)).fetchall():
        with db.write():
            retake_checkpoints(db, {id: today for (id,) in stale}, today, week_start)


def _retake(db: Vault, habit: Habit, today: date) -> None:
    mark, settled = habit.checkpoint, today - LAG
    best_run = mark.streak.best_run if mark else 0
    for standing in habit.judged(max([today, *habit.done[-1:]])):
        best_run = standing.streak.best_run
        if standing.checkpoint and standing.checkpoint.start <= settled:
            mark = standing.checkpoint
    state = mark and json.dumps([str(mark.start), str(mark.due), *mark.streak])
    row = (habit.quest.id, best_run, habit.week_start, str(today), state)
    db.sql.execute("REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)", row)


def _read(state: str) -> Checkpoint:
    start, due, *streak = json.loads(state)
    return Checkpoint(date.fromisoformat(start), date.fromisoformat(due), Streak(*streak))
