"""Time that earlier imports brought, so that an interval edited since is not counted twice."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime

from grind_core.actions.turn import Look
from grind_core.exchange.haul import Activity
from grind_core.game import facts
from grind_core.game.days import duration_name
from grind_core.vault import ledger


class TrackedTime:
    """A time tracker's intervals never overlap, so one that does is an earlier one, edited."""

    def __init__(self, seen: Look, incoming: Sequence[Activity]) -> None:
        imported = f"kind = ? AND subject != '' AND {ledger.STANDING}"
        is_timed = any(activity.seconds for activity in incoming)
        self._local = seen.calendar.local
        self._spans: list[tuple[datetime, int]] = sorted(
            (fact.happened_at, fact.payload["seconds"])
            for fact in (ledger.select(seen.db, imported, (facts.LOGGED,)) if is_timed else ())
            if fact.happened_at and fact.payload.get("seconds")
        )
        self._starts = [start.timestamp() for start, _ in self._spans]

    def clash_with(self, activity: Activity) -> str | None:
        if not activity.when.moment or not activity.seconds:
            return None
        began = activity.when.moment.timestamp()
        at = bisect_left(self._starts, began + activity.seconds) - 1
        if at < 0:
            return None
        start, seconds = self._spans[at]
        is_same = (self._starts[at], seconds) == (began, activity.seconds)
        if is_same or self._starts[at] + seconds <= began:
            return None
        return (
            f"left out: it overlaps the {duration_name(seconds)} from "
            f"{self._local(start):%Y-%m-%d %H:%M} that an earlier import logged. "
            "To follow the change, undo that import (see `grind history`) and import again"
        )
