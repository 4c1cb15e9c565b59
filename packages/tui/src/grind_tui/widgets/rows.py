"""A list to choose from, which keeps its place when its contents change."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from grind_tui.ink import Spans

if TYPE_CHECKING:
    from grind_tui.app import GrindApp


class Row(NamedTuple):
    key: str | None  # None for a heading, which the cursor passes over
    spans: Spans
    right: Spans = ()


class Rows(OptionList):
    """With `careful`, one click only moves the cursor, unless it lands on the row's mark."""

    app: "GrindApp"
    MARK_CELLS = 4
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def __init__(self, *, careful: bool = False, id: str | None = None) -> None:
        super().__init__(id=id, markup=False)
        self.rows: Sequence[Row] = ()
        self._careful = careful
        self._source: Callable[[int], Sequence[Row]] = lambda width: ()
        self._drawn: object = None
        self._marked: int | None = None

    @property
    def chosen(self) -> str | None:
        return None if self.highlighted is None else self.rows[self.highlighted].key

    def show(self, rows: Callable[[int], Sequence[Row]] | Sequence[Row]) -> None:
        self._source = rows if callable(rows) else lambda width: rows
        self._draw()

    def go_to(self, key: str | None) -> None:
        places = (place for place, row in enumerate(self.rows) if key and row.key == key)
        self.highlighted = next(places, self.highlighted)

    def on_resize(self) -> None:
        self._draw()

    def watch_highlighted(self, highlighted: int | None) -> None:
        super().watch_highlighted(highlighted)
        self._mark_cursor()
        if not any(row.key for row in self.rows[: highlighted or 0]):
            self.scroll_home(animate=False, immediate=True)  # so that the first heading shows

    async def _on_click(self, event: events.Click) -> None:
        event.prevent_default()
        place = event.style.meta.get("option")
        if place is None or self.rows[place].key is None:
            return
        self.highlighted = place
        on_mark = event.x - self.gutter.left < self.MARK_CELLS
        if event.chain == (2 if self._careful and not on_mark else 1):
            self.action_select()

    def _mark_cursor(self) -> None:
        """A bar as well as a background, for terminals without colour."""
        for place in {self._marked, self.highlighted}:
            if place is not None and place < self.option_count:
                self.replace_option_prompt_at_index(place, self._prompt(place, self.highlighted))
        self._marked = self.highlighted

    def _prompt(self, place: int, cursor: int | None = None) -> Text:
        row, mark = self.rows[place], "▌" if place == cursor else " "
        return self.app.ink.line([(mark, "fire"), *row.spans], self._width - 1, row.right)

    @property
    def _width(self) -> int:
        return max(self.scrollable_content_region.width, 20)

    def _draw(self) -> None:
        rows = self._source(self._width - 2)
        if self._drawn == (drawn := (rows, self._width, self.app.ink)):
            return
        key, place, top = self.chosen, self.highlighted or 0, self.scroll_y
        self.highlighted = None
        self.rows, self._drawn = rows, drawn
        self.set_options(
            Option(self._prompt(n), disabled=row.key is None) for n, row in enumerate(rows)
        )
        self.scroll_y = top
        usable = [n for n, row in enumerate(rows) if row.key is not None]
        same = (n for n in usable if rows[n].key == key)
        self.highlighted = next(same, min(usable, key=lambda n: (abs(n - place), -n), default=None))
