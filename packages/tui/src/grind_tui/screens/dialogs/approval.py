"""Asking the user whether a tool may run."""

import asyncio
from collections.abc import Callable
from itertools import repeat
from time import monotonic
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from grind_core.tools.approval import Answer, ApprovalRequest
from grind_tui.screens.dialogs.dialog import Dialog
from grind_tui.screens.dialogs.form import Field, Form
from grind_tui.widgets.rows import Row, Rows
from grind_tui.widgets.transcript.pen import Pen, diff_tone, with_lead, without_file_names

if TYPE_CHECKING:
    from grind_tui.app import GrindApp
    from grind_tui.screens.chat import ChatPage

# Keys meant for something else must not answer. So the question waits until the chat is in view
# with nothing typed, and then takes no key until it has been there, untouched, for a moment.
ARMING_SECONDS = 0.3
_ANSWERS = {
    "y": Answer("once"),
    "c": Answer("conversation"),
    "a": Answer("always"),
    "e": Answer("conversation", all_edits=True),
    "E": Answer("always", all_edits=True),
    "n": Answer("no"),
}
_LASTING = ("c", "a", "e", "E")


async def ask_approval(chat: "ChatPage", request: ApprovalRequest) -> Answer:
    """For a call in the companion's turn."""
    app = chat.app
    app.bell()
    if is_away := app.page is not chat:
        app.notify("F1 goes to the chat.", title="Waiting for your approval", timeout=600)
    while app.screen is not chat or chat.editor.text:
        chat.activity.now("Waiting to ask you. Send or clear your message")
        await asyncio.sleep(0.1)
    if is_away:
        app.dismiss_notices()
    chat.activity.now("Waiting for your approval")
    try:
        answer = await _answer_to(app, Approval(request, covers=chat.make_room))
    finally:
        chat.make_room(0)
    chat.activity.now("Running")
    if answer is None:
        chat.talk.stop()
    elif answer.choice in ("conversation", "always"):
        what = "all edits" if answer.all_edits else ", ".join(request.rules)
        where = "workspace" if answer.choice == "always" else "conversation"
        chat.tell(f"Allowed from now on in this {where}: {what}. See `grind trust rules`.")
    return answer or Answer("no", "The user stopped the turn.")


async def ask_now(app: "GrindApp", request: ApprovalRequest) -> Answer:
    """For something that the user has just set off."""
    return await _answer_to(app, Approval(request, "esc refuses")) or Answer("no")


async def _answer_to(app: "GrindApp", dialog: "Approval") -> Answer | None:
    answered = asyncio.Queue[Answer | None]()
    app.push_screen(dialog, answered.put_nowait)
    try:
        return await answered.get()
    finally:
        while dialog in app.screen_stack and app.is_running:  # the turn ended under it
            app.pop_screen()


class WholeTruth(ScrollView, can_focus=False):
    """The request in full, however long: nothing that would run is left out of view."""

    app: "GrindApp"

    def __init__(self, request: ApprovalRequest) -> None:
        super().__init__()
        self._request = request
        self._strips: list[Strip] = []
        self._width = 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lay_out(width - 1)
        return len(self._strips)

    def render_line(self, y: int) -> Strip:
        y += round(self.scroll_y)
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _lay_out(self, width: int) -> None:
        if width == self._width:
            return
        request, pen, self._width = self._request, Pen(self.app.ink, width), width
        strips: list[Strip] = []
        if request.kind == "diff" or not request.body:
            strips += pen.verbatim([request.subject.replace("\n", "\\n")], ["strong"])
        covered = [f"A lasting yes covers {', '.join(request.rules)}"] * bool(request.rules)
        for note in (*request.notes, f"Asking because: {request.reason}.", *covered):
            is_short = len(note) < 1000
            lines = note.split("\n")
            strips += pen.prose([(note, "dim")]) if is_short else pen.verbatim(lines, repeat("dim"))
        lines = request.body.removesuffix("\n").split("\n") if request.body else []
        lines = without_file_names(lines) if request.kind == "diff" else lines
        tones = map(diff_tone, lines) if request.kind == "diff" else repeat("strong")
        # The bar marks the model's text, so that it cannot pass for a line of the prompt.
        self._strips = strips + with_lead(pen.verbatim(lines, tones, 2), pen.mark("│ ", "warn"))
        self.virtual_size = Size(width, len(self._strips))


class Approval(Dialog[Answer]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown,space", "page(1)", priority=True),
    ]

    def __init__(
        self,
        request: ApprovalRequest,
        keys: str = "esc stops the turn",
        covers: Callable[[int], object] = lambda lines: None,
    ) -> None:
        who = "" if request.actor == "companion" else f" for {request.actor}"
        super().__init__(f"Allow {request.tool}{who}?")
        self.request, self.truth, self.rows = request, WholeTruth(request), Rows()
        self.is_armed = False
        self.keys, self._covers, self._last_key_at = keys, covers, monotonic()

    def body(self) -> ComposeResult:
        yield self.truth
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(
            [
                Row(key, [(f"{key} {'⏎' if key in _LASTING else ' '}  ", "key"), (words, "")])
                for key, words in self._options().items()
            ]
        )
        self.watch(self.truth, "scroll_y", self._say_what_is_hidden)
        self._disarm()

    def on_key(self, event: events.Key) -> None:
        self._last_key_at = monotonic()
        if event.character in _LASTING and self.is_armed:
            self.rows.go_to(event.character)  # Enter confirms
        elif event.character in self._options():
            self._choose(event.character)
        elif event.is_printable and self.is_armed and event.key not in ("space", "j", "k"):
            self._disarm()  # someone is typing a sentence

    def on_resize(self) -> None:
        self.call_after_refresh(self._say_what_is_hidden)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # a click beside it is no answer

    def on_option_list_option_selected(self) -> None:
        self._choose(self.rows.chosen)

    def action_page(self, way: int) -> None:
        self.truth.scroll_to(y=self.truth.scroll_y + way * self.truth.size.height, animate=False)

    def _disarm(self) -> None:
        self.rows.can_focus = self.is_armed = False
        self.set_focus(None)
        self.rows.action_first()
        self.set_timer(ARMING_SECONDS, self._arm)

    def _arm(self) -> None:
        if (left := self._last_key_at + ARMING_SECONDS - monotonic()) > 0:
            self.set_timer(left, self._arm)
        else:
            self.rows.can_focus = self.is_armed = True
            self.set_focus(self.rows)

    def _say_what_is_hidden(self) -> None:
        below = self.truth.max_scroll_y - round(self.truth.scroll_y)
        self.rows.border_title = f"↓ {below:,} more lines · pgdn" if below > 0 else ""
        if self.is_active:
            self._covers(self.query_one(".dialog").outer_size.height)

    def _options(self) -> dict[str, str]:
        options = {"y": "Yes, once"}
        if self.request.rules:
            options["c"] = "Yes, for this conversation"
            options["a"] = "Yes, always in this workspace"
        if self.request.offers_all_edits:
            options["e"] = "Yes to all edits, for this conversation"
            options["E"] = "Yes to all edits, always in this workspace"
        return options | {"n": "No", "r": "No, and say why"}

    def _choose(self, key: str | None) -> None:
        if not self.is_armed:
            return
        if key in _ANSWERS:
            self.answer(_ANSWERS[key])
        elif key == "r" and self.is_active:
            reasons: list[str] = []
            form = Form("Why not?", [Field("", hint="The companion is told")], reasons.append)
            self.app.push_screen(form, lambda _: self._refuse(reasons))

    def _refuse(self, reasons: list[str]) -> None:
        if reasons:
            self.call_later(self.answer, Answer("no", reasons[0]))
