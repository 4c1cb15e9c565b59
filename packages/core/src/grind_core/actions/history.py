"""What changed, who changed it and what it paid."""

import sys
from collections import Counter
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple

from grind_core.actions.finding import find_quest, title_of
from grind_core.actions.turn import Look
from grind_core.game import facts
from grind_core.game.days import FOREVER, day_name, duration_name
from grind_core.game.facts import Fact
from grind_core.text import counted
from grind_core.vault import batches, ledger
from grind_core.vault.batches import Batch

SHORT_ID = 6
MOST_LINES = 20
_VERBS = {
    facts.QUEST_CREATED: "Added",
    facts.QUEST_EDITED: "Edited",
    facts.QUEST_ABANDONED: "Abandoned",
    facts.QUEST_REOPENED: "Reopened",
    facts.QUEST_DELETED: "Deleted",
    facts.REWARD_DEFINED: "Priced the reward",
    facts.REWARD_REMOVED: "Removed the reward",
    facts.REWARD_BOUGHT: "Bought",
    facts.COMPLETED: "Completed",
    facts.PROGRESSED: "Progressed",
    facts.LOGGED: "Logged",
    facts.SKIPPED: "Skipped",
    facts.PAUSED: "Paused",
    facts.RESUMED: "Resumed",
    facts.TIMER_STARTED: "Started",
    facts.TIME_SPENT: "Timed",
}
_FIELD_NAMES = {"eras": "schedule", "due_at": "due", "after": "waits"}


class Line(NamedTuple):
    text: str
    xp: int = 0
    factors: str = ""


class Change(NamedTuple):
    id: str
    at: datetime
    actor: str
    undone: bool
    summary: str
    xp: int
    lines: list[Line]


def history(seen: Look, typed: str | None = None, limit: int = 20) -> list[Change]:
    """The latest changes, newest first, to everything or to one quest."""
    subject = find_quest(seen, typed).id if typed else None
    found = batches.touching(seen.db, subject) if subject else batches.newest_first(seen.db)
    return [change_of(seen, batch) for batch in islice(found, min(limit, sys.maxsize))]


def change_of(seen: Look, batch: Batch, *, nested: bool = False) -> Change:
    count, xp = batches.size_of(seen.db, batch.id)
    first = list(islice(ledger.of_batch(seen.db, batch.id), MOST_LINES))
    if count > MOST_LINES:
        kinds = Counter(batches.kinds_in(seen.db, batch.id)).most_common()
        parts = (f"{_VERBS.get(kind, kind).lower()} {number:,}" for kind, number in kinds)
        lines = [Line(f"{counted(count, 'change')}: {', '.join(parts)}", xp)]
    else:
        met = {fact.day for fact in first if fact.kind == facts.COMPLETED}
        lines = [
            _line(seen, f, nested) for f in first if f.kind != facts.PROGRESSED or f.day not in met
        ]
    paid = [line for line in lines if line.factors]
    main = lines[-1] if first[-1].kind == facts.TIMER_STARTED else (paid or lines)[0]
    summary = main.text + (f" and {len(paid) - 1} more" if paid[1:] else "")
    if batch.actor == "import":
        summary = f"An import of {counted(count, 'change')}"
    at = seen.calendar.local(first[0].recorded_at)
    return Change(batch.id[:SHORT_ID], at, batch.actor, batch.undone, summary, xp, lines)


def _line(seen: Look, fact: Fact, nested: bool) -> Line:
    payload = fact.payload
    if fact.kind == facts.UNDONE:
        undone = [] if nested else batches.starting_with(seen.db, fact.subject)
        what = f": {change_of(seen, undone[0], nested=True).summary}" if undone else ""
        return Line(f"Undid {fact.subject[:SHORT_ID]}{what}")
    details: list[str] = []
    if fact.kind == facts.QUEST_EDITED:
        details += dict.fromkeys(_FIELD_NAMES.get(name, name) for name in payload)
    if payload.get("seconds") or fact.kind == facts.TIME_SPENT:
        details.append(duration_name(payload["seconds"]))
    if "amount" in payload:
        details.append(f"+{round(payload['amount'], 2):.10g}")
    if "cost" in payload:
        details.append(f"{payload['cost']:,} gold")
    if fact.day != seen.calendar.day_of(fact.recorded_at):
        details.append(f"for {day_name(fact.day, seen.today)}")
    if fact.kind == facts.PAUSED and (last := date.fromisoformat(payload["until"])) < FOREVER:
        details.append(f"through {day_name(last, seen.today)}")
    text = f"{_VERBS.get(fact.kind, fact.kind)} {title_of(seen, fact)}"
    text += f" ({', '.join(details)})" if details else ""
    if payload.get("xp") and batches.was_paid_elsewhere(seen.db, fact.id):
        return Line(text, 0, "already paid on another device")
    return Line(text, payload.get("xp", 0), payload.get("factors", ""))
