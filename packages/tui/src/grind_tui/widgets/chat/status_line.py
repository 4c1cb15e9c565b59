"""Under the input: the model, the trust level, the context used and the cost."""

from typing import TYPE_CHECKING

from rich.text import Text

from grind_core.display.usage import cost_name
from grind_core.trust.levels import level_of
from grind_tui.widgets.lines import Lines

if TYPE_CHECKING:
    from grind_core.agent.archive import Gauge


class StatusLine(Lines):
    def __init__(self) -> None:
        super().__init__(self._draw)
        self.model = ""
        self.gauge: Gauge | None = None

    def _draw(self, width: int) -> list[Text]:
        if not self.model:  # the settings are still loading
            return [Text()]
        trust, gauge = level_of(self.app.status.trust), self.gauge
        thinking = self.app.session.settings.thinking
        right = [
            (f"trust {trust.number} {trust.name}", ("dim", "cool", "warn", "bad")[trust.number - 1])
        ]
        if self.model == "offline":
            left = [("offline", "warn"), (" · no model", "dim")]
            return [self.app.ink.line(left, width, right)]
        share = gauge.context_tokens / gauge.context_window if gauge and gauge.context_window else 0
        right += [(" · ", "dim"), (f"context {share:.0%}", "warn" if share >= 0.7 else "dim")]
        right += [(f" · {cost_name(gauge.spent) if gauge else '$0.00'}", "dim")]
        name = self.model if width >= 90 else self.model.partition(":")[2]
        left = [(name, ""), (f" · thinking {thinking}" * (thinking != "auto"), "dim")]
        return [self.app.ink.line(left, width, right)]
