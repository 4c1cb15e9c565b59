"""Patterns in what was done. Each finding carries its counts, and thin data gives none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from grind_core.config import WEEKDAYS
from grind_core.game.days import DAY, duration_name
from grind_core.text import counted

WINDOW_DAYS = 84
NEGLECTED_AFTER_DAYS = 14
Tally = tuple[date, str, int]  # a day, an hour or a skill, and how much of it


class Finding(NamedTuple):
    kind: str
    text: str
    counts: dict[str, int]
    advice: str = ""
    quest: str = ""  # the short id of the quest it is about
    new_quest: str = ""  # a quick-add line that would follow the advice


TOO_LITTLE = Finding("too little", "Not enough history yet to say when you do best.", {})


def by_weekday(done: Mapping[date, int], today: date) -> Iterator[Finding]:
    """Over whole weeks only, so that each weekday has had the same number of chances."""
    weeks = (today - min(done, default=today)).days // 7
    first = today - DAY * 7 * weeks
    tally = _added_up(
        (day, WEEKDAYS[day.weekday()], n) for day, n in done.items() if first <= day < today
    )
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


def by_hour(done: Sequence[Tally]) -> Iterator[Finding]:
    hours = Counter({int(hour): count for hour, count in _added_up(done).items()})
    if hours.total() < 14 or len({day for day, _, _ in done}) < 7:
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


def neglected_skills(done: Sequence[Tally], today: date) -> Iterator[Finding]:
    latest = {skill: day for day, skill, _ in sorted(done)}
    for skill, times in _added_up(done).most_common():
        idle = (today - latest[skill]).days
        if idle >= NEGLECTED_AFTER_DAYS and times >= 3:
            text = f"#{skill} has earned nothing for {idle} days, after {times} times before."
            counts = {"idle days": idle, "times": times}
            line = f"Spend 15 minutes on {skill} today #{skill} !easy"
            yield Finding("neglected", text, counts, f"Restart #{skill} small.", new_quest=line)


def overload(done: Mapping[date, int], due: int, today: date) -> Iterator[Finding]:
    first = max(min(done, default=today), today - 28 * DAY)
    days = (today - first).days
    finished = sum(count for day, count in done.items() if first <= day < today)
    if days >= 7 and due >= 6 and due > 2 * finished / days:
        text = f"{due} quests are due or overdue, and you finish {finished / days:.1f} a day."
        counts = {"due": due, "finished": finished, "days": days}
        yield Finding("overload", text, counts, "Pick three, and move or abandon the rest.")


def repeated_logs(logs: Iterable[tuple[date, str]], open_titles: set[str]) -> Iterator[Finding]:
    times = Counter(title for title, _ in {(title.casefold(), day) for day, title in logs})
    for title, count in sorted(times.items(), key=lambda pair: (-pair[1], pair[0])):
        if count >= 4 and title not in open_titles:
            text = f'You logged "{title}" on {counted(count, "day")} without a quest for it.'
            advice = "As a habit it would build a streak."
            yield Finding("repeated", text, {"days": count}, advice, new_quest=f"{title} weekly")


def seconds_by_skill(spent: Iterable[Tally]) -> dict[str, int]:
    """The most time first."""
    return dict(_added_up(spent).most_common())


def time_by_skill(spent: Iterable[Tally]) -> Iterator[Finding]:
    if seconds := dict(_added_up(spent).most_common(5)):
        parts = ", ".join(f"{skill} {duration_name(total)}" for skill, total in seconds.items())
        yield Finding("time", f"Time in the last {WINDOW_DAYS // 7} weeks: {parts}.", seconds)


def _added_up(tallies: Iterable[Tally]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for _, name, amount in tallies:
        sums[name] += amount
    return sums
