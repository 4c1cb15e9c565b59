"""A few fields to fill in."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Button, Input, Label

from grind_core.text import printable
from grind_tui.screens.dialogs.dialog import Dialog
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.prompt.fields import LineField, TextField


class Field(NamedTuple):
    label: str
    value: str = ""
    hint: str = ""
    many_lines: bool = False


class Form(Dialog[None]):
    """Calls `submit(*answers)`, and closes."""

    KEYS = "enter save · esc cancel"
    AUTO_FOCUS = "LineField"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(
        self, heading: str, fields: Sequence[Field], submit: Callable[..., object], note: str = ""
    ) -> None:
        super().__init__(heading)
        self._fields, self._submit, self._note = fields, submit, note
        self._inputs = [
            TextField(printable(field.value), field.hint)
            if field.many_lines
            else LineField(printable(field.value), field.hint)
            for field in fields
        ]

    def body(self) -> ComposeResult:
        if self._note:
            yield Lines([[(self._note, "dim")]], wrap=True, classes="note")
        with VerticalScroll(classes="fields", can_focus=False):
            for field, widget in zip(self._fields, self._inputs, strict=True):
                with Horizontal(classes="field"):
                    if field.label:
                        yield Label(field.label)
                    yield widget
        yield Lines(id="problem", wrap=True)
        with Horizontal(classes="buttons"):
            yield Button("Cancel", id="cancel", compact=True)
            yield Button("Save", id="save", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "save":
            self._save()
        else:
            self.action_close()

    def on_input_submitted(self) -> None:
        self._save()

    def on_text_field_submitted(self) -> None:
        self._save()

    def _save(self) -> None:
        if not self.is_active:
            return
        typed = (one.value if isinstance(one, Input) else one.text for one in self._inputs)
        # A field left alone gives back its value, whatever had to be spelt out to show it.
        answers = [
            field.value if text == printable(field.value) else text.strip()
            for field, text in zip(self._fields, typed, strict=True)
        ]
        self._send(answers)

    def _send(self, answers: list[str]) -> None:
        self._submit(*answers)
        self.answer(None)


class SavingForm(Form):
    """For a `change` to the vault, whose result goes to `then`. A refusal keeps the form open."""

    def __init__(
        self,
        heading: str,
        fields: Sequence[Field],
        change: Callable[..., object],
        then: Callable[[Any], object],
        note: str = "",
    ) -> None:
        super().__init__(heading, fields, change, note)
        self._then, self._is_saving = then, False

    def _send(self, answers: list[str]) -> None:
        if not self._is_saving:  # Enter again, during a wait, must not do it twice
            self._is_saving = True
            self.query_one("#problem", Lines).show([[], [("Saving…", "dim")]])
            self.app.writer.run(lambda: self._submit(*answers), self._saved, self._refused)

    def _saved(self, result: object) -> None:
        self._then(result)
        self.answer(None)

    def _refused(self, refusal: Exception) -> None:
        self._is_saving = False
        if self.is_attached:
            self.query_one("#problem", Lines).show([[], [(str(refusal), "bad")]])
        else:
            self.app.page.complain(str(refusal))
