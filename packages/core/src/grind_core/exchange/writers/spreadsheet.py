"""One row for each quest."""

import csv
from collections.abc import Iterator
from io import StringIO

from grind_core.actions.turn import Look
from grind_core.actions.views import due_of
from grind_core.exchange.tables import as_text
from grind_core.exchange.writers.listing import days_done, listed
from grind_core.game.quests import Quest
from grind_core.game.schedules import describe
from grind_core.jsonable import jsonable

COLUMNS = ("title", "type", "status", "difficulty", "skills", "due", "repeat", "target", "note")
COLUMNS_OF_RECORD = ("made", "finished", "history", "id", "parent", "after")


def write(seen: Look) -> Iterator[str]:
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS + COLUMNS_OF_RECORD)
    for quest in listed(seen):
        writer.writerow(as_text(jsonable(cell) or "") for cell in _cells(seen, quest))
    yield "\ufeff" + text.getvalue()  # without the mark, Excel misreads anything but ASCII


def _cells(seen: Look, quest: Quest) -> tuple[object, ...]:
    schedule = quest.schedule
    return (
        *(quest.title, quest.type, quest.status, quest.difficulty, ", ".join(quest.skills)),
        schedule.start if schedule else due_of(seen, quest),
        schedule and describe(schedule),
        quest.target and quest.target.shown(),
        *(quest.note, quest.made, quest.finished or quest.abandoned),
        " ".join(map(str, days_done(seen, quest))),
        *(quest.id, quest.parent, " ".join(quest.after)),
    )
