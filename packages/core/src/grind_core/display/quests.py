"""A quest in one line, in a list and in full."""

from collections.abc import Sequence
from datetime import date, datetime

from grind_core.actions.views import QuestView
from grind_core.display.lines import Line, Span, dotted, table
from grind_core.game.days import day_name, duration_name, relative_day
from grind_core.text import counted, shorten

MARKS: dict[str, Span] = {
    "open": ("○", "dim"),
    "paused": ("–", "dim"),
    "completed": ("✓", "good"),
    "abandoned": ("×", "dim"),
    "deleted": ("×", "dim"),
}


def due_name(due: date | datetime, today: date, *, exact: bool = False) -> str:
    """`tomorrow 15:00`, or with `exact` always the weekday and date."""
    name = day_name if exact else relative_day
    return (
        f"{name(due.date(), today)} {due:%H:%M}" if isinstance(due, datetime) else name(due, today)
    )


def streak_span(length: int, unit: str | None) -> Span:
    if not length:
        return "", ""
    return (f"{length:,} in a row" if unit == "time" else f"{length:,}-{unit} streak"), "fire"


def shield_note(quest: QuestView, today: date) -> str:
    return f"a shield covered {relative_day(quest.shielded, today)}" if quest.shielded else ""


def understood(quest: QuestView, today: date) -> Line:
    """What Grind made of a quest that was just added or edited."""
    repeats_loosely = quest.type in ("daily", "weekly") and quest.due == today
    due = due_name(quest.due, today, exact=True) if quest.due and not repeats_loosely else ""
    kind = "" if quest.type in ("daily", "weekly") else quest.type
    return dotted(
        (quest.id, "strong"),
        (kind, ""),
        (quest.repeat or "", ""),
        (due and f"{'next' if quest.repeat else 'due'} {due}", "bad" if quest.overdue else ""),
        (quest.target.shown() if quest.target else "", ""),
        (quest.difficulty, ""),
        (_tags(quest), "dim"),
        (f"step of {shorten(quest.goal, 40)}" if quest.parent else "", "dim"),
        _waiting(quest),
    )


def details(quest: QuestView, today: date) -> Line:
    """What a list says beside the title."""
    shows_due = quest.due and quest.status == "open" and quest.type not in ("daily", "weekly")
    due = due_name(quest.due, today) if quest.due and shows_due else ""
    return dotted(
        (_pause(quest, today), "warn"),
        (quest.repeat or "", "dim"),
        (
            due and f"{'overdue since' if quest.overdue else 'due'} {due}",
            "bad" if quest.overdue else "",
        ),
        (_progress(quest), ""),
        streak_span(quest.streak, quest.streak_unit),
        _waiting(quest),
        ("has a check" * quest.has_check, "dim"),
        (quest.difficulty if quest.difficulty != "medium" else "", "dim"),
        (_tags(quest), "dim"),
    )


def as_tree(quests: Sequence[QuestView]) -> list[tuple[int, QuestView]]:
    """Each quest with its depth, and steps under their goal where that is listed too."""
    listed = {quest.id for quest in quests}
    under: dict[str | None, list[QuestView]] = {}
    for quest in quests:
        under.setdefault(quest.parent if quest.parent in listed else None, []).append(quest)
    ordered, pending = [], [(0, quest) for quest in reversed(under.pop(None, []))]
    while pending:
        depth, quest = pending.pop()
        ordered.append((depth, quest))
        steps = sorted(under.pop(quest.id, []), key=lambda q: (q.position, q.id), reverse=True)
        pending += [(depth + 1, step) for step in steps]
    return ordered + [(0, quest) for steps in under.values() for quest in steps]


def list_lines(quests: Sequence[QuestView], today: date, width: int | None = None) -> list[Line]:
    rows: list[tuple[Line, str, Line]] = [
        (
            [(f"{q.id:<4} ", "dim"), MARKS[q.status], (" ", "")],
            "  " * depth + q.title,
            details(q, today),
        )
        for depth, q in as_tree(quests)
    ]
    return table(rows, width)


def full_lines(
    quest: QuestView, steps: Sequence[QuestView], today: date, width: int | None = None
) -> list[Line]:
    streak = (
        streak_span(quest.streak, quest.streak_unit)[0] or "none yet",
        quest.tier,
        f"best {quest.best_streak:,}" if quest.best_streak > quest.streak else "",
        counted(quest.shields, "shield") if quest.shields else "",
        shield_note(quest, today),
    )
    fields = {
        "Quest": f"{quest.id} · {quest.type} · {quest.difficulty}"
        + " · has a check" * quest.has_check,
        "Status": _pause(quest, today) or quest.status,
        "Repeats": quest.repeat,
        "Due": quest.due and due_name(quest.due, today, exact=True) + " (overdue)" * quest.overdue,
        "Upcoming": ", ".join(day_name(day, today) for day in quest.upcoming),
        "Progress": _progress(quest),
        "Streak": quest.repeat and " · ".join(filter(None, streak)),
        "Strength": quest.repeat and f"{quest.strength}%",
        "Skills": _tags(quest),
        "Step of": quest.parent and f"{quest.parent} {quest.goal}",
        "Waits for": ", ".join(quest.waiting_on),
        "Earned": quest.completions
        and f"{quest.xp:,} XP from {counted(quest.completions, 'completion')}",
        "Time": quest.seconds and duration_name(quest.seconds),
        "Made": day_name(quest.made, today),
    }
    lines: list[Line] = [[(quest.title, "strong")]]
    lines += [[(f"  {name:<10}", "dim"), (str(text), "")] for name, text in fields.items() if text]
    if quest.note:
        lines.append([])
        lines += [[(f"  {line}", "")] for line in quest.note.splitlines()]
    if steps:
        lines += [
            [],
            *([("  ", ""), *line] for line in list_lines(steps, today, width and width - 2)),
        ]
    return lines


def _progress(quest: QuestView) -> str:
    if quest.steps_total:
        return f"{quest.steps_done}/{quest.steps_total} steps"
    parts = []
    if quest.target:
        parts.append(quest.target.shown(quest.amount))
    if quest.week and quest.status == "open":
        parts.append(quest.week)
    elif quest.type == "daily" and quest.period_done:
        parts.append("done today")
    return ", ".join(parts)


def _pause(quest: QuestView, today: date) -> str:
    if quest.status != "paused":
        return ""
    return (
        f"paused through {day_name(quest.paused_until, today)}" if quest.paused_until else "paused"
    )


def _tags(quest: QuestView) -> str:
    return " ".join(f"#{skill}" for skill in quest.skills)


def _waiting(quest: QuestView) -> Span:
    return f"waits for {quest.waiting_on[0]}" if quest.waiting_on else "", "dim"
