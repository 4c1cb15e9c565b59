"""The year as a heatmap and as columns."""

import re
from collections.abc import Mapping

from grind_core.actions.looking_back import Stats
from grind_core.display.stats import SHADES, heatmap
from grind_core.game.days import MONTH_NAMES
from grind_tui.ink import Spans

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_LABEL = 4  # cells for the weekday


def year_of_squares(stats: Stats, width: int, coloured: bool) -> list[Spans]:
    """The core's heatmap with two cells for each week, so that a day looks square."""
    months, *days = heatmap(stats, _LABEL + (width - _LABEL + 1) // 2)

    def square(shade: str) -> tuple[str, str]:
        return ("■" if coloured else shade) + " ", f"heat{SHADES.find(shade) + 1}"

    labels = ""
    for month in re.finditer(r"\w+", months[0][0]):
        labels = labels.ljust(2 * month.start() - _LABEL) + month[0]
    rows = [[name, *(square(shade) for shade, _ in squares)] for name, *squares in days]
    for row in rows:
        row[-1] = (row[-1][0].rstrip(), row[-1][1])
    return [[(labels, "dim")], *rows]


def month_columns(by_month: Mapping[str, int], width: int, height: int = 5) -> list[Spans]:
    step = max(min(width // len(by_month), 8), 4)
    months = list(by_month.items())[-max(width // step, 1) :]
    most = max(*(xp for _, xp in months), 1)

    def column(xp: int, row: int) -> tuple[str, str]:
        eighths = max(round(8 * height * xp / most), xp > 0) - 8 * row
        return _EIGHTHS[min(max(eighths, 0), 8)] * (step - 1) + " ", "violet"

    def under(text: str) -> str:
        return text.center(step - 1) + " "

    return [
        *([column(xp, row) for _, xp in months] for row in reversed(range(height))),
        [(under(MONTH_NAMES[int(month[5:]) - 1]), "") for month, _ in months],
        [(under(_brief(xp, step - 1)), "dim") for _, xp in months],
    ]


def _brief(number: int, cells: int) -> str:
    forms = (str(number), f"{number / 1000:.1f}k", f"{number / 1000:.0f}k")
    return next((form for form in forms if len(form) <= cells), "…") if number else "·"
