"""What Today and Quests share: a list of quests, a card for one, and the keys that act on it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll

from grind_core.actions.activities import log_activity
from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.completing import complete_quest
from grind_core.actions.editing import QuestEdit, edit_quest
from grind_core.actions.finding import find_quest
from grind_core.actions.receipts import Receipt
from grind_core.actions.resting import skip_quest
from grind_core.actions.timer import start_timer, stop_timer
from grind_core.actions.turn import Turn
from grind_core.actions.views import QuestView, show_quest
from grind_core.display.checks import check_lines
from grind_core.display.quests import full_lines
from grind_core.errors import GrindError
from grind_core.game.quests import QUEST_TYPES
from grind_core.game.xp import DIFFICULTIES
from grind_core.vault.checks import checks
from grind_tui.delegating import offer_delegation, progress_lines, progress_on
from grind_tui.ink import Spans
from grind_tui.screens.dialogs.form import Field
from grind_tui.screens.page import GamePage, Page
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.rows import Rows

QUICK_ADD = "End with a date or a schedule if you like. #skill and !hard are understood too."


def ask_new_quest(page: Page, skills: Sequence[str] = (), parent: QuestView | None = None) -> None:
    def add(turn: Turn, title: str) -> Receipt:
        return add_quest(turn, NewQuest(title, skills=skills, parent=parent.id if parent else None))

    heading = f"New step of {parent.title}" if parent else "New quest"
    heading += "".join(f" in #{skill}" for skill in skills)
    page.ask(heading, [Field("", hint="Run 5k every mon, thu #fitness")], add, QUICK_ADD)


def ask_activity(page: Page, skills: Sequence[str] = ()) -> None:
    def log(turn: Turn, title: str, duration: str) -> Receipt:
        return log_activity(turn, title, duration=duration or None, skills=skills)

    fields = [Field("What", hint="Cleared the garage #home"), Field("How long", hint="45m, 2h")]
    page.ask("Log something you did", fields, log)


class QuestPage(GamePage):
    AUTO_FOCUS = "Rows"
    CARD_KEYS: ClassVar[tuple[str, ...]] = ("plus",)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "done", "done"),
        Binding("t", "timer", "timer"),
        Binding("s", "skip", "skip"),
        Binding("a", "add", "add"),
        Binding("e", "edit", "edit"),
        Binding("plus", "amount", "Record a part, or a past day", show=False),
        Binding("D", "delegate", "Delegate, or take back", show=False),
        Binding("i", "details", "Show or hide the details", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.card = Rows(careful=True), Lines(wrap=True)

    def list_and_card(self) -> ComposeResult:
        with Horizontal(classes="split"):
            yield self.rows
            keys = Lines(self._card_keys, id="more-keys")
            yield VerticalScroll(self.card, keys, classes="side", can_focus=False)

    def _card_keys(self, width: int) -> list[Text]:
        """Keys that the footer has no room for. Each can be clicked."""
        lines = []
        for key in self.CARD_KEYS:
            binding = self._bindings.get_bindings_for_key(key)[0]
            spans = [
                (f"{self.app.get_key_display(binding):>5}  ", "key"),
                (binding.description, "dim"),
            ]
            lines.append(self.app.ink.line(spans, width))
            lines[-1].apply_meta({"@click": f"screen.{binding.action}"})
        return lines

    def chosen(self) -> tuple[QuestView, list[QuestView]] | None:
        """The quest under the cursor, and its steps."""
        if not self.rows.chosen:
            return None
        try:
            with self.session.look() as seen:
                return show_quest(seen, self.rows.chosen)
        except GrindError:  # another process has just removed it
            return None

    def show_card(self) -> None:
        found, day = self.chosen(), self.app.status.day
        more = self._check_and_progress(found[0]) if found else []
        self.card.show(lambda width: [*full_lines(*found, day, width), *more] if found else [])
        self.query_one(".side").set_class(not found, "-empty")

    def _check_and_progress(self, quest: QuestView) -> list[Spans]:
        lines: list[Spans] = []
        with suppress(GrindError), self.session.look() as seen:
            id = find_quest(seen, quest.id).id
            if check := checks.first(seen.db, quest=id):
                lines += check_lines(check)
            if state := progress_on(seen, id):
                lines += [[], *progress_lines(state, "Delegated")]
        return lines

    def report(self, receipt: Receipt) -> None:
        super().report(receipt)
        quest = receipt.quest
        # After adding a step the cursor stays on the goal, so that the next is its sibling.
        is_step = quest and quest.parent and receipt.action == "added"
        if quest and receipt.action in ("added", "undone") and not is_step:
            self.rows.go_to(quest.id)

    def on_option_list_option_highlighted(self) -> None:
        self.show_card()

    def action_details(self) -> None:
        self.toggle_class("-flipped")

    def action_add(self) -> None:
        ask_new_quest(self)

    def action_done(self) -> None:
        if id := self.rows.chosen:
            self.play_past_timer(lambda turn, ended: complete_quest(turn, id, ended=ended))

    def action_amount(self) -> None:
        def record(turn: Turn, amount: str, day: str) -> Receipt:
            return complete_quest(turn, quest.id, amount=amount or None, on=day or None)

        if found := self.chosen():
            quest = found[0]
            fields = [Field("Amount", hint="all of it"), Field("Day", hint="today, or mon..wed")]
            self.ask(f"Record {quest.title}", fields, record)

    def action_delegate(self) -> None:
        if id := self.rows.chosen:
            offer_delegation(self, id)

    def action_skip(self) -> None:
        if id := self.rows.chosen:
            self.play(lambda turn: skip_quest(turn, id))

    def action_timer(self) -> None:
        id, timer = self.rows.chosen, self.app.status.timer
        if id and not (timer and timer.quest == id):
            self.play_past_timer(lambda turn, ended: start_timer(turn, id, ended=ended))
        elif timer:
            self.play_past_timer(lambda turn, ended: stop_timer(turn, at=ended))

    def action_edit(self) -> None:
        if not (found := self.chosen()):
            return
        id, fields = found[0].id, _fields_of(found[0])

        def save(turn: Turn, *answers: str) -> Receipt:
            pairs = zip(fields.items(), answers, strict=True)
            changed = {name: typed for (name, field), typed in pairs if typed != field.value}
            skills = changed.pop("skills", None)
            listed = None if skills is None else [s for s in skills.split(",") if s.strip()]
            return edit_quest(turn, id, QuestEdit(**changed, skills=listed))

        self.ask("Edit quest", list(fields.values()), save)


def _fields_of(quest: QuestView) -> dict[str, Field]:
    return {
        "title": Field("Title", quest.title),
        "due": Field("Due", "" if quest.repeat else _typed(quest.due), "e.g. friday 5pm"),
        "repeat": Field("Repeats", quest.repeat or "", "e.g. daily, every mon, 3 times a week"),
        "target": Field("Target", quest.target.shown() if quest.target else "", "e.g. 20 pages"),
        "difficulty": Field("Difficulty", quest.difficulty, ", ".join(DIFFICULTIES)),
        "skills": Field("Skills", ", ".join(quest.skills), "e.g. fitness/cardio, health"),
        "type": Field("Type", quest.type, ", ".join(QUEST_TYPES)),
        "parent": Field("Step of", quest.parent or "", "a goal's id or title"),
        "note": Field("Note", quest.note, "ctrl+j starts a new line", many_lines=True),
    }


def _typed(due: date | datetime | None) -> str:
    return f"{due:%Y-%m-%d %H:%M}" if isinstance(due, datetime) else str(due or "")
