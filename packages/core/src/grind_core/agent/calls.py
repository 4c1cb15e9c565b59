"""Running one step's calls through the gate, and saving each result as it comes."""

from collections.abc import Sequence

from grind_core.agent.conversation import Conversation
from grind_core.agent.events import Notice, ToolCalled, ToolOutput, ToolReturned
from grind_core.agent.history import NOT_RUN, STOPPED, Audience, unanswered, unwrap
from grind_core.agent.relay import Relay
from grind_core.jsonable import jsonable
from grind_core.models.messages import AssistantMessage, Call, ToolMessage
from grind_core.tools import executor
from grind_core.tools.tool import ToolResult
from grind_core.trust.secrets import mask

LONGEST_STORED = 2_000_000  # characters
LONGEST_UNFINISHED = 8_000
# The same step may run this many times in a row. Once more is refused, and the next ends the turn.
MOST_REPEATS = 2


class Calls:
    def __init__(self, conversation: Conversation, gate: executor.Gate, relay: Relay) -> None:
        self.conversation, self.gate, self.relay = conversation, gate, relay
        self._last: list[object] = []
        self._last_outputs: list[str] = []
        self._streak = 0

    def repeats(self, step: AssistantMessage) -> int:
        """By how many this step exceeds the repeats allowed. Call it once for each step."""
        asked: list[object] = [(call.name, call.input) for call in step.calls]
        self._streak = self._streak + 1 if asked == self._last else 1
        self._last = asked
        return max(0, self._streak - MOST_REPEATS)

    async def run(self, step: AssistantMessage) -> None:
        calls = self._announce(step)
        printed: dict[str, str] = {}  # the end of what each call that has started has put out

        def on_output(call: executor.Call, text: str) -> None:
            printed[call.id] = (printed[call.id] + text)[-LONGEST_UNFINISHED:]
            self.relay.emit(ToolOutput(call.id, text))

        runnable = [
            executor.Call(c.id, c.name, c.input, f"{self.conversation.id}:{step.id}:{place}")
            for place, c in enumerate(calls)
            if not c.problem
        ]
        try:
            for call in calls:
                if call.problem:
                    self._save(call, ToolResult(f"Invalid arguments: {call.problem}.", True))
            await self.relay.delivered()
            results = await self.gate.run_step(
                runnable,
                on_start=lambda call: printed.update({call.id: ""}),
                on_output=on_output,
                on_result=self._save,
            )
        finally:
            for call in map(unwrap, unanswered(self.conversation.messages)):
                self._save(call, _unfinished(printed.get(call.id)))
        self._notice_progress(runnable, [result.output for result in results])

    def refuse(self, step: AssistantMessage, why: str) -> None:
        for call in self._announce(step):
            self._save(call, ToolResult(f"Not run: {why}", is_error=True))

    def _announce(self, step: AssistantMessage) -> list[Call]:
        calls = [unwrap(call) for call in step.calls]
        for call in calls:
            self.relay.emit(ToolCalled(call.id, call.name, call.input))
        return calls

    def _notice_progress(self, calls: Sequence[executor.Call], outputs: list[str]) -> None:
        """Asking again is no loop while it changes nothing and the answer keeps changing."""
        tools = [self.gate.tools.get(call.name) for call in calls]
        if outputs != self._last_outputs and all(tool and not tool.changes for tool in tools):
            self._streak = 1
        self._last_outputs = outputs

    def _save(self, call: Call | executor.Call, result: ToolResult) -> None:
        conversation, details = self.conversation, jsonable(result.details)
        message = ToolMessage(call.id, call.name, result.output[:LONGEST_STORED], result.is_error)
        with conversation.db.write():
            if result.outside:
                conversation.update(outside=True)
            conversation.add(message, details)
        self.relay.emit(ToolReturned(call.id, call.name, message.output, result.is_error, details))
        most = Audience("", conversation.row.context_window or LONGEST_STORED).longest_result
        if len(result.output) > most:
            self.relay.emit(cut_notice(f"The result of {call.name}", len(result.output), most))


def _unfinished(printed: str | None) -> ToolResult:
    if printed is None:
        return ToolResult(NOT_RUN, is_error=True)
    return ToolResult(f"{STOPPED}\n{mask(printed)}".strip(), is_error=True, outside=bool(printed))


def cut_notice(what: str, length: int, most: int) -> Notice:
    return Notice(
        "cut",
        f"{what} has {length:,} characters, of which the model was sent {most:,}. "
        "The middle was left out; the model can ask for it.",
    )
