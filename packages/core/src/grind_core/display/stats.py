"""The year, drawn with block characters."""

from collections.abc import Callable, Mapping, Sequence

from grind_core.actions.looking_back import Stats
from grind_core.display.lines import Line, Span, bar, dotted, table
from grind_core.display.player import level_line
from grind_core.game.days import DAY, MONTH_NAMES, WEEK, WEEKDAY_NAMES, duration_name
from grind_core.game.insights import Finding
from grind_core.text import counted

SHADES = "░▒▓█"  # so that it reads without colour too
MOST_SKILLS = 8


def stats_lines(stats: Stats, width: int | None = None) -> list[Line]:
    status = stats.status
    totals = dotted(
        (f"{status.xp:,} XP", ""),
        (counted(stats.completions, "completion"), ""),
        (f"{counted(len(stats.done_by_day), 'active day')} in a year", ""),
    )
    months = {MONTH_NAMES[int(month[5:]) - 1]: xp for month, xp in stats.xp_by_month.items()}
    idle = next((index for index, xp in enumerate(months.values()) if xp), len(months))
    skills = dict(list(stats.seconds_by_skill.items())[:MOST_SKILLS])
    sections = {
        "XP by month": chart(dict(list(months.items())[idle:]), "{:,}".format, width),
        "Time by skill": chart(skills, duration_name, width),
        "Patterns": finding_lines(stats.findings),
    }
    lines = [
        level_line(status.progress, f"{status.gold:,} gold", width),
        totals,
        [],
        *heatmap(stats, width),
    ]
    for heading, body in sections.items():
        lines += [[], [(heading, "strong")], *body] if body else []
    return lines


def heatmap(stats: Stats, width: int | None = None) -> list[Line]:
    """A column for each week, as many of the last 53 as fit."""
    weeks = [stats.first_day + WEEK * n for n in range(53)][-max((width or 99) - 4, 1) :]
    busiest = max(stats.done_by_day.values(), default=1)
    labels = ""
    for column, week in enumerate(weeks):
        if week.day <= 7 and column >= len(labels) and column + 3 <= len(weeks):
            labels = f"{labels:<{column}}{MONTH_NAMES[week.month - 1]} "

    def square(count: int) -> Span:
        return (SHADES[(4 * count - 1) // busiest], "good") if count else ("·", "dim")

    lines: list[Line] = [[(f"    {labels.rstrip()}", "dim")]]
    for row in range(7):
        days = [day for week in weeks if (day := week + DAY * row) <= stats.status.day]
        name = WEEKDAY_NAMES[(stats.first_day.weekday() + row) % 7]
        lines.append(
            [(f"{name} ", "dim"), *(square(stats.done_by_day.get(day, 0)) for day in days)]
        )
    return lines


def chart(values: Mapping[str, int], shown: Callable[[int], str], width: int | None) -> list[Line]:
    most, length = max(values.values(), default=0), min(max((width or 99) - 30, 5), 30)
    rows: list[tuple[Line, str, Line]] = [
        ([("  ", "")], name, [bar(value, most, length)[0], (f" {shown(value)}", "dim")])
        for name, value in values.items()
    ]
    return table(rows, width)


def finding_lines(findings: Sequence[Finding]) -> list[Line]:
    return [[("  · ", "dim"), (finding.text, "")] for finding in findings]


def suggestion_lines(suggestions: Sequence[Finding]) -> list[Line]:
    def handle(finding: Finding) -> str:
        if finding.new_quest:
            return f' New quest: "{finding.new_quest}"'
        return f" ({finding.quest})" if finding.quest else ""

    def advice(place: int, finding: Finding) -> str:
        """Only one thing can be next."""
        is_said = any(earlier.kind == finding.kind == "next" for earlier in suggestions[:place])
        return "" if is_said else f" {finding.advice}"

    return [
        [(one.text, ""), (advice(place, one), "strong"), (handle(one), "dim")]
        for place, one in enumerate(suggestions)
    ]
