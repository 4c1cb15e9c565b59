"""The days that are paused or skipped."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import date

from grind_core.game import facts
from grind_core.game.days import DAY
from grind_core.game.facts import Entry
from grind_core.game.quests import Quest

Span = tuple[date, date]


def paused_spans(quest: Quest, entries: Iterable[Entry]) -> list[Span]:
    """A quest's pauses, sorted and joined, from its own entries and those for every quest."""
    spans: list[Span] = []
    for entry in sorted(e for e in entries if e.kind in (facts.PAUSED, facts.RESUMED)):
        made_during = entry.counter < quest.position and entry.day <= quest.made
        if entry.kind == facts.RESUMED:
            before = [(first, min(last, entry.day - DAY)) for first, last in spans]
            after = [(max(first, entry.until + DAY), last) for first, last in spans]
            spans = [(first, last) for first, last in before + after if first <= last]
        elif not (entry.subject == facts.EVERY_QUEST and made_during):
            spans.append((entry.day, entry.until))
    return joined(spans)


def joined(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for first, last in sorted(spans):
        if result and first <= result[-1][1] + DAY:
            result[-1] = (result[-1][0], max(result[-1][1], last))
        else:
            result.append((first, last))
    return result


def span_holding(spans: list[Span], day: date) -> Span | None:
    index = bisect_right(spans, (day, date.max))
    return spans[index - 1] if index and spans[index - 1][1] >= day else None
