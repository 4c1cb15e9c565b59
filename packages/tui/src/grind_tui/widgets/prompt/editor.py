"""The input: several lines, with history, completion and pastes that stay text."""

import asyncio
import re
from contextlib import ExitStack
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from rich.cells import cell_len
from textual.binding import Binding, BindingType
from textual.message import Message

from grind_core.text import counted, printable
from grind_tui.widgets.prompt.completion import Offer, offers_for
from grind_tui.widgets.prompt.fields import TextField
from grind_tui.widgets.rows import Row, Rows

if TYPE_CHECKING:
    from grind_tui.app import GrindApp

LONGEST_SHOWN, MOST_LINES_SHOWN = 1_000, 10  # a larger paste is held behind a label
MOST_HISTORY = 200
HEAD_START_SECONDS = 0.03
_LABEL = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")


class Draft(NamedTuple):
    text: str  # in full
    typed: str  # without what was pasted, which must never name a file to attach


class Completions(Rows, can_focus=False):
    pass


class Editor(TextField):
    app: "GrindApp"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete", show=False),
        Binding("escape", "dismiss", show=False, system=True),
        Binding("pageup", "screen.page(-1)", "Scroll up", show=False),
        Binding("pagedown", "screen.page(1)", "Scroll down", show=False),
    ]

    class Sent(Message):
        def __init__(self, draft: Draft) -> None:
            super().__init__()
            self.draft = draft

    def __init__(self, completions: Completions) -> None:
        super().__init__()
        self.past: list[str] = []
        self._completions = completions
        self._offers: list[Offer] = []
        self._was_moved = False
        self._recalled: tuple[int, str] | None = None  # a place in `past`, and the draft put aside
        self._quiet_for = ""  # text that was put here for the user, and needs no completing
        self._offered_for = ""
        self._held: dict[str, str] = {}
        self._pasted: list[str] = []

    def offer(self, text: str) -> None:
        """Put text in the input, for the user to go on with."""
        self.text = self._shown(text)
        self.move_cursor(self.document.end)
        self.focus()

    def give_back(self, drafts: list[Draft]) -> None:
        self._pasted += [draft.text for draft in drafts if draft.text != draft.typed]
        texts = [self._shown(draft.text) for draft in drafts]
        self.text = self._quiet_for = "\n".join(filter(None, [*texts, self.text]))
        self.move_cursor(self.document.end)

    def paste(self, text: str) -> None:
        shown = self._shown(text)
        self._pasted.append(shown)
        self.type_in(shown)
        self._quiet_for = self.text

    def enter(self) -> None:
        self._complete()
        offer = self._chosen()
        if offer and (self._was_moved or offer.is_name or self._is_unfinished(offer)):
            self._accept(offer)
            if not offer.sends:
                return
        elif self._before_cursor().endswith("\\"):
            self.action_delete_left()
            self.action_new_line()
            return
        if self.text.strip():
            self._send()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "dismiss":
            return bool(self._offers)
        # With no text to act on, these keys belong to the page.
        if action == "undo":
            return bool(self.text or self.history.redo_stack)
        if action == "redo":
            return bool(self.history.redo_stack)
        return bool(self.text) if action == "delete_right" else True

    def on_text_area_changed(self) -> None:
        self._complete()

    def on_blur(self) -> None:
        self._show([])

    def action_dismiss(self) -> None:
        self._quiet_for = self.text
        self._show([])

    def action_complete(self) -> None:
        self._complete()
        if not self.text:
            self.screen.focus_next()
        elif self._offers:
            self.accept()
        else:
            self._show(offers_for(self.app.session, self._before_cursor(), asked=True))
            self._was_moved = True
            if len(self._offers) == 1:
                self.accept()

    def accept(self) -> None:
        if offer := self._chosen():
            self._accept(offer)

    def action_cursor_up(self, select: bool = False) -> None:
        if self._offers and not select:
            self._was_moved = True
            self._completions.action_cursor_up()
        elif select or not self.navigator.is_first_wrapped_line(self.cursor_location):
            super().action_cursor_up(select)
        else:
            self._recall(-1)

    def action_cursor_down(self, select: bool = False) -> None:
        if self._offers and not select:
            self._was_moved = True
            self._completions.action_cursor_down()
        elif select or not self.navigator.is_last_wrapped_line(self.cursor_location):
            super().action_cursor_down(select)
        else:
            self._recall(1)

    def _send(self) -> None:
        typed = self.text
        for pasted in self._pasted:
            # One line is as good as typed: people paste paths and commands.
            if "\n" in pasted or re.search(r"\s@", pasted):
                typed = typed.replace(pasted, " ")
        text = _LABEL.sub(lambda label: self._held.get(label[0], label[0]), self.text).strip()
        self.past = [*(one for one in self.past[-MOST_HISTORY:] if one != text), text]
        if not text.startswith("/"):
            self._hold_drawing()
        self.post_message(self.Sent(Draft(text, typed.strip())))
        self._held, self._pasted, self._recalled, self.text = {}, [], None, ""
        self._show([])

    def _hold_drawing(self) -> None:
        """The request and the screen share one thread, and the request goes first."""
        hold = ExitStack()
        hold.enter_context(self.app.batch_update())
        asyncio.get_running_loop().call_later(HEAD_START_SECONDS, hold.close)

    def _shown(self, text: str) -> str:
        lines = text.count("\n") + 1
        if len(text) <= LONGEST_SHOWN and lines <= MOST_LINES_SHOWN:
            return printable(text)
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        label = f"[Pasted #{len(self._held) + 1}: {size}]"
        self._held[label] = text
        return label

    def _recall(self, step: int) -> None:
        place, draft = self._recalled or (len(self.past), self.text)
        if 0 <= (place := place + step) <= len(self.past):
            is_past = place < len(self.past)
            self._recalled = (place, draft) if is_past else None
            self.text = self._quiet_for = self._shown(self.past[place]) if is_past else draft
            self.move_cursor(self.document.end)

    def _before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def _complete(self) -> None:
        if self.text != self._offered_for:
            self._offered_for = self.text
            is_quiet = self.text == self._quiet_for
            self._show([] if is_quiet else offers_for(self.app.session, self._before_cursor()))

    def _show(self, offers: list[Offer]) -> None:
        if not offers and not self._offers:
            return
        self._offers, self._was_moved = offers, False
        column = min(max((cell_len(offer.label) for offer in offers), default=0) + 2, 24)

        def row(place: int, offer: Offer) -> Row:
            label = offer.label + " " * max(column - cell_len(offer.label), 1)
            return Row(str(place), [(label, ""), (f" {offer.detail}", "dim")])

        self._completions.display = bool(offers)
        self._completions.show([row(*pair) for pair in enumerate(offers)])
        self._completions.action_first()

    def _chosen(self) -> Offer | None:
        key = self._completions.chosen
        return self._offers[int(key)] if self._offers and key else None

    def _is_unfinished(self, offer: Offer) -> bool:
        """Enter after half a file's name takes the file, since the half would attach nothing."""
        typed = self._before_cursor()[offer.start :]
        return offer.text.startswith("@") and all(o.text.strip() != typed for o in self._offers)

    def _accept(self, offer: Offer) -> None:
        before = self._before_cursor()[: offer.start]
        start = (before.count("\n"), len(before.rpartition("\n")[2]))
        self.replace(
            printable(offer.text), start, self.cursor_location, maintain_selection_offset=False
        )
        if offer.sends and not offer.is_name:
            self._quiet_for = self.text
        self._show([])
        self._offered_for = ""
