"""What every page has: the bar above, the keys below, and a way to act on the game."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Footer

from grind_core.actions.receipts import Receipt
from grind_core.actions.timing import ForgottenTimer
from grind_core.actions.turn import Turn
from grind_core.display.receipts import receipt_lines
from grind_core.errors import GrindError
from grind_core.game.days import relative_day
from grind_core.game.quests import Quest
from grind_core.game.xp import Level
from grind_tui.session import Action, Session
from grind_tui.widgets.frame.top_bar import TopBar
from grind_tui.widgets.lines import Drawing, Lines
from grind_tui.writing import Refused

if TYPE_CHECKING:
    from grind_tui.app import GrindApp
    from grind_tui.screens.dialogs.form import Field

# In the order of their tabs. To add one, name it here and write screens/NAME.py.
PAGES = ("chat", "today", "quests", "skills", "stats")
OUTCOME_SECONDS = 8
WIDE = 100  # columns from which a page has room for a side panel
# A game page lists these after its own keys, which is their order in the footer.
COMMON_KEYS = (
    Binding("u,ctrl+z", "undo", "undo", key_display="u"),
    Binding("question_mark", "keys", "keys"),
    Binding("escape", "back", "Back to the chat", show=False),
    *(
        Binding(str(number), f"app.open('{name}')", name.title(), show=False)
        for number, name in enumerate(PAGES, 1)
    ),
)


class Page(Screen[None]):
    app: "GrindApp"
    NAME: ClassVar[str]
    is_ready = False

    @property
    def session(self) -> Session:
        return self.app.session

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def show(self) -> None:
        """Read the vault and draw. Called on opening the page, and after any change."""
        raise NotImplementedError

    def report(self, receipt: Receipt) -> None:
        raise NotImplementedError

    def complain(self, message: str) -> None:
        raise NotImplementedError

    def tell(self, message: str) -> None:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        # Textual sets this only after a first frame, which would be laid out for the wrong width.
        self.add_class("-wide" if self.app.size.width >= WIDE else "-narrow")
        yield TopBar(PAGES, self.NAME)
        yield from self.body()
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.is_ready = True

    def on_unmount(self) -> None:
        self.is_ready = False

    def on_screen_resume(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self.is_ready:
            for lines in self.query(Lines):
                lines.refresh()
            self.show()

    def tick(self) -> None:
        """What the top bar shows has moved on, and nothing else has."""
        self.query_one(TopBar).tick()

    def celebrate(self, level: Level) -> None:
        from grind_tui.widgets.frame.celebration import Celebration

        self.query(Celebration).remove()
        self.mount(Celebration(level))

    def play(self, action: Action, refused: Refused | None = None) -> None:
        self.app.writer.run(partial(self.session.act, action), self.report, refused)

    def play_past_timer(self, action: Callable[[Turn, str | None], Receipt]) -> None:
        """Like `play`. If a timer was left running, ask when the work ended and pass that on."""
        from grind_core.actions.completing import CheckNeeded
        from grind_tui.screens.dialogs.form import Field

        def refused(refusal: Exception) -> None:
            if isinstance(refusal, ForgottenTimer):
                ended = Field("", hint="18:30, 45m, now or discard")
                self.ask("When did the work end?", [ended], action, refusal.situation)
            elif isinstance(refusal, CheckNeeded):
                self.tell("Running its check…")
                self.run_worker(self._complete_by_check(refusal.quest))
            else:
                self.app.page.complain(str(refusal))

        self.play(lambda turn: action(turn, None), refused)

    async def _complete_by_check(self, quest: Quest) -> None:
        from grind_core.actions.completing import complete_quest
        from grind_core.tools.checks import pass_check
        from grind_tui.screens.dialogs.approval import ask_now

        session, approve = self.session, partial(ask_now, self.app)
        try:
            await pass_check(session.db, session.settings, quest, approve=approve)
        except GrindError as failure:
            self.app.page.complain(str(failure))
        else:
            self.app.page.play_past_timer(
                lambda turn, ended: complete_quest(turn, quest.id, ended=ended, checked=True)
            )

    def ask(
        self, title: str, fields: list["Field"], action: Callable[..., Receipt], note: str = ""
    ) -> None:
        """Fill in a form, then run `action(turn, *answers)`. A refusal keeps the form open."""
        from grind_tui.screens.dialogs.form import SavingForm

        def change(*answers: str) -> Receipt:
            return self.session.act(lambda turn: action(turn, *answers))

        self.app.push_screen(SavingForm(title, fields, change, self.report, note))


class GamePage(Page):
    """A page with no text input, so single letters are its keys."""

    _hiding: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield Lines(id="outcome", wrap=True)

    def report(self, receipt: Receipt) -> None:
        self._show_outcome(lambda width: receipt_lines(receipt, width), refused=False)

    def complain(self, message: str) -> None:
        self._show_outcome(lambda width: [[(message, "bad")]], refused=True)

    def tell(self, message: str) -> None:
        self._show_outcome(lambda width: [[(message, "")]], refused=False)

    def action_undo(self) -> None:
        """There is no redo, so one key does not reach an import or an earlier day unasked."""
        from grind_core.actions.undoing import next_to_undo, undo
        from grind_tui.screens.dialogs.dialog import confirm

        with self.session.look() as seen:
            found = next_to_undo(seen)
        if found and not self.app.writer.waiting:
            batch, change = found
            day = seen.calendar.day_of(change.at)
            if change.actor == "import" or day != seen.today:
                when = f"Made {relative_day(day, seen.today)} at {change.at:%H:%M}."
                note = [[(change.summary, "strong")], [(when, "dim")]]
                go_on = partial(self.play, lambda turn: undo(turn, batch))
                return confirm(self.app, "Undo this?", note, "Undo it", go_on)
        return self.play(undo)

    async def action_back(self) -> None:
        if not self.app.dismiss_notices():
            await self.app.action_open("chat")

    def action_keys(self) -> None:
        from grind_tui.screens.dialogs.dialog import Reading

        own: dict[str, Binding] = {}
        for _, key in self._bindings:
            if key.description and not key.system:
                own.setdefault(key.action, key)
        lines = [
            [(f"{self.app.get_key_display(key):>10}  ", "key"), (key.description.capitalize(), "")]
            for action, key in own.items()
            if not action.startswith(("screen.", "app.focus"))
        ]
        self.app.push_screen(Reading(f"Keys for {self.NAME.title()}", lines))

    def _show_outcome(self, lines: Drawing, refused: bool) -> None:
        outcome = self.query_one("#outcome", Lines)
        outcome.set_classes("-shown -refused" if refused else "-shown")
        outcome.show(lines)
        if self._hiding:
            self._hiding.stop()
        self._hiding = self.set_timer(OUTCOME_SECONDS, lambda: outcome.remove_class("-shown"))
