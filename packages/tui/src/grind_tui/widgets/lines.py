"""A widget that shows lines of toned text."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from grind_tui.ink import Spans

if TYPE_CHECKING:
    from grind_tui.app import GrindApp

Drawing = Callable[[int], Sequence[Spans | Text]]


class Lines(Widget):
    """Drawn again for each width and theme. A long line is cut or, with `wrap`, folded."""

    app: "GrindApp"

    def __init__(
        self,
        lines: Drawing | Sequence[Spans] = (),
        *,
        title: str = "",
        wrap: bool = False,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.border_title = title
        self._lines, self._wraps = lines, wrap
        self.auto_links = False  # what can be clicked keeps its own look

    def show(self, lines: Drawing | Sequence[Spans]) -> None:
        self._lines = lines
        width, height = self.content_size
        self.refresh(layout=self.styles.is_auto_height and len(self._paint(width)) != height)

    def render(self) -> Content:
        return Content.from_rich_text(Text("\n").join(self._paint(self.content_size.width)))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._paint(width))

    def _paint(self, width: int) -> list[Text]:
        ink, width = self.app.ink, max(width, 8)
        painted: list[Text] = []
        for line in self._lines(width) if callable(self._lines) else self._lines:
            if isinstance(line, Text):
                painted.append(line)
            elif self._wraps:
                painted += self._folded(line, width)
            else:
                painted.append(ink.line(line, width))
        return painted

    def _folded(self, spans: Spans, width: int) -> list[Text]:
        """What follows a label or a bullet stays to the right of it."""
        text, lead = self.app.ink.text(spans), spans[0][0] if spans[1:] else ""
        indent = len(lead) if lead.endswith(" ") and len(lead) < width // 2 else 0
        first, *rest = text[indent:].wrap(self.app.console, width - indent)
        for line in (first, *rest):
            line.rstrip()
        return [text[:indent] + first, *(Text(" " * indent) + line for line in rest)]
