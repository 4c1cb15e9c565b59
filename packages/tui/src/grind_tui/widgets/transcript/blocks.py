"""The parts of a conversation. They are plain objects, so a long one costs no widgets."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.strip import Strip

from grind_core.text import counted, one_line
from grind_tui.ink import Spans
from grind_tui.widgets.transcript.pen import Pen, abridged, with_lead

if TYPE_CHECKING:
    from grind_tui.widgets.transcript.markdown import MarkdownLines

SHORT_MESSAGE = 12  # lines
THOUGHT_TAIL = 3  # lines shown while it streams


class Block:
    is_brief = False  # one-line blocks follow each other without a gap
    is_open = False
    text = ""  # what copying it gives
    _drawn: tuple[Pen, list[Strip]] | None = None

    def draw(self, pen: Pen) -> list[Strip]:
        raise NotImplementedError

    def strips(self, pen: Pen) -> list[Strip]:
        if not self._drawn or self._drawn[0] is not pen:
            self._drawn = pen, self.draw(pen)
        return self._drawn[1]

    def changed(self) -> None:
        self._drawn = None

    def add(self, piece: str) -> None:
        self.text += piece
        self.changed()

    def set_open(self, is_open: bool) -> None:
        if is_open != self.is_open:
            self.is_open = is_open
            self.changed()


class Said(Block):
    """`entry` is a place from which the vault can give back all that came before."""

    def __init__(
        self, text: str, attachments: Sequence[str] = (), entry: int = 0, day: str = ""
    ) -> None:
        self.text, self.attachments, self.entry, self.day = text, attachments, entry, day

    def draw(self, pen: Pen) -> list[Strip]:
        lines = abridged(self.text)
        shown = lines if self.is_open else lines[: SHORT_MESSAGE + 1]
        strips = pen.prose([("\n".join(shown), "")], 4)
        if not self.is_open and len(strips) > SHORT_MESSAGE:
            whole = counted(len(self.text), "character")
            strips[SHORT_MESSAGE - 1 :] = [pen.mark(f"▸ {whole} in all", "dim")]
        strips += [pen.line([(f"+ {name}", "cool")], indent=4) for name in self.attachments]
        strips = with_lead(strips, pen.mark("  "), pen.mark("❯ ", "key"))
        strips = [s.adjust_cell_length(pen.width).apply_style(pen.ink["raised"]) for s in strips]
        return [pen.line([], [(self.day, "dim")]), *strips] if self.day else strips


class Reply(Block):
    def __init__(self) -> None:
        self._lines: MarkdownLines | None = None

    def draw(self, pen: Pen) -> list[Strip]:
        from grind_tui.widgets.transcript.markdown import MarkdownLines

        if not self._lines or self._lines.pen is not pen:
            self._lines = MarkdownLines(pen, 2)
        return with_lead(self._lines.of(self.text), pen.mark("  "), pen.mark("◆ ", "fire"))


class Thought(Block):
    is_brief = True
    is_live = True

    def finish(self) -> None:
        self.is_live = False
        self.changed()

    def draw(self, pen: Pen) -> list[Strip]:
        name = "Thinking" if self.is_live else "Thought"
        heading = [("▾ " if self.is_open else "▸ ", "dim"), (name, "dim")]
        if self.is_open:
            body = pen.prose([("\n".join(abridged(self.text.strip())), "thought")], 4)
        elif self.is_live:
            # Cut at a fixed step, so that the lines do not fold differently with each word.
            tail = self.text[max(len(self.text) // 900 - 1, 0) * 900 :]
            body = pen.prose([(one_line(tail), "thought")], 4)[-THOUGHT_TAIL:]
        else:
            return [pen.line([*heading, (f"  {one_line(self.text[:500])}", "thought")])]
        return [pen.line(heading), *with_lead(body, pen.mark("  │ ", "faint"))]


class Note(Block):
    """Something Grind itself has to say."""

    def __init__(self, text: str, tone: str = "dim", mark: str = "·") -> None:
        self.text, self.tone, self.mark = text, tone, mark

    def draw(self, pen: Pen) -> list[Strip]:
        body = pen.prose([("\n".join(abridged(self.text, 40)), self.tone)], 2)
        return with_lead(body, pen.mark("  "), pen.mark(f"{self.mark} ", self.tone))


class Sheet(Block):
    """Toned lines that are laid out for the width, such as the help."""

    def __init__(self, lines: Callable[[int], Sequence[Spans]]) -> None:
        self._lines = lines

    def draw(self, pen: Pen) -> list[Strip]:
        strips = [pen.line(line, indent=2) for line in self._lines(pen.width - 2)]
        self.text = "\n".join(strip.text for strip in strips)
        return with_lead(strips, pen.mark("  "))
