"""The conversation with the companion."""

import asyncio
import re
import sqlite3
from time import monotonic
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Label

from grind_core.actions.receipts import Receipt
from grind_core.actions.today import today
from grind_core.errors import GrindError
from grind_core.game.days import relative_day
from grind_core.text import counted, printable
from grind_core.vault import conversations
from grind_tui.ink import Spans
from grind_tui.screens.page import Page
from grind_tui.slash import find_command
from grind_tui.talk import Talk
from grind_tui.warming import behind, load_for_reading, load_for_talking
from grind_tui.widgets.chat.activity import FLASH_SECONDS, Activity
from grind_tui.widgets.chat.side_panel import SidePanel
from grind_tui.widgets.chat.status_line import StatusLine
from grind_tui.widgets.chat.welcome import welcome_lines
from grind_tui.widgets.prompt.editor import Completions, Draft, Editor
from grind_tui.widgets.transcript.blocks import Block, Note, Reply, Said, Sheet
from grind_tui.widgets.transcript.view import Transcript

PAGE_ENTRIES = 10
_COMMAND = re.compile(r"/([\w:-]+)(?:\s+(.*))?", re.DOTALL)


class ChatPage(Page):
    NAME = "chat"
    AUTO_FOCUS = "Editor"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop the reply", show=False),
        Binding("ctrl+c", "interrupt", "Copy, stop, clear the input or quit", show=False),
        Binding("ctrl+d", "app.quit", "Quit", show=False),
        Binding("ctrl+n", "command('/new')", "new"),
        Binding("ctrl+r", "command('/sessions')", "sessions"),
        Binding("ctrl+o", "fold_all", "details"),
        Binding("ctrl+y", "command('/copy')", "copy"),
        Binding("ctrl+z", "undo", "undo"),
        Binding("ctrl+b", "side_panel", "Show or hide the side panel", show=False),
    ]

    def __init__(self, conversation: str | None, choose: bool) -> None:
        super().__init__()
        self.conversation, self._choose = conversation, choose
        self.transcript, self.activity, self.status_line = Transcript(), Activity(), StatusLine()
        self.completions, self.side_panel = Completions(), SidePanel()
        self.editor = Editor(self.completions)
        self.talk = Talk(self)
        self.sent = Draft("", "")  # the last command, as it left the input
        self._has_started, self._is_warm = asyncio.Event(), asyncio.Event()
        self._welcome = Sheet(self._welcome_lines)
        self._interrupted_at = -FLASH_SECONDS

    def body(self) -> ComposeResult:
        with Horizontal():
            with Vertical(id="talk"):
                yield self.transcript
                yield self.activity
                yield self.completions
                with Horizontal(id="prompt"):
                    yield Label("❯")
                    yield self.editor
                yield self.status_line
            yield self.side_panel

    def on_mount(self) -> None:
        self.editor.placeholder = "Say something   / commands   @ files"
        self.set_class(self.session.unchecked.get("side_panel") is False, "-flipped")
        self.call_after_refresh(self._start_behind)

    @property
    def is_loaded(self) -> bool:
        return self._has_started.is_set() and self._is_warm.is_set()

    async def loaded(self) -> None:
        await self._has_started.wait()
        await self._is_warm.wait()

    def open(self, conversation: str | None) -> None:
        """Show the end of a conversation, or with None an empty one."""
        if self.conversation not in (None, conversation):
            from grind_core.extensions.closing import end_conversation

            self.app.run_worker(end_conversation(self.conversation))
        self.conversation = conversation
        blocks, before = self._page(None) if conversation else ([], None)
        self.transcript.reset(self._page, blocks or [self._welcome], before)
        while self.transcript.max_scroll_y == 0 and self.transcript.page_back():
            pass
        said = [block.text for block in self.transcript.blocks if isinstance(block, Said)]
        self.editor.past[:0] = [text for text in said if text not in self.editor.past]
        self.show()

    def clear(self, note: str) -> None:
        """Blank the screen. Scrolling up brings back what was on it."""
        saved_note = self.next_entry() - 1  # which says the same
        self.transcript.reset(self._page, [Note(note)], saved_note)

    def use_model(self) -> None:
        """Take up the model that the settings name, loading its SDK meanwhile."""
        from grind_core.agent.choice import chosen_model

        try:
            self.status_line.model = chosen_model(self.session.settings)
        except GrindError as error:
            self.status_line.model = "no model"
            self.complain(str(error))
        self._is_warm = behind(load_for_talking, self.session)
        self._welcome.changed()
        self.show()

    def show(self) -> None:
        if not self.transcript.blocks:  # the first frame does not wait for any of this
            return
        from grind_tui.widgets.transcript.receipts import mark_undone

        with self.session.look() as seen:
            self.side_panel.plan = today(seen)
            self.side_panel.look_at_delegated(seen)
        self.side_panel.refresh()
        self._show_gauge()
        mark_undone(self.session.db, self.conversation or "", self.transcript.blocks)
        self.transcript.lay_out()

    def report(self, receipt: Receipt) -> None:
        from grind_tui.widgets.transcript.receipts import ReceiptCard

        self.transcript.add(ReceiptCard(receipt, stands_alone=True))
        self.show()

    def complain(self, message: str) -> None:
        self.transcript.add(Note(message, "bad", "✗"))

    def tell(self, message: str) -> None:
        self.transcript.add(Note(message))

    def make_room(self, lines: int) -> None:
        """Keep the end of the conversation above a prompt that covers the foot of the screen."""
        below = self.size.height - self.activity.region.y
        self.transcript.styles.margin = (0, 0, max(min(lines, self.size.height - 5) - below, 0), 0)

    def show_said(self, said: Said) -> None:
        if self._welcome in self.transcript.blocks:
            self.transcript.blocks.remove(self._welcome)
        self.transcript.add(said)

    def next_entry(self) -> int:
        """A number above every entry saved so far, or 0 if there is none."""
        last = conversations.page(self.session.db, self.conversation or "", limit=1)
        return last[0].id + 1 if last else 0

    def turn_ended(self) -> None:
        self.transcript.trim(self._page)
        self.app.catch_up()
        self.show()

    def run_command(self, line: str) -> None:
        found = _COMMAND.fullmatch(line)
        assert found
        try:
            find_command(self.session, found[1]).invoke(self, (found[2] or "").strip())
        except (GrindError, OSError, sqlite3.DatabaseError) as refusal:
            self.complain(self.session.reason(refusal))

    def copy(self, block: Block | None, code: int | None = None) -> None:
        """A block's text, or its code block of that index."""
        from grind_tui.widgets.transcript.markdown import code_blocks

        text = block.text if block else ""
        if code is not None:
            found = code_blocks(text) if isinstance(block, Reply) else []
            text = found[code] if -len(found) <= code < len(found) else ""
        if not text:
            return self.complain(f"There is no {'reply' if code is None else 'such code'} to copy.")
        self.app.copy_to_clipboard(printable(text))
        return self.activity.flash(f"Copied {counted(len(text.splitlines()), 'line')}")

    def on_editor_sent(self, event: Editor.Sent) -> None:
        if event.draft.typed.startswith("/") and _COMMAND.fullmatch(event.draft.text):
            self.sent = event.draft
            self.run_command(event.draft.text)
        else:
            self.talk.say(event.draft)

    def on_text_area_changed(self) -> None:
        if self.editor.text[:1] not in ("", "/"):
            self.talk.get_ready()

    def on_option_list_option_selected(self) -> None:
        self.editor.accept()

    def on_transcript_picked(self, event: Transcript.Picked) -> None:
        if event.verb == "undo":
            self._undo(event.block)
        else:
            self.copy(event.block, event.number if event.verb == "code" else None)

    def action_command(self, line: str) -> None:
        self.run_command(line)

    def action_page(self, way: int) -> None:
        (self.transcript.action_page_up if way < 0 else self.transcript.action_page_down)()

    def action_stop(self) -> None:
        if self.transcript.has_focus or not self.talk.is_busy:
            self.app.dismiss_notices()
            self.editor.focus()
            self.transcript.to_the_end()
        else:
            self.talk.stop()

    def action_interrupt(self) -> None:
        if selected := self.get_selected_text():
            self.copy(Note(selected))
            self.clear_selection()
        elif self.talk.is_busy:
            self.talk.stop()
        elif self.editor.text:
            self.editor.clear()
        elif monotonic() - self._interrupted_at < FLASH_SECONDS:
            self.app.exit()
        else:
            self._interrupted_at = monotonic()
            self.activity.flash("Press ctrl+c again to quit")

    def action_fold_all(self) -> None:
        brief = [block for block in self.transcript.blocks if block.is_brief]
        opening = not all(block.is_open for block in brief)
        for block in brief:
            block.set_open(opening)
        self.transcript.lay_out()

    def action_side_panel(self) -> None:
        self.toggle_class("-flipped")

    def action_undo(self) -> None:
        from grind_tui.widgets.transcript.receipts import cards_in

        self._undo(next((card for card in cards_in(self.transcript.blocks) if card.can_undo), None))

    def _start_behind(self) -> None:
        self.run_worker(self._start())

    async def _start(self) -> None:
        """After the first frame, so that the input is already taking keys."""
        await behind(load_for_reading, self.session).wait()
        try:
            theme = self.session.settings.theme
        except GrindError as error:
            self.app.exit(return_code=1, message=self.app.ink.text([(str(error), "")]))
            return
        # From a command that was typed at once.
        early = [block for block in self.transcript.blocks if block is not self._welcome]
        self.open(self.conversation)
        self.transcript.blocks += early
        self.use_model()
        if theme not in self.app.available_themes:
            self.complain(f'There is no theme "{theme}". /theme lists them.')
        self._has_started.set()
        if self._choose:
            self.run_command("/sessions")

    def _undo(self, block: Block | None) -> None:
        from grind_tui.widgets.transcript.receipts import Card

        if isinstance(block, Card):
            self.play(block.undo)
        else:
            self.tell("There is no receipt here to undo. /undo takes back the last change of all.")

    def _page(self, before: int | None) -> tuple[list[Block], int | None]:
        from grind_core.agent import archive
        from grind_tui.widgets.transcript.scribe import Scribe

        scribe = Scribe([])
        try:
            page = archive.transcript(
                self.session.db, self.conversation or "", before, PAGE_ENTRIES
            )
        except GrindError:  # another process has deleted it
            return [], None
        today, day_of = self.app.status.day, self.session.calendar.day_of
        for item in page.items:
            day = day_of(item.at)
            scribe.read(item, "" if day == today else relative_day(day, today))
        self.call_later(self.show)  # so that its receipts say whether they still stand
        return scribe.blocks, page.before

    def _show_gauge(self) -> None:
        self.status_line.gauge = None
        if self.conversation:
            from grind_core.agent.archive import gauge

            try:
                self.status_line.gauge = gauge(self.session.db, self.conversation)
            except GrindError:
                self.open(None)
                self.tell("This conversation was deleted. Your next message starts a new one.")
        self.status_line.refresh()

    def _welcome_lines(self, width: int) -> list[Spans]:
        is_offline = self.status_line.model == "offline"
        return welcome_lines(self.session.settings.companion_name, is_offline)
