"""A few seconds of sparks for a new level. It takes no keys, so typing goes on."""

from random import Random

from rich.text import Text
from textual.renderables.digits import Digits

from grind_core.game.xp import Level
from grind_tui.widgets.lines import Lines

FRAMES, FRAME_SECONDS = 20, 0.14
_SPARKS = ("fire", "xp", "warn", "good", "cool")
_MARGIN = 8


class Celebration(Lines):
    def __init__(self, level: Level) -> None:
        super().__init__(self._draw)
        self._level, self._frame = level, 0

    def on_mount(self) -> None:
        width, height = self.screen.size
        self.styles.offset = (max(width - 40, 0) // 2, max(height - 9, 0) // 3)
        self.set_interval(FRAME_SECONDS, self._advance)

    def on_click(self) -> None:
        self.remove()

    def _advance(self) -> None:
        self._frame += 1
        if self._frame >= FRAMES:
            self.remove()
        self.refresh()

    def _draw(self, width: int) -> list[Text]:
        chance, level = Random(self._frame), self._level
        drawn = self.app.console.render_lines(Digits(str(level.number)), pad=False)
        digits = ["".join(segment.text for segment in line) for line in drawn]
        digits = [line[: 3 * len(str(level.number))] for line in digits]
        middle = [("LEVEL UP", "key"), *((line, "xp") for line in digits), (level.title, "strong")]

        def sparks() -> list[tuple[str, str]]:
            return [
                (chance.choice("✦·*✧" + " " * 18), chance.choice(_SPARKS)) for _ in range(_MARGIN)
            ]

        return [
            self.app.ink.text([*sparks(), (words.center(width - 2 * _MARGIN), tone), *sparks()])
            for words, tone in middle
        ]
