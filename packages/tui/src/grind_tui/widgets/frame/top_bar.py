"""The line above every page: the tabs, the timer and the level."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from grind_core.display.lines import bar
from grind_tui.widgets.lines import Lines

_WAITING = ([("Waiting to save… ", "warn")], [("… ", "warn")])


def stopwatch(seconds: int) -> str:
    minutes, rest = divmod(seconds, 60)
    if minutes < 60:
        return f"{minutes}:{rest:02}"
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


class TopBar(Lines):
    ALLOW_SELECT = False

    def __init__(self, pages: Sequence[str], current: str) -> None:
        super().__init__(self._draw)
        self._pages, self._current = pages, current
        self._shown = (0, False)

    def tick(self) -> None:
        timer = self.app.status.timer
        if self._shown != (now := (timer.seconds if timer else 0, bool(self.app.writer.waiting))):
            self._shown = now
            self.refresh()

    def _draw(self, width: int) -> list[Text]:
        ink, status = self.app.ink, self.app.status
        tabs = ink.text([(" ◆ GRIND  " if width >= 100 else "", "key")])
        for number, name in enumerate(self._pages, 1):
            here = name == self._current
            key = f" F{number}" if width >= 70 else ""
            tab = ink.text([(key, "fire" if here else "dim"), (f" {name.title()} ", "key" * here)])
            tab.stylize(Style(meta={"@click": f"app.open('{name}')"}))
            if here:
                tab.stylize(ink["raised"] + Style(underline=self.app.no_color or None))
            tabs.append_text(tab)
        timer = [(f"▶ {stopwatch(status.timer.seconds)}  ", "good")] if status.timer else []
        level = [(f"Lv {status.level} ", "strong")]
        progress = [*bar(status.progress.earned, status.progress.span, 10), (" ", "")]
        endings = [*timer, *level, *progress], [*timer, *level], timer or level
        for ending in _WAITING if self.app.writer.waiting else endings:
            right = ink.text(ending)
            if (gap := width - tabs.cell_len - right.cell_len) > 0:
                return [tabs + " " * gap + right]
        tabs.truncate(width)
        return [tabs]
