"""Lines of toned text, and fitting them to a width."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from grind_core.text import printable

Tone = Literal["", "strong", "dim", "good", "warn", "bad", "xp", "fire"]
Span = tuple[str, Tone]  # the text is anyone's, and must be painted as text
Line = list[Span]
SEPARATOR: Span = (" · ", "dim")
WIDEST_TITLE = 48


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip() for line in lines)


def dotted(*spans: Span) -> Line:
    """The spans that have text, with a dot between them."""
    return [part for span in spans if span[0] for part in (SEPARATOR, span)][1:]


def bar(part: float, whole: float, width: int = 20, tone: Tone = "xp") -> Line:
    filled = min(int(width * part / whole), width) if whole else 0
    filled = max(filled, part > 0)
    return [("█" * filled, tone), ("░" * (width - filled), "dim")]


def cells(text: str) -> int:
    """How many columns a terminal gives the text."""
    if text.isascii():
        return len(text)
    if not text.translate(_ONE_CELL).isascii():
        from rich.cells import cell_len

        return cell_len(text)
    return len(text)


# Our own symbols, so that measuring them does not cost every command the import of Rich.
_ONE_CELL = dict.fromkeys(map(ord, "·…█░○●✓▶×★◆–→"), " ")


def clipped(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text[: 4 * width], max(width - 1, 0)).rstrip() + "…"


def fitted(line: Line, width: int | None) -> Line:
    """The line, cut at `width` if there is one."""
    kept: Line = []
    for text, tone in line:
        shown = printable(text)
        if width is not None and cells(shown) > width:
            return [*kept, (clipped(shown, width), tone)] if width else kept
        kept.append((shown, tone))
        width = None if width is None else width - cells(shown)
    return kept


def wrapped(line: Line, width: int | None) -> list[Line]:
    """The line, broken between words where it is too long, with the rest indented."""
    if width is None or sum(cells(text) for text, _ in line) <= width:
        return [line]
    lines: list[Line] = [[]]
    used = 0
    for text, tone in line:
        for word in re.findall(r" *[^ ]+| +", text):
            if used > 4 and used + cells(word) > width:
                lines.append([("    ", "")])
                used, word = 4, word.lstrip()
            lines[-1].append((word, tone))
            used += cells(word)
    return lines


def table(rows: Sequence[tuple[Line, str, Line]], width: int | None) -> list[Line]:
    """Rows of a lead, a title and details. On a screen a long title is cut; in a pipe, never."""
    titles = [printable(title) for _, title, _ in rows]
    lead = max((sum(cells(text) for text, _ in row[0]) for row in rows), default=0)
    room = WIDEST_TITLE
    if width is not None:
        detail = max((sum(cells(text) for text, _ in row[2]) for row in rows), default=0)
        room = min(max(width - lead - 2 - detail, (width - lead) * 2 // 5, 8), room)
    column = min(max(map(cells, titles), default=0), room)
    lines = []
    for (start, _, details), title in zip(rows, titles, strict=True):
        if width is not None:
            title = clipped(title, column if details else width - lead)
        gap = " " * (max(column - cells(title), 0) + 2) if details else ""
        lines.append(fitted([*start, (title + gap, ""), *details], width))
    return lines
