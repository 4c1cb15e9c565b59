"""Getting one reply out of a model, whatever goes wrong on the way."""

import random
from asyncio import sleep
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from grind_core.agent import choice
from grind_core.agent.arrival import Arrival
from grind_core.agent.calls import cut_notice
from grind_core.agent.events import Error, Notice, Usage
from grind_core.agent.limits import Limits
from grind_core.agent.offline import Offline
from grind_core.agent.relay import Relay
from grind_core.agent.window import Window
from grind_core.models.failures import PASSING, ModelError
from grind_core.models.messages import AssistantMessage, Text, UserMessage
from grind_core.models.presets import PRESETS
from grind_core.models.prices import cost_of
from grind_core.models.provider import ModelInfo, OnDelta, Provider, Reply, Request, Stop, Tokens
from grind_core.settings.agent import Thinking
from grind_core.trust.secrets import mask
from grind_core.vault.usage import Spent

LONGEST_WAIT = 120  # seconds; told to wait longer, it is better to say so and stop
GO_ON = {"interrupted": "Your reply was cut off. Go on from its last word; repeat nothing."}
_WITHOUT = {
    "no_thinking": "refused the thinking setting, so it is asked without one",
    "no_tools": "cannot call tools, so it can talk but not act",
    "no_images": "refused an image, so the conversation goes on without its images",
}


class Asker:
    def __init__(
        self,
        models: Sequence[str | Provider],
        thinking: Thinking,
        window: Window,
        limits: Limits,
        relay: Relay,
    ) -> None:
        self.models, self.thinking = list(models), thinking
        self.window, self.limits, self.relay = window, limits, relay
        self.conversation, self.settings = window.conversation, limits.settings
        self.typed: list[UserMessage] = []  # this turn's, until the model has been sent them
        self._provider: Provider | None = None
        self._info = ModelInfo()
        self._is_fallback = False
        self._lacks: set[str] = set()

    @property
    def name(self) -> str:
        return self.models[0] if isinstance(self.models[0], str) else self.models[0].name

    async def ask(self) -> tuple[AssistantMessage, Stop]:
        """The next reply, saved. ModelError means that nothing more could be tried."""
        arrival, failures = Arrival(self.relay.emit), Counter[str]()
        while True:
            try:
                return await self._try(arrival)
            except ModelError as error:
                failures["passing" if error.kind in PASSING else error.kind] += 1
                if not await self._cure(error, failures):
                    self._fail_over(error)
                    failures.clear()
            if isinstance(self.conversation.messages[-1], AssistantMessage):
                self.conversation.add(UserMessage("", context=GO_ON))
            arrival.restart()

    async def compact(self, *, keep: bool = True) -> bool:
        offline = isinstance(await self._ready(), Offline)
        return await self.window.compact(None if offline else self._summarise, keep=keep)

    def report(self, event: Notice | Error) -> None:
        """Tell the user, now and in the transcript."""
        event = replace(event, message=mask(event.message))
        self.conversation.add_note(event.type, {"kind": event.kind, "message": event.message})
        self.relay.emit(event)

    def explain(self, error: ModelError) -> str:
        preset = PRESETS.get(self.name.partition(":")[0])
        cures = {
            "auth": f"Set {preset.key_variable if preset else 'its key'} or run `grind setup`.",
            "network": "Check the connection, or that the server is running.",
            "unknown_model": "Check the name and the address, or pick one with `grind setup`.",
            "overflow": "Choose a model with a larger window."
            if self.settings.auto_compact
            else "Compact the conversation with /compact, or start a new one.",
        }
        wait = f"It asks for a wait of {error.retry_after:,.0f} s." if error.retry_after else ""
        return f"{self.name}: {str(error).rstrip('.')}. {cures.get(error.kind, wait)}".strip()

    async def _ready(self) -> Provider:
        if self._provider is None:
            model = self.models[0]
            provider = choice.connect(model, self.settings) if isinstance(model, str) else model
            info = await choice.describe(self.conversation.db, provider)
            size = self.settings.context_window or info.window
            self._info = replace(info, window=min(size, info.window) if self._is_fallback else size)
            self._provider = provider
            if isinstance(provider, Offline):
                provider.heard = list(self.typed)
        self.window.open_for(self.name, self._info.window)
        return self._provider

    async def _try(self, arrival: Arrival) -> tuple[AssistantMessage, Stop]:
        provider, window = await self._ready(), self.window
        messages = window.sendable()
        if self.settings.auto_compact and window.needs_room(messages) and await self.compact():
            window.retell()
            messages = window.sendable()
        request = Request(
            window.system,
            messages,
            () if "no_tools" in self._lacks else window.tools,
            None if "no_thinking" in self._lacks else self.thinking,
            self.settings.max_output_tokens,
            self._info,
            self.conversation.id,
        )
        try:
            reply = await self._send(provider, request, arrival.on_delta)
        except BaseException as error:
            kept = arrival.so_far()
            if any(isinstance(p, Text) or not isinstance(error, ModelError) for p in kept):
                self.conversation.add_reply(kept, self.name)
            if kept:  # it will be billed, but its count never came
                self.limits.count(self.name, Spent(requests=1, unpriced_requests=1))
            raise
        self._mention_cuts()
        tokens = reply.tokens or Tokens()
        counted = tokens.input and tokens.input + tokens.output
        with self.conversation.db.write():
            parts = [arrival.without_repeat(part) for part in reply.parts]
            message = self.conversation.add_reply(parts, self.name, counted)
            self.conversation.update(context_tokens=counted or window.tokens([*messages, message]))
            self._count(reply)
        return message, reply.stop

    async def _send(self, provider: Provider, request: Request, on_delta: OnDelta) -> Reply:
        if isinstance(provider, Offline):
            return await provider.reply(request, on_delta)
        self.limits.check()
        if wait := self.limits.seconds_until_next_request():
            why = f"requests_per_minute is {self.settings.requests_per_minute}"
            self.relay.emit(Notice("rate_limit", f"Waiting {wait:.0f} s: {why}."))
            await sleep(wait)
        await self.relay.delivered()
        return await provider.reply(request, on_delta)

    async def _summarise(self, instructions: str, text: str) -> str:
        most = min(8192, self._info.window // 4)
        request = Request(instructions, [UserMessage(text)], (), None, most, self._info)
        reply = await self._send(await self._ready(), request, lambda kind, piece: None)
        self._count(reply)
        return "" if reply.stop == "refusal" else AssistantMessage(tuple(reply.parts)).text

    def _count(self, reply: Reply) -> None:
        if isinstance(self._provider, Offline):
            return
        tokens = reply.tokens or Tokens()
        cost = cost_of(self.name, tokens) if tokens.input else None
        counts = (
            tokens.input,
            tokens.output,
            tokens.reasoning,
            tokens.cache_read,
            tokens.cache_write,
        )
        self.limits.count(self.name, Spent(1, *counts, cost or 0.0, cost is None))
        self.relay.emit(Usage(self.name, *counts, cost))

    def _mention_cuts(self) -> None:
        most = self.conversation.audience(self.name, self._info.window).longest_prompt
        for message in self.typed:
            if (length := len(message.prompt)) > most:
                self.report(cut_notice("Your message", length, most))
        self.typed = []

    async def _cure(self, error: ModelError, failures: Counter[str]) -> bool:
        """Do what might make another try succeed. False if nothing would."""
        kind = error.kind
        if kind in PASSING:
            return await self._wait(error, failures["passing"])
        if kind == "overflow":
            return await self._shrink(error, failures[kind])
        if failures[kind] > 1:
            return False
        if kind == "stale_reasoning":
            self.conversation.end_epoch()
            return True
        if kind == "no_images":
            if not any(isinstance(m, UserMessage) and m.images for m in self.window.sendable()):
                return False
            self.conversation.withhold_images()
        if kind in _WITHOUT:
            self._lacks.add(kind)
            self.report(Notice(kind, f"{self.name} {_WITHOUT[kind]}. It said: {error}"))
        return kind in _WITHOUT

    async def _wait(self, error: ModelError, count: int) -> bool:
        backoff = min(30.0, 2.0 ** min(count - 1, 5)) * random.uniform(0.75, 1)
        wait = backoff if error.retry_after is None else error.retry_after
        if count > self.settings.retries or wait > LONGEST_WAIT:
            return False
        again = f"Trying again in {wait:.0f} s ({count} of {self.settings.retries})."
        self.relay.emit(Notice("retry", mask(f"{self.name}: {str(error).rstrip('.')}. {again}")))
        await sleep(wait)
        return True

    async def _shrink(self, error: ModelError, count: int) -> bool:
        provider, info = await self._ready(), self._info
        if error.window and error.window < info.window:
            self._info = choice.correct_window(self.conversation.db, provider, info, error.window)
        elif not error.window:
            size = min(info.window, self.window.tokens(self.window.sendable()))
            self._info = replace(info, window=max(2048, size * 3 // 4))
        if not self.settings.auto_compact or count > 2:
            return False
        compacted = count == 1 and await self.compact()
        # A smaller window also cuts long messages shorter, which may be enough.
        if not compacted and (count == 2 or self._info == info):
            compacted = await self.compact(keep=False)
        if compacted:
            self.window.retell()
        return True

    def _fail_over(self, error: ModelError) -> None:
        if len(self.models) == 1:
            raise error
        why = self.explain(error)
        del self.models[0]
        self._provider, self._is_fallback, self._lacks = None, True, set()
        self.report(Notice("failover", f"{why} Trying {self.name} for this turn."))
