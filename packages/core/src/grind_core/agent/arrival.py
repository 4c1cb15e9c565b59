"""Text as it arrives, across the tries of one request."""

from typing import Literal

from grind_core.agent.events import Emit, ReasoningDelta, TextDelta
from grind_core.models.messages import Part, Reasoning, Text
from grind_core.text import valid_unicode


class _Channel:
    """Holds back a retry's text for as long as it only repeats what was shown."""

    def __init__(self) -> None:
        self.earlier = ""
        self.held: str | None = None
        self.fresh: list[str] = []
        self.repeated = 0

    def restart(self) -> None:
        self.earlier += "".join(self.fresh)
        self.held, self.fresh, self.repeated = "" if self.earlier else None, [], 0

    def new_part_of(self, piece: str) -> str:
        if self.held is not None:
            piece = self.held = self.held + piece
            if self.earlier.startswith(piece):
                self.repeated = len(piece)
                return ""
            self.held = None
            self.repeated = len(self.earlier) if piece.startswith(self.earlier) else 0
            piece = piece[self.repeated :]
        self.fresh.append(piece)
        return piece


class Arrival:
    def __init__(self, emit: Emit) -> None:
        self.emit = emit
        self.text, self.reasoning = _Channel(), _Channel()

    def restart(self) -> None:
        self.text.restart()
        self.reasoning.restart()

    def on_delta(self, kind: Literal["text", "reasoning"], piece: str) -> None:
        if kind == "text":
            if new := self.text.new_part_of(valid_unicode(piece)):
                self.emit(TextDelta(new))
        elif new := self.reasoning.new_part_of(valid_unicode(piece)):
            self.emit(ReasoningDelta(new))

    def so_far(self) -> list[Part]:
        """What to keep of a reply that did not finish. Its reasoning is unsigned."""
        thought, text = "".join(self.reasoning.fresh), "".join(self.text.fresh)
        return [part for part in (Reasoning(thought), Text(text)) if part.text]

    def without_repeat(self, part: Part) -> Part:
        """For each part of the finished reply, in order."""
        if not isinstance(part, Text) or not self.text.repeated:
            return part
        skipped = min(self.text.repeated, len(part.text))
        self.text.repeated -= skipped
        return Text(part.text[skipped:], part.replay)
