"""The list of changes."""

from collections.abc import Sequence
from datetime import date

from grind_core.actions.history import Change
from grind_core.display.lines import Line
from grind_core.game.days import day_name


def history_lines(changes: Sequence[Change], today: date) -> list[Line]:
    """Oldest first, so that the newest is by the prompt."""
    lines: list[Line] = []
    day = None
    for change in reversed(changes):
        if day != change.at.date():
            day = change.at.date()
            lines.append([(day_name(day, today), "strong")])
        actor = "" if change.actor == "user" else f"  by {change.actor}"
        for index, (text, xp, factors) in enumerate(change.lines):
            lead = " " * 16 if index else f"  {change.id}  {change.at:%H:%M} "
            lines.append(
                [
                    (f"{lead} ", "dim"),
                    (text, "dim" if change.undone else ""),
                    (f"  +{xp:,} XP" if xp else "", "dim" if change.undone else "xp"),
                    (f"  {factors}" if factors not in ("", str(xp)) else "", "dim"),
                    ("" if index else actor, "warn"),
                    ("  undone" if change.undone else "", "bad"),
                ]
            )
    return lines or [[("Nothing has happened yet.", "")]]
