"""Text inputs in which whatever is pasted stays text."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Input, TextArea

from grind_core.text import one_line, printable

LONGEST_FIELD = 2_000


def pasted_text(text: str) -> str:
    """Terminals send a pasted line break as a carriage return."""
    return printable(text.replace("\r\n", "\n").replace("\r", "\n"))


class LineField(Input):
    def __init__(self, value: str = "", hint: str = "", id: str | None = None) -> None:
        super().__init__(value, hint, select_on_focus=False, compact=True, id=id)
        self.cursor_blink = False

    def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.replace(one_line(pasted_text(event.text[:LONGEST_FIELD])), *self.selection)


class TextField(TextArea):
    """Several lines, where Enter submits."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+j,shift+enter,alt+enter", "new_line", "new line", show=False)
    ]

    class Submitted(Message):
        pass

    def __init__(self, text: str = "", hint: str = "") -> None:
        super().__init__(text, placeholder=hint, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False  # blinking would wake an idle app twice a second

    def action_new_line(self) -> None:
        self.type_in("\n")

    def type_in(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def enter(self) -> None:
        self.post_message(self.Submitted())

    def paste(self, text: str) -> None:
        self.type_in(text)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.prevent_default().stop()
            self.enter()

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.paste(pasted_text(event.text))
