"""Which quests are paused on a day."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from grind_core.game import facts
from grind_core.game.quests import Quest
from grind_core.game.rests import Span, paused_spans, span_holding
from grind_core.vault import entries, quests
from grind_core.vault.connection import Vault


class Pauses:
    """Every pause that reaches the day, read once for any number of quests."""

    def __init__(self, db: Vault, day: date) -> None:
        self._db, self._day = db, day
        self._own = defaultdict(list)
        for entry in entries.pauses_and_resumes(db, day):
            self._own[entry.subject].append(entry)
        self._shared = self._own.pop(facts.EVERY_QUEST, [])

    def spans_of(self, quest: Quest) -> list[Span]:
        """The quest's pauses that end on the day or later."""
        found = self._own.get(quest.id, []) + self._shared
        return [s for s in paused_spans(quest, found) if s[1] >= self._day] if found else []

    def holding(self, quest: Quest) -> Span | None:
        return span_holding(self.spans_of(quest), self._day)

    def count_due_between(self, first: date, last: date) -> int:
        """Of the open quests that do not repeat and are not paused."""
        return self._count_unpaused(quests.DUE_BETWEEN, (str(first), str(last)))

    def count_undated(self) -> int:
        return self._count_unpaused(quests.UNDATED, ())

    def _count_unpaused(self, where: str, values: Sequence[object]) -> int:
        total = quests.count(self._db, where, values)
        # If a pause of everything is in force it covers the oldest quest there could be.
        if not self.holding(Quest("", "", "", date.min)):
            if not self._own:
                return total
            where += " AND id IN (SELECT value FROM json_each(?))"
            values = (*values, json.dumps(list(self._own)))
        return total - sum(bool(self.holding(q)) for q in quests.select(self._db, where, values))
