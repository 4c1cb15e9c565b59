"""The app: its pages, its theme, and keeping both up to date."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.theme import Theme

from grind_core.actions.player import Status, status
from grind_core.errors import GrindError, bug_report
from grind_tui import themes
from grind_tui.alongside import Alongside
from grind_tui.clipboard import copy_with_system_tool
from grind_tui.ink import Ink
from grind_tui.screens.chat import ChatPage
from grind_tui.screens.page import PAGES, WIDE, Page
from grind_tui.session import Session
from grind_tui.slash import all_commands
from grind_tui.writing import Writer

WATCH_SECONDS = 0.5


def _page(name: str) -> Callable[[], Screen[Any]]:
    """`screens/NAME.py` defines `NamePage`, and is imported when first opened."""
    return lambda: getattr(import_module(f"grind_tui.screens.{name}"), f"{name.title()}Page")()


class GrindApp(App[None]):
    TITLE = "Grind"
    DEFAULT_MODE = "chat"
    CSS_PATH = "grind.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(f"f{n},alt+{n}", f"open('{name}')", name.title(), show=False, priority=True)
            for n, name in enumerate(PAGES, 1)
        ),
        Binding("ctrl+p", "command_palette", "menu", show=False, priority=True),
    ]

    def __init__(
        self,
        session: Session,
        conversation: str | None = None,
        *,
        choose: bool = False,
        does_daemon_work: bool = False,
    ) -> None:
        """Open on a conversation, on a new one, or with `choose` on the list of them."""
        super().__init__()
        self.session = session
        self.writer = Writer(self)
        self.animation_level = "none"
        self.chat = ChatPage(conversation, choose)
        for name in PAGES:
            self.add_mode(name, (lambda: self.chat) if name == "chat" else _page(name))
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        wanted = str(session.unchecked.get("theme"))
        self.theme = wanted if wanted in self.available_themes else themes.DARK.name
        self.ink = Ink(self.get_css_variables())
        self.status = self._read_status()
        self._stamp = session.stamp()
        self._inked_for = self.theme
        self._alongside = Alongside(self, does_daemon_work)

    @property
    def page(self) -> Page:
        """The page in view, under any dialogs."""
        return next((s for s in self.screen_stack if isinstance(s, Page)), self.chat)

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._repaint)
        self.set_interval(WATCH_SECONDS, self.catch_up)
        self.run_worker(self._alongside.start())

    async def on_unmount(self) -> None:
        await self.writer.close()
        await self._alongside.stop()

    def catch_up(self) -> None:
        """Show whatever has changed, here or in another process."""
        if not self.is_running or not self.page.is_ready:
            return
        if self._stamp != (stamp := self.session.stamp()):
            before, self.status, self._stamp = self.status, self._read_status(), stamp
            self.page.redraw()
            self._alongside.announce()
            if self.status.level > before.level:
                self.page.celebrate(self.status.progress)
        elif timer := self.status.timer:
            seconds = max(int(self.session.db.now().timestamp() - timer.started.timestamp()), 0)
            self.status = self.status._replace(timer=timer._replace(seconds=seconds))
            self.page.tick()

    async def action_open(self, name: str) -> None:
        if not self.screen.is_modal:
            await self.switch_mode(name)

    def dismiss_notices(self) -> bool:
        """False if there were none."""
        were_any = bool(self._notifications)
        self.clear_notifications()
        return were_any

    def keep_setting(self, key: str, value: object) -> None:
        try:
            self.session.keep(key, value)
        except (GrindError, OSError) as error:
            self.page.complain(str(error))

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text)
        if not self.is_headless:
            self.run_worker(partial(copy_with_system_tool, text), thread=True)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name in PAGES:
            yield SystemCommand(name.title(), "Go to this page", partial(self.action_open, name))
        for command in all_commands().values():
            run = partial(self._from_palette, f"/{command.name}", command.needs_argument)
            yield SystemCommand(command.title, f"/{command.name} · {command.help}", run)
        yield from (one for one in super().get_system_commands(screen) if one.title == "Keys")

    async def _from_palette(self, line: str, needs_argument: bool) -> None:
        await self.switch_mode("chat")
        if needs_argument:
            self.chat.editor.offer(f"{line} ")
        else:
            self.chat.run_command(line)

    def _read_status(self) -> Status:
        with self.session.look() as seen:
            return status(seen)

    def _repaint(self, theme: Theme) -> None:
        if theme.name != self._inked_for:
            self.ink, self._inked_for = Ink(self.get_css_variables()), theme.name
            self.page.redraw()

    def _fatal_error(self) -> None:
        # Textual's report prints local variables, and a key may be among them.
        if os.environ.get("GRIND_DEBUG"):
            return super()._fatal_error()
        from grind_core.trust.secrets import mask

        return self.panic(self.ink.text([(mask(bug_report(self._exception)), "")]))
