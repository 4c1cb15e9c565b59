"""`timew export`. Each interval becomes a logged activity."""

from datetime import datetime

from grind_core.errors import GrindError
from grind_core.exchange.haul import Activity, Haul
from grind_core.exchange.readers.records import records_of, words
from grind_core.exchange.sources import Source


def read(source: Source, haul: Haul) -> None:
    for number, interval in enumerate(records_of(source), 1):
        with haul.record(where := f"interval {number}"):
            start, tags = datetime.fromisoformat(interval["start"]), words(interval.get("tags"))
            if not interval.get("end"):
                raise GrindError("it is still running. Stop it, and import again")
            began, ended = haul.when(start), datetime.fromisoformat(interval["end"])
            seconds = int((ended - start).total_seconds())
            if seconds < 0 or haul.when(ended).day > haul.today:
                raise GrindError("it ends before it starts, or after today")
            title = str(interval.get("annotation") or "").strip() or ", ".join(tags).strip()
            # Ids shift with each new interval, and no two intervals start together.
            key = str(start.timestamp())
            haul.activities.append(
                Activity(key, where, title or "Tracked time", began, seconds, tuple(tags))
            )
