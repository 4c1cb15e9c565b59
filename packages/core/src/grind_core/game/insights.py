"""Patterns in what was done. Each finding carries its counts, and thin data gives none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from grind_core.config import WEEKDAYS
from grind_core.game import facts
from grind_core.game.days import DAY, days_from, duration_name
from grind_core.game.facts import Fact
from grind_core.game.skills import with_ancestors
from grind_core.text import counted

WINDOW_DAYS = 84
NEGLECTED_AFTER_DAYS = 14


class Finding(NamedTuple):
    kind: str
    text: str
    counts: dict[str, int]
    advice: str = ""
    quest: str = ""  # the short id of the quest it is about
    new_quest: str = ""  # a quick-add line that would follow the advice


TOO_LITTLE = Finding("too little", "Not enough history yet to say when you do best.", {})


def by_weekday(done: Sequence[Fact], today: date) -> Iterator[Finding]:
    """Over whole weeks only, so that each weekday has had the same number of chances."""
    weeks = (today - min((fact.day for fact in done), default=today)).days // 7
    first = today - DAY * 7 * weeks
    tally = Counter(WEEKDAYS[fact.day.weekday()] for fact in done if first <= fact.day < today)
    counts = {name: tally[name] for name in WEEKDAYS}
    best, worst = max(counts, key=tally.__getitem__), min(counts, key=tally.__getitem__)
    if weeks < 2 or tally.total() < 14:
        return
    if tally[worst] >= 0.75 * tally[best]:
        text = f"Your weekdays are even: {tally[worst]} to {tally[best]} done on each"
    else:
        text = f"{best.title()}s are strongest ({tally[best]} done), "
        text += f"{worst.title()}s weakest ({tally[worst]})"
    yield Finding("weekday", f"{text}, over {weeks} weeks.", counts)


def by_hour(done: Sequence[Fact]) -> Iterator[Finding]:
    hours = Counter(fact.happened_at.hour for fact in done if fact.happened_at)
    if hours.total() < 14 or len({fact.day for fact in done if fact.happened_at}) < 7:
        return
    spans = {start: sum(hours[(start + n) % 24] for n in range(3)) for start in sorted(hours)}
    start = max(spans, key=spans.__getitem__)
    text = (
        f"You finish most between {start:02}:00 and {(start + 3) % 24:02}:00 "
        f"({spans[start]} of {hours.total()})."
    )
    yield Finding("hour", text, {f"{hour:02}": hours[hour] for hour in sorted(hours)})


def strength_trend(quest: str, title: str, before: int, now: int) -> Iterator[Finding]:
    counts = {"a week ago": before, "now": now}
    moved = f"strength went from {before}% to {now}% in a week."
    if now <= before - 5:
        advice = f"Do {title} today, or make its schedule lighter."
        yield Finding("fading", f"{title} is fading: {moved}", counts, advice, quest)
    elif now >= before + 5 and before:
        yield Finding("growing", f"{title} is taking hold: {moved}", counts, quest=quest)


def neglected_skills(done: Sequence[Fact], today: date) -> Iterator[Finding]:
    days: dict[str, list[date]] = {}
    for fact in done:
        for skill in {path.partition("/")[0] for path in fact.payload.get("skills", ())}:
            days.setdefault(skill, []).append(fact.day)
    for skill, practised in sorted(days.items(), key=lambda pair: -len(pair[1])):
        idle = (today - max(practised)).days
        if idle >= NEGLECTED_AFTER_DAYS and len(practised) >= 3:
            text = (
                f"#{skill} has earned nothing for {idle} days, after {len(practised)} times before."
            )
            counts = {"idle days": idle, "times": len(practised)}
            line = f"Spend 15 minutes on {skill} today #{skill} !easy"
            yield Finding("neglected", text, counts, f"Restart #{skill} small.", new_quest=line)


def overload(done: Sequence[Fact], due: int, today: date) -> Iterator[Finding]:
    first = max(min((fact.day for fact in done), default=today), today - 28 * DAY)
    days = len(days_from(first, today - DAY))
    finished = sum(first <= fact.day < today for fact in done)
    if days >= 7 and due >= 6 and due > 2 * finished / days:
        text = f"{due} quests are due or overdue, and you finish {finished / days:.1f} a day."
        counts = {"due": due, "finished": finished, "days": days}
        yield Finding("overload", text, counts, "Pick three, and move or abandon the rest.")


def repeated_logs(done: Sequence[Fact], open_titles: set[str]) -> Iterator[Finding]:
    logs = [fact for fact in done if fact.kind == facts.LOGGED]
    times = Counter(title for title, _ in {(f.payload["title"].casefold(), f.day) for f in logs})
    for title, count in sorted(times.items(), key=lambda pair: (-pair[1], pair[0]))[:3]:
        if count >= 4 and title not in open_titles:
            text = f'You logged "{title}" on {counted(count, "day")} without a quest for it.'
            advice = "As a habit it would build a streak."
            yield Finding("repeated", text, {"days": count}, advice, new_quest=f"{title} weekly")


def seconds_by_skill(spent: Iterable[Fact]) -> dict[str, int]:
    """Top-level skills, the most time first."""
    seconds: Counter[str] = Counter()
    for fact in spent:
        tops = {path for path in with_ancestors(fact.payload.get("skills", ())) if "/" not in path}
        seconds.update(dict.fromkeys(sorted(tops) or ["no skill"], fact.payload.get("seconds", 0)))
    return dict((+seconds).most_common())


def time_by_skill(spent: Iterable[Fact]) -> Iterator[Finding]:
    if seconds := dict(list(seconds_by_skill(spent).items())[:5]):
        parts = ", ".join(f"{skill} {duration_name(total)}" for skill, total in seconds.items())
        yield Finding("time", f"Time in the last {WINDOW_DAYS // 7} weeks: {parts}.", seconds)
