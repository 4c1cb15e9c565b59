"""Finding a saved conversation, to resume, rename or delete it."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from grind_core.agent import archive
from grind_core.game.days import relative_day
from grind_core.text import counted
from grind_core.vault.conversations import ConversationRow
from grind_tui.screens.dialogs.dialog import Dialog, confirm
from grind_tui.screens.dialogs.form import Field, SavingForm
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.prompt.fields import LineField
from grind_tui.widgets.rows import Row, Rows

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage

MOST_LISTED = 100


class Sessions(Dialog[str]):
    KEYS = "enter resume · ^r rename · ^d delete · esc close"
    AUTO_FOCUS = "LineField"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("ctrl+r", "rename", priority=True),
        Binding("ctrl+d", "delete", priority=True),
    ]

    def __init__(self, chat: "ChatPage", query: str) -> None:
        super().__init__("Conversations")
        self.chat, self.db = chat, chat.session.db
        self.search = LineField(query, "Search titles and messages")
        self.rows, self.remark = Rows(careful=True), Lines(wrap=True)
        self.rows.can_focus = False
        self._found: dict[str, tuple[ConversationRow, str]] = {}

    def body(self) -> ComposeResult:
        yield self.search
        yield self.rows
        yield self.remark

    def on_mount(self) -> None:
        self._list()

    def on_input_changed(self) -> None:
        self._list()
        self.rows.action_first()

    def on_input_submitted(self) -> None:
        if self.rows.chosen:
            self.answer(self.rows.chosen)

    def on_option_list_option_selected(self) -> None:
        self.on_input_submitted()

    def on_option_list_option_highlighted(self) -> None:
        if found := self._found.get(self.rows.chosen or ""):
            row, excerpt = found
            about = " · ".join(filter(None, [counted(row.messages, "message"), row.model, row.id]))
            self.remark.show([[(excerpt[:130] or about, "dim")]])

    def action_move(self, step: int) -> None:
        (self.rows.action_cursor_up if step < 0 else self.rows.action_cursor_down)()

    def action_rename(self) -> None:
        if found := self._found.get(self.rows.chosen or ""):
            rename, title = partial(archive.rename, self.db, found[0].id), Field("", found[0].title)
            self.app.push_screen(SavingForm("Rename", [title], rename, lambda _: self._list()))

    def action_delete(self) -> None:
        if found := self._found.get(self.rows.chosen or ""):
            row = found[0]
            note = [[(row.title, "strong")], [("This cannot be undone.", "dim")]]
            confirm(
                self.app, "Delete this conversation?", note, "Delete", lambda: self._delete(row)
            )

    def _delete(self, row: ConversationRow) -> None:
        def deleted(note: str) -> None:
            self.chat.editor.past.clear()
            self.chat.tell(f'Deleted "{row.title}". {note}'.strip())
            self._list()

        if row.id == self.chat.conversation:
            self.chat.open(None)
        days = self.chat.session.settings.backup_days
        self.app.writer.run(
            lambda: archive.delete(self.db, row.id, days).note,
            deleted,
            lambda refusal: self.remark.show([[(str(refusal), "bad")]]),
        )

    def _list(self) -> None:
        if not self.is_attached:  # it was closed while a change waited its turn
            return
        if query := self.search.value.strip():
            hits = archive.search(self.db, query, MOST_LISTED)
            self._found = {hit.conversation.id: (hit.conversation, hit.excerpt) for hit in hits}
        else:
            self._found = {row.id: (row, "") for row in archive.recent(self.db, MOST_LISTED)}
        nothing = "Nothing matches." if query else "No conversations yet."
        rows = [self._row(row) for row, _ in self._found.values()]
        self.remark.show([])
        self.rows.show(rows or [Row(None, [(nothing, "dim")])])
        self.on_option_list_option_highlighted()

    def _row(self, row: ConversationRow) -> Row:
        calendar = self.chat.session.calendar
        day = relative_day(calendar.day_of(row.updated), self.app.status.day)
        mark = "● " if row.id == self.chat.conversation else "  "
        when = f"{day} {calendar.local(row.updated):%H:%M}"
        return Row(row.id, [(mark, "good"), (row.title or "Untitled", "")], [(when, "dim")])
