"""The quests that the exports for other apps list."""

from collections.abc import Iterator
from datetime import date

from grind_core.actions.turn import Look
from grind_core.game import facts
from grind_core.game.quests import Quest
from grind_core.vault import entries, quests


def listed(seen: Look) -> Iterator[Quest]:
    return quests.select(seen.db, "status != 'deleted'")


def days_done(seen: Look, habit: Quest) -> list[date]:
    past = entries.of_subject(seen.db, habit.id) if habit.eras else []
    return sorted({entry.day for entry in past if entry.kind == facts.COMPLETED})
