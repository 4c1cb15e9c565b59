"""Today's view."""

from collections.abc import Sequence
from datetime import date, datetime

from grind_core.actions.today import Item, Today
from grind_core.display.lines import SEPARATOR, Line, Span, dotted, fitted, table
from grind_core.display.player import level_line, timer_line
from grind_core.display.quests import due_name, streak_span
from grind_core.game.days import day_name

HEADINGS: dict[str, Span] = {
    "overdue": ("Overdue", "bad"),
    "today": ("Today", "strong"),
    "week": ("This week", "strong"),
    "anytime": ("Anytime", "strong"),
    "soon": ("Coming up", "strong"),
}
FIRST_STEPS = (
    'grind quest add "Read daily #mind"',
    'grind quest add "Call the dentist tomorrow 3pm"',
    "grind done read",
    "grind chat",
)


def item_details(item: Item, today: date) -> Line:
    if item.section in ("overdue", "soon") and item.due:
        due = "since " * (item.section == "overdue") + due_name(item.due, today)
    else:
        due = f"{item.due:%H:%M}" if isinstance(item.due, datetime) else ""
    streak, tone = streak_span(item.streak, item.streak_unit)
    if item.at_risk:
        streak += ", shielded" if item.shields else " at risk"
    return dotted(
        (due, "bad" if item.section == "overdue" else ""),
        (item.progress, ""),
        (streak, tone if item.at_risk and not item.shields else "dim"),
        (item.goal, "dim"),
    )


def today_lines(today: Today, width: int | None = None, agenda: Sequence[Line] = ()) -> list[Line]:
    status, day = today.status, today.status.day
    level = level_line(status.progress, f"{status.gold:,} gold", width and width - 13)
    lines = [fitted([(day_name(day, day), "strong"), SEPARATOR, *level], width)]
    if status.timer:
        lines.append(fitted(timer_line(status.timer), width))
    lines += agenda
    rows = table(
        [([(f"  {i.id:<4} ", "dim")], i.title, item_details(i, day)) for i in today.items], width
    )
    for section, heading in HEADINGS.items():
        listed = [
            row for row, item in zip(rows, today.items, strict=True) if item.section == section
        ]
        lines += [[], [heading], *listed] if listed else []
        if more := today.more.get(section):
            lines.append([(f"  and {more:,} more: grind quest list", "dim")])
    return lines + _closing(today, width)


def _closing(today: Today, width: int | None) -> list[Line]:
    status, lines = today.status, list[Line]()
    if not (today.items or today.done or today.paused or status.xp):
        hints: list[Line] = [[(f"  {hint}", "dim")] for hint in FIRST_STEPS]
        return [[], [("Nothing is due. Try:", "")], *hints]
    if today.done:
        tally = f"✓ {len(today.done)} done, +{status.xp_today:,} XP"
        lines.append(fitted([(tally, "good"), (f"  {', '.join(today.done)}", "dim")], width))
    if not any(item.section in ("overdue", "today") for item in today.items):
        lines.append([("All clear for today." if today.done else "Nothing is due today.", "good")])
    if today.paused:
        lines.append([(f"{today.paused} paused", "dim")])
    return [[], *lines] if lines else []
