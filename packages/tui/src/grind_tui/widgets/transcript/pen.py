"""Turning text into finished lines for one width and one theme."""

from collections.abc import Iterable, Sequence

from rich.cells import chop_cells
from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from grind_core.text import printable
from grind_tui.ink import Ink, Spans, safe

MOST_LINES = 400  # of a result; the rest can be copied or exported


def abridged(text: str, most: int = MOST_LINES) -> list[str]:
    """Its lines, made safe. Of too many, the first and the last."""
    lines = text.rstrip("\n").split("\n")
    if len(lines) > most + 1:
        lines[most // 2 : -most // 2] = [f"… {len(lines) - most:,} more lines …"]
    return [safe(line.removesuffix("\r")) for line in lines]


def without_file_names(diff: list[str]) -> list[str]:
    return diff[2:] if [line[:4] for line in diff[:2]] == ["--- ", "+++ "] else diff


def diff_tone(line: str) -> str:
    return {"+": "added", "-": "removed", "@": "cool"}.get(line[:1], "")


def with_lead(strips: Iterable[Strip], lead: Strip, first: Strip | None = None) -> list[Strip]:
    return [
        Strip.join([first if first and not place else lead, strip])
        for place, strip in enumerate(strips)
    ]


class Pen:
    def __init__(self, ink: Ink, width: int) -> None:
        self.ink, self.width = ink, max(width, 16)
        self.console = Console(width=self.width, force_terminal=True, legacy_windows=False)

    def strip(self, text: Text) -> Strip:
        return Strip(text.render(self.console))

    def mark(self, text: str, tone: str = "") -> Strip:
        return Strip([Segment(text, self.ink[tone])])

    def line(self, spans: Spans, right: Spans = (), indent: int = 0) -> Strip:
        return self.strip(self.ink.line(spans, self.width - indent, right))

    def render(self, renderable: RenderableType, indent: int = 0) -> list[Strip]:
        options = self.console.options.update_width(self.width - indent)
        return [Strip(line) for line in self.console.render_lines(renderable, options, pad=False)]

    def prose(self, spans: Spans, indent: int = 0) -> list[Strip]:
        """Folded between words."""
        lines = self.ink.text(spans).wrap(self.console, self.width - indent)
        return [self.strip(line) for line in lines]

    def verbatim(self, lines: Sequence[str], tones: Iterable[str], indent: int = 0) -> list[Strip]:
        """Folded at the edge, with each line's tone running right across."""
        room, strips = self.width - indent, []
        for line, tone in zip(lines, tones, strict=False):
            style: Style = self.ink[tone]
            for piece in chop_cells(printable(line).expandtabs(4), room) or [""]:
                strips.append(Strip([Segment(piece, style)]).adjust_cell_length(room, style))
        return strips
