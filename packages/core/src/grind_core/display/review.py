"""A review, for the terminal or as Markdown."""

import re
from datetime import date

from grind_core.actions.looking_back import Kept, Review
from grind_core.display.lines import Line
from grind_core.display.quests import streak_span
from grind_core.game.days import day_name, duration_name
from grind_core.text import printable


def review_lines(review: Review, today: date) -> list[Line]:
    lines: list[Line] = [[(_title(review, today), "strong")], [(_summary(review), "xp")]]
    for heading, items in _sections(review).items():
        lines += [[], [(heading, "strong")]]
        lines += [[("  · ", "dim"), (item, "")] for item in items]
    return lines


def review_markdown(review: Review) -> str:
    parts = [f"# {_title(review, date.min)}", _summary(review)]
    for heading, items in _sections(review).items():
        parts += [f"## {heading}", "\n".join(f"- {markdown_text(item)}" for item in items)]
    return "\n\n".join(parts)


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is."""
    return re.sub(
        r"[\\`*_\[\]<>#|~&$]|^[-+]|(?<=^\d)[.)]|(?<=^\d\d)[.)]", r"\\\g<0>", printable(text)
    )


def _title(review: Review, today: date) -> str:
    last = "" if review.first == review.last else f" to {day_name(review.last, today)}"
    return f"Review of {day_name(review.first, today)}{last}"


def _summary(review: Review) -> str:
    before = f", against {review.xp_before:,} the time before" if review.xp_before else ""
    return f"{sum(deed.times for deed in review.done):,} done for {review.xp:,} XP{before}."


def _sections(review: Review) -> dict[str, list[str]]:
    sections = {
        "Done": [f"{d.title}{f' ×{d.times}' * (d.times > 1)}, +{d.xp:,} XP" for d in review.done],
        "Habits": [_kept(habit) for habit in review.habits],
        "Still open": review.left_over,
        "Time": [f"{name}: {duration_name(n)}" for name, n in review.seconds_by_skill.items()],
        "Patterns": [finding.text for finding in review.findings],
    }
    return {heading: items for heading, items in sections.items() if items}


def _kept(habit: Kept) -> str:
    counts = {"met": habit.met, "missed": habit.missed, "open": habit.open}
    alone = sum(counts.values()) == 1
    parts = [name if alone else f"{count} {name}" for name, count in counts.items() if count]
    streak = streak_span(habit.streak, habit.streak_unit)[0]
    return f"{habit.title}: {', '.join(parts)}" + (f" ({streak})" if streak else "")
