"""Longer work as it goes: sub-agents and the companion's checklist."""

from collections.abc import Mapping, Sequence

from textual.strip import Strip

from grind_core.agent.events import SubAgentProgress
from grind_core.text import counted
from grind_tui.widgets.transcript.blocks import Block
from grind_tui.widgets.transcript.pen import Pen, with_lead

_STATES = {"done": ("●", "good"), "failed": ("✗", "bad"), "stopped": ("■", "dim")}
_BOXES = {"done": ("✓ ", "good", "dim"), "doing": ("▶ ", "fire", "strong")}


class SubAgent(Block):
    is_brief = True

    def __init__(self, progress: SubAgentProgress) -> None:
        self.update(progress)

    def update(self, progress: SubAgentProgress) -> None:
        self.progress, self.text = progress, progress.text
        self.changed()

    def draw(self, pen: Pen) -> list[Strip]:
        now = self.progress
        mark = _STATES.get(now.state, ("○", "warn"))
        spans = [("  └ ", "faint"), mark, (f" {now.agent}", "cool"), (f"  {now.text}", "dim")]
        return [pen.line(spans, [(counted(now.steps, "step"), "dim")])]


class Checklist(Block):
    is_brief = True

    def __init__(self, items: Sequence[Mapping[str, str]]) -> None:
        self.items = items
        self.text = "\n".join(item["text"] for item in items)

    def draw(self, pen: Pen) -> list[Strip]:
        def line(item: Mapping[str, str]) -> Strip:
            box, colour, tone = _BOXES.get(item["status"], ("○ ", "dim", ""))
            return pen.line([(box, colour), (item["text"], tone)], indent=4)

        return with_lead(map(line, self.items), pen.mark("  │ ", "faint"))
