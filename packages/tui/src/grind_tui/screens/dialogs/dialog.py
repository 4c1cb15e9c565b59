"""The frame of a dialog, and the simplest ones: a choice, and something to read."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen

from grind_tui.ink import Spans, safe
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.rows import Row, Rows

if TYPE_CHECKING:
    from grind_tui.app import GrindApp

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Esc, or a click outside it, closes it with no answer."""

    app: "GrindApp"
    KEYS: ClassVar[str] = "enter choose · esc cancel"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "close", show=False)]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading, self.keys = heading, self.KEYS

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = Content(safe(self.heading, 200))
            frame.border_subtitle = self.keys
            yield from self.body()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()

    def action_close(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        if self.is_active:  # a second key may arrive before the dialog has gone
            self.dismiss(result)


class Choice(Dialog[str]):
    def __init__(
        self,
        heading: str,
        rows: Sequence[Row],
        note: Sequence[Spans] = (),
        start: str | None = None,
        preview: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(heading)
        self._rows, self._note, self._start, self._preview = rows, note, start, preview

    def body(self) -> ComposeResult:
        if self._note:
            yield Lines(self._note, wrap=True, classes="note")
        yield Rows()

    def on_mount(self) -> None:
        rows = self.query_one(Rows)
        rows.show(self._rows)
        rows.go_to(self._start)
        self.app.theme_changed_signal.subscribe(self, lambda _: rows.show(self._rows))

    def on_option_list_option_highlighted(self) -> None:
        if self._preview and self.is_active and (key := self.query_one(Rows).chosen):
            self._preview(key)

    def on_option_list_option_selected(self) -> None:
        self.answer(self.query_one(Rows).chosen)


class Reading(Dialog[None]):
    KEYS = "↑↓ scroll · esc close"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,q", "close", show=False)]

    def __init__(self, heading: str, lines: Sequence[Spans]) -> None:
        super().__init__(heading)
        self._lines = lines

    def body(self) -> ComposeResult:
        yield VerticalScroll(Lines(self._lines, wrap=True))


def confirm(
    app: "GrindApp",
    heading: str,
    note: Sequence[Spans],
    yes: str,
    then: Callable[[], object],
    no: str = "Cancel",
) -> None:
    """The cursor starts on no, so that a stray Enter agrees to nothing."""

    def answered(key: str | None) -> None:
        if key == "yes":
            then()

    rows = [Row("no", [(f" {no}", "")]), Row("yes", [(f" {yes}", "")])]
    app.push_screen(Choice(heading, rows, note), answered)
