"""The scrolling conversation: one widget, however many messages."""

from bisect import bisect_right
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from grind_tui.widgets.transcript.blocks import Block, Said
from grind_tui.widgets.transcript.pen import Pen

if TYPE_CHECKING:
    from grind_tui.app import GrindApp

FRAME_SECONDS = 1 / 25
MOST_BLOCKS = 200  # kept while the view is at the end; older ones are read again on demand
# Given where the page must end, or None for the newest: its blocks, and where it starts.
Pages = Callable[[int | None], tuple[list[Block], int | None]]


class Transcript(ScrollView, can_focus=True):
    app: "GrindApp"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "Previous", show=False),
        Binding("down,j", "move(1)", "Next", show=False),
        Binding("enter,space", "fold", "open", key_display="enter"),
        Binding("c", "pick('copy')", "copy"),
        Binding("C", "pick('code')", "copy code"),
        Binding("u", "pick('undo')", "undo"),
    ]

    class Picked(Message):
        def __init__(self, block: Block, verb: str, number: int = -1) -> None:
            super().__init__()
            self.block, self.verb, self.number = block, verb, number

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.cursor: Block | None = None
        self._pages: Pages | None = None
        self._before: int | None = None
        self._pen: Pen | None = None
        self._tops: list[int] = []
        self._drawn: list[tuple[Block, list[Strip]]] = []
        self._follows = True
        self._next_frame = 0.0
        self._frame_is_due = False

    def reset(self, pages: Pages | None, blocks: list[Block], before: int | None) -> None:
        self.blocks[:], self._pages, self._before = blocks, pages, before
        self.cursor = None
        self.to_the_end()

    def add(self, block: Block) -> None:
        self.blocks.append(block)
        self.to_the_end()

    def to_the_end(self) -> None:
        self._follows = True
        self.lay_out()

    def lay_out_soon(self) -> None:
        """However fast text arrives, drawing it takes a small share of the time."""
        if not self._frame_is_due:
            self._frame_is_due = True
            self.set_timer(max(self._next_frame - perf_counter(), 0.001), self._frame)

    def lay_out(self) -> None:
        """Lay out what changed, and keep the same line in view."""
        width = self.scrollable_content_region.width - 2
        if width <= 0:
            return
        if not self._pen or (self._pen.width, self._pen.ink) != (max(width, 16), self.app.ink):
            self._pen = Pen(self.app.ink, width)
        anchor, into = self._at(round(self.scroll_y))
        follows, tops, height, last = self._follows, [], 0, None
        self._drawn = [(block, block.strips(self._pen)) for block in self.blocks]
        for block, strips in self._drawn:
            height += not (last and last.is_brief and block.is_brief)
            tops.append(height)
            height, last = height + len(strips), block
        self._tops, self.virtual_size = tops, Size(width, height)
        if follows:
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True)
        elif anchor in self.blocks:
            self.scroll_to(y=tops[self.blocks.index(anchor)] + into, animate=False, force=True)
        self._follows = follows
        self.refresh()

    def page_back(self) -> bool:
        """Put the page before on top. False if there is none."""
        if not self._pages or self._before is None:
            return False
        older, self._before = self._pages(self._before)
        self.blocks[:0] = older
        self.lay_out()
        return True

    def trim(self, pages: Pages) -> None:
        if self._follows and len(self.blocks) > MOST_BLOCKS:
            for place, block in enumerate(self.blocks[-MOST_BLOCKS // 2 :], -MOST_BLOCKS // 2):
                if isinstance(block, Said) and block.entry:
                    return self.reset(pages, self.blocks[place:], block.entry)
        return None

    def render_line(self, y: int) -> Strip:
        y += round(self.scroll_y)
        block, strip = self._line(y)
        if not self._pen or not block:
            return Strip.blank(self.size.width, self.rich_style)
        is_here = block is self.cursor and self.has_focus
        margin = self._pen.mark("▌" if is_here else " ", "fire")
        if self.text_selection and (span := self.text_selection.get_span(y)):
            strip = self._selected(strip, *span)
        line = Strip.join([margin, strip.apply_offsets(0, y)])
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        lines = (self._line(y)[1].text.rstrip() for y in range(self.virtual_size.height))
        return selection.extract("\n".join(lines) + "\n "), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._follows = new_value >= self.max_scroll_y
        if new_value < old_value and not self._follows and self._before is not None:
            self.call_later(self._page_in)

    def on_resize(self) -> None:
        self.lay_out()

    def on_mouse_scroll_up(self) -> None:
        self._page_in()

    def on_focus(self) -> None:
        if self.cursor not in self.blocks:
            bottom = round(self.scroll_y) + self.size.height - 1
            self.cursor = self._at(bottom)[0]
        self.refresh()

    def on_blur(self) -> None:
        self.cursor = None
        self.refresh()

    def focus_on_click(self) -> bool:
        return False  # a click opens a block, and typing goes on

    def on_click(self, event: events.Click) -> None:
        block, meta = self._line(round(self.scroll_y) + event.y)[0], event.style.meta
        if not block or self.text_selection:
            return
        if "code" in meta:
            self.post_message(self.Picked(block, "code", meta["code"]))
        elif "undo" in meta:
            self.post_message(self.Picked(block, "undo"))
        else:
            self._fold(block)

    def action_page_up(self) -> None:
        if not self.max_scroll_y and self.page_back():  # there was room, as after /clear
            return
        self._page_in()
        self.scroll_to(y=self.scroll_y - self.size.height + 2, animate=False)

    def action_page_down(self) -> None:
        self.scroll_to(y=self.scroll_y + self.size.height - 2, animate=False)

    def action_move(self, step: int) -> None:
        if step < 0 and self.blocks and self.cursor is self.blocks[0]:
            self.page_back()
        if self.cursor in self.blocks:
            place = min(max(self.blocks.index(self.cursor) + step, 0), len(self.blocks) - 1)
            self.cursor = self.blocks[place]
            self._reveal(self.cursor)

    def action_fold(self) -> None:
        if self.cursor:
            self._fold(self.cursor)

    def action_pick(self, verb: str) -> None:
        if self.cursor:
            self.post_message(self.Picked(self.cursor, verb))

    def _frame(self) -> None:
        started, self._frame_is_due = perf_counter(), False
        self.lay_out()
        self._next_frame = started + max(FRAME_SECONDS, 4 * (perf_counter() - started))

    def _page_in(self) -> None:
        if self.scroll_y < self.size.height:
            self.page_back()

    def _fold(self, block: Block) -> None:
        block.set_open(not block.is_open)
        self._follows = False
        self._reveal(block)
        self._follows = self.scroll_y >= self.max_scroll_y

    def _reveal(self, block: Block) -> None:
        self.lay_out()
        place = self.blocks.index(block)
        height = min(len(self._drawn[place][1]), self.size.height)
        self.scroll_to_region(
            Region(0, self._tops[place], 1, height), animate=False, immediate=True
        )

    def _at(self, y: int) -> tuple[Block | None, int]:
        """The block at or above a line, and how far into it the line is."""
        if not self._tops:
            return None, 0
        place = max(bisect_right(self._tops, y) - 1, 0)
        return self._drawn[place][0], y - self._tops[place]

    def _line(self, y: int) -> tuple[Block | None, Strip]:
        place = bisect_right(self._tops, y) - 1
        if place >= 0:
            block, strips = self._drawn[place]
            if y - self._tops[place] < len(strips):
                return block, strips[y - self._tops[place]]
        return None, Strip([])

    def _selected(self, strip: Strip, start: int, end: int) -> Strip:
        first = cell_len(strip.text[:start])
        last = strip.cell_length if end < 0 else cell_len(strip.text[:end])
        inside = Segment.apply_style(strip.crop(first, last), post_style=self.app.ink["selected"])
        return Strip.join([strip.crop(0, first), Strip(inside), strip.crop(last)])
