"""Painting toned text in the colours of the current theme."""

from collections.abc import Mapping, Sequence

from rich.style import Style
from rich.text import Text
from textual.color import Color

from grind_core.text import printable

# The core's lines, with a few more tones. Text is never parsed as markup.
Spans = Sequence[tuple[str, str]]
LONGEST_LINE = 2_000
_BAR = str.maketrans("█░", "━─")


def safe(text: str, longest: int = LONGEST_LINE) -> str:
    """Anyone's text, with nothing a terminal obeys and no line too long to lay out."""

    def cut(line: str) -> str:
        if len(line) <= longest:
            return line
        return f"{line[:longest]}… ({len(line) - longest:,} more characters)"

    lines = text.replace("\r\n", "\n").split("\n")
    return printable("\n".join(map(cut, lines))).expandtabs(4)


class Ink:
    def __init__(self, variables: Mapping[str, str]) -> None:
        def colour(name: str) -> Color:
            return Color.parse(variables[name])

        def text(shade: Color, bold: bool | None = None) -> Style:
            return Style(color=shade.rich_color, bold=bold)

        paper, pen = colour("background"), colour("foreground")
        good, bad = colour("text-success"), colour("text-error")
        # The terminal's own colours are unknown, so they cannot be blended.
        blends = paper.ansi is None

        def wash(shade: Color, strength: float) -> Style:
            return Style(bgcolor=paper.blend(shade, strength).rich_color) if blends else Style()

        def fade(shade: Color, strength: float) -> Style:
            faded = text(paper.blend(shade, strength, 1))
            return faded if blends else text(shade) + Style(dim=strength < 0.7)

        self.tones: dict[str, Style] = {
            "": Style(),
            "strong": Style(bold=True),
            "dim": fade(pen, 0.64),
            "faint": fade(pen, 0.24),
            "thought": fade(pen, 0.64) + Style(italic=True),
            "struck": fade(pen, 0.5) + Style(strike=True),
            "good": text(good),
            "warn": text(colour("text-warning")),
            "bad": text(bad),
            "xp": text(colour("text-accent"), bold=True),
            "violet": text(colour("text-accent")),
            "fire": text(colour("text-primary")),
            "key": text(colour("text-primary"), bold=True),
            "cool": text(colour("text-secondary")),
            "card": wash(pen, 0.05),
            "raised": wash(pen, 0.1),
            "selected": wash(colour("text-primary"), 0.3) or Style(reverse=True),
            "added": text(good) + wash(good, 0.12),
            "removed": text(bad) + wash(bad, 0.12),
            **{f"heat{n}": fade(good, 0.15 + 0.2125 * n) for n in range(1, 5)},
            "heat0": fade(pen, 0.11),
        }

    def __getitem__(self, tone: str) -> Style:
        return self.tones[tone]

    def text(self, spans: Spans) -> Text:
        painted = Text(end="")
        for words, tone in spans:
            if words and not words.strip("█░") and tone != "violet":
                words, tone = words.translate(_BAR), "faint" if tone == "dim" else tone
            painted.append(safe(words), self.tones[tone])
        return painted

    def line(self, spans: Spans, width: int, right: Spans = ()) -> Text:
        """Exactly one line of at most `width` cells, with `right` at its far end."""
        end = self.text(right)
        painted = self.text([(words.replace("\n", " "), tone) for words, tone in spans])
        room = max(width - end.cell_len - bool(right), 1)
        painted.truncate(room, overflow="ellipsis", pad=bool(right))
        if right:
            painted.append(" ").append_text(end)
        painted.no_wrap = True
        return painted
