"""A tool call, with its output as it comes and its result."""

import json
from itertools import repeat
from typing import Any

from textual.strip import Strip

from grind_core.agent.events import ToolCalled, ToolReturned
from grind_core.text import counted, one_line
from grind_tui.ink import Spans
from grind_tui.widgets.transcript.blocks import Block
from grind_tui.widgets.transcript.pen import (
    MOST_LINES,
    Pen,
    abridged,
    diff_tone,
    with_lead,
    without_file_names,
)

LIVE_LINES, LIVE_CHARACTERS = 6, 20_000
# The argument that says most about a call, in order of preference.
_SUBJECTS = ("command", "pattern", "path", "url", "query", "title", "quest", "text", "name")


class Call(Block):
    is_brief = True

    def __init__(self, call: ToolCalled) -> None:
        self.call = call
        self.result: ToolReturned | None = None
        self._is_told_below = False

    @property
    def details(self) -> dict[str, Any]:
        details = self.result and self.result.details
        return details if isinstance(details, dict) else {}

    @property
    def diff(self) -> str:
        return str(self.details.get("diff", ""))

    def add(self, piece: str) -> None:
        self.text = (self.text + piece)[-LIVE_CHARACTERS:]
        self.changed()

    def finish(self, result: ToolReturned) -> None:
        self.result = result
        self.text = self.diff or result.output
        self.changed()

    def hide_outcome(self) -> None:
        self._is_told_below = True
        self.changed()

    def draw(self, pen: Pen) -> list[Strip]:
        failed = self.result is not None and self.result.is_error
        mark = ("○", "warn") if not self.result else ("✗", "bad") if failed else ("●", "good")
        heading = [mark, (f" {self.call.name}", "strong"), (f"  {self._subject()}", "dim")]
        arrow = ("  ▾" if self.is_open else "  ▸", "dim")
        outcome = self._outcome(pen.width)
        return [
            pen.line(heading, [*outcome, arrow]),
            *with_lead(self._body(pen), pen.mark("  │ ", "faint")),
        ]

    def _subject(self) -> str:
        given = self.call.input
        named = (given[name] for name in _SUBJECTS if name in given)
        subject = next(named, next(iter(given.values()), ""))
        return one_line(str(subject)[:500])

    def _outcome(self, width: int) -> Spans:
        if not self.result or self._is_told_below:
            return []
        details, output = self.details, self.result.output
        if self.diff:
            return [(f"+{details.get('added')}", "good"), (f" −{details.get('removed')}", "bad")]
        if self.result.is_error and isinstance(details.get("exit_code"), int):
            return [(f"exit {details['exit_code']}", "bad")]
        if self.result.is_error:
            reason = one_line(output[:500])
            return [(reason if len(reason) <= width // 2 else f"{reason[: width // 2]}…", "bad")]
        match details:
            case {"kind": "reminder", "when": str(when)}:
                return [(when, "good")]
            case {"memory": _, "pinned": True}:
                return [("pinned", "good")]
        lines = output.rstrip("\n").count("\n") + 1
        return [(counted(lines, "line"), "dim")] if lines > 1 and "batch" not in details else []

    def _body(self, pen: Pen) -> list[Strip]:
        if not self.is_open:
            running = abridged(self.text)[-LIVE_LINES:] if self.text and not self.result else []
            return [pen.line([(line, "dim")], indent=4) for line in running]
        if self.diff:
            lines = without_file_names(abridged(self.diff))
            return pen.verbatim(lines, map(diff_tone, lines), 4)[: 2 * MOST_LINES]
        given = "\n".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in self.call.input.items()
        )
        arguments = pen.verbatim(abridged(given, 40), repeat("dim"), 4) if given else []
        return arguments + pen.verbatim(abridged(self.text), repeat(""), 4) * bool(self.text)
