"""Asking a model with hooks and a trace looking on."""

from collections.abc import Awaitable, Callable

from grind_core.agent.asking import Asker
from grind_core.agent.events import Notice
from grind_core.agent.history import NOT_RUN, unwrap
from grind_core.agent.tracing import Trace
from grind_core.errors import GrindError
from grind_core.extensions.hooks import Hooks
from grind_core.models.messages import AssistantMessage, ToolMessage, UserMessage
from grind_core.models.provider import Stop


class WatchedAsker(Asker):
    hooks: Hooks
    trace: Trace
    # What hooks had to say since the last request, for the next.
    hook_news: Callable[[], Awaitable[str]] | None = None
    _carried = _for_the_summary = ""

    async def ask(self) -> tuple[AssistantMessage, Stop]:
        news = await self.hook_news() if self.hook_news else ""
        before = await self.hooks.fire("before_model", model=self.name, step=self.limits.steps + 1)
        if before.deny:
            raise GrindError(f"A hook stopped the request to the model. {before.deny}")
        self._tell(self._carried, news, before.context)
        self.trace.note("request", model=self.name)
        step, stop = await super().ask()
        calls = [{"tool": call.name, "input": call.input} for call in map(unwrap, step.calls)]
        self.trace.note("reply", model=self.name, text=step.text, stop=stop)
        after = await self.hooks.fire("after_model", model=self.name, text=step.text, calls=calls)
        if after.deny:
            for call in step.calls:
                self.conversation.add(ToolMessage(call.id, call.name, NOT_RUN, is_error=True))
            raise GrindError(f"A hook stopped the turn after the model's reply. {after.deny}")
        self._carried = after.context
        return step, stop

    async def compact(self, *, keep: bool = True) -> bool:
        verdict = await self.hooks.fire(
            "before_compaction", messages=len(self.conversation.messages)
        )
        if verdict.deny:
            self.relay.emit(Notice("extension", f"A hook put off the summary. {verdict.deny}"))
            return False
        self._for_the_summary = verdict.context
        return await super().compact(keep=keep)

    async def _summarise(self, instructions: str, text: str) -> str:
        return await super()._summarise(f"{instructions}\n{self._for_the_summary}".strip(), text)

    def _tell(self, *said: str) -> None:
        text = "\n".join(filter(None, said))
        if text and text != self.conversation.told().get("hook"):
            self.conversation.add(UserMessage("", context={"hook": text}))
