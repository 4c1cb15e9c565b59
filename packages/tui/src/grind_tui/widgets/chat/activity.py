"""Above the input: what the companion is doing, and the messages that wait their turn."""

from collections.abc import Sequence

from textual.timer import Timer

from grind_core.text import one_line
from grind_tui.ink import Spans
from grind_tui.widgets.lines import Lines

SPIN_SECONDS, FLASH_SECONDS = 0.2, 2.5
MOST_QUEUED_SHOWN = 3
_SPINNER = "◇◈◆◈"


class Activity(Lines):
    """Always at least one line high, so that the conversation does not jump."""

    def __init__(self) -> None:
        super().__init__(self._draw)
        self.doing = ""
        self._queued: Sequence[str] = ()
        self._flashed = ""
        self._turns = 0
        self._spinning: Timer | None = None

    def start(self) -> None:
        self.doing, self._turns = "Working", 0
        self._spinning = self._spinning or self.set_interval(SPIN_SECONDS, self._spin)
        self.refresh()

    def stop(self) -> None:
        if self._spinning:
            self._spinning.stop()
        self.doing, self._spinning = "", None
        self.refresh()

    def now(self, doing: str) -> None:
        self.doing = self.doing and doing

    def show_queue(self, texts: Sequence[str]) -> None:
        self._queued = texts
        self.show(self._draw)

    def flash(self, text: str) -> None:
        def fade() -> None:
            if self._flashed == text:
                self._flashed = ""
                self.refresh()

        self._flashed = text
        self.set_timer(FLASH_SECONDS, fade)
        self.refresh()

    def _spin(self) -> None:
        self._turns += 1
        self.refresh()

    def _draw(self, width: int) -> list[Spans]:
        state: Spans = [(self._flashed, "good")]
        if self.doing and not self._flashed:
            seconds = int(self._turns * SPIN_SECONDS)
            spinner = _SPINNER[self._turns % len(_SPINNER)]
            state = [(f"{spinner} {self.doing}…", "fire"), (f"  {seconds}s · esc to stop", "dim")]
        queued: list[Spans] = [
            [("↳ queued  ", "cool"), (one_line(text[:500]), "dim")]
            for text in self._queued[:MOST_QUEUED_SHOWN]
        ]
        if more := len(self._queued[MOST_QUEUED_SHOWN:]):
            queued.append([(f"  and {more} more", "dim")])
        return [state, *queued]
