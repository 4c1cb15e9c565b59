"""From a turn's events to blocks. A saved conversation goes through the same code."""

from grind_core.agent import archive, events
from grind_tui.widgets.transcript.blocks import Block, Note, Reply, Said, Thought
from grind_tui.widgets.transcript.calls import Call
from grind_tui.widgets.transcript.progress import Checklist, SubAgent
from grind_tui.widgets.transcript.receipts import card_for

SHORT_DIFF = 24  # lines; one this short is shown without being asked for
_WARNINGS = (
    "extension",
    "retry",
    "failover",
    "limit",
    "rate_limit",
    "output_limit",
    "refusal",
    "repeating",
)


class Scribe:
    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self._growing: Reply | Thought | None = None
        self._step: dict[str, Call] = {}
        self._agents: dict[str, SubAgent] = {}

    def read(self, item: archive.Item, day: str) -> None:
        """`day` names the day of a message that is not from today."""
        match item.what:
            case archive.Said(text, attachments):
                self.finish()
                self.blocks.append(Said(text, attachments, item.entry, day))
            case archive.Spoke(text, reasoning):
                self.finish()
                self.hear(events.ReasoningDelta(reasoning))
                self.hear(events.TextDelta(text))
                self.finish()
            case event:
                self.hear(event)

    def hear(self, event: events.Event) -> None:
        match event:
            case events.ReasoningDelta(text=text):
                self._grow(Thought, text)
            case events.TextDelta(text=text):
                if not self._only_repeats_results(text):
                    self._grow(Reply, text)
            case events.ToolCalled():
                if all(call.result for call in self._step.values()):
                    self._step = {}
                self._step[event.id] = call = Call(event)
                self._append(call)
            case events.ToolOutput(id=id, text=text) if id in self._step:
                self._step[id].add(text)
            case events.ToolReturned(id=id) if id in self._step:
                self._returned(self._step[id], event)
            case events.SubAgentProgress(id=id) if id in self._agents:
                self._agents[id].update(event)
            case events.SubAgentProgress(id=id):
                self._agents[id] = SubAgent(event)
                self._append(self._agents[id])
            case events.Notice(kind=kind, message=message):
                self._append(Note(message, "warn" if kind in _WARNINGS else "dim"))
            case events.Error(message=message):
                self._append(Note(message, "bad", "✗"))
            case events.Done(reason="cancelled"):
                self._append(Note("Stopped.", mark="■"))
            case events.Done():
                self.finish()

    def finish(self) -> None:
        if isinstance(self._growing, Thought):
            self._growing.finish()
        self._growing = None

    def _append(self, block: Block) -> None:
        self.finish()
        self.blocks.append(block)

    def _grow(self, kind: type[Reply | Thought], text: str) -> None:
        if isinstance(self._growing, kind):
            self._growing.add(text)
        elif text.strip():
            block = kind()
            block.add(text)
            self._append(block)
            self._growing, self._step = block, {}

    def _returned(self, call: Call, result: events.ToolReturned) -> None:
        call.finish(result)
        if call.diff and call.diff.count("\n") <= SHORT_DIFF:
            call.set_open(True)
        place = self.blocks.index(call) + 1 if call in self.blocks else len(self.blocks)
        if card := card_for(result):
            self.blocks.insert(place, card)
        elif call.details.get("kind") == "checklist":
            self.blocks.insert(place, Checklist(call.details["items"]))

    def _only_repeats_results(self, text: str) -> bool:
        """With no model, the reply is the results word for word. Those need showing only once."""
        results = [call.result for call in self._step.values() if call.result]
        if not results or text != "\n\n".join(result.output for result in results):
            return False
        for call in self._step.values():
            if (result := call.result) and not card_for(result):
                call.hide_outcome()
                self._append(Note(result.output, "bad" if result.is_error else "", " "))
        return True
