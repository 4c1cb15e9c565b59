"""What a turn and a day may spend, and keeping count of it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from inspect import isawaitable
from time import monotonic

from grind_core.actions.turn import calendar_of
from grind_core.agent.events import Reason
from grind_core.settings import Settings
from grind_core.tools.approval import Answer, ApprovalRequest, Approve
from grind_core.vault import Vault, usage

Decide = Callable[[ApprovalRequest], Answer | bool]  # answers at once
_WHAT: dict[Reason, str] = {
    "max_steps": "This turn reached its limit of {:g} steps",
    "max_turn_minutes": "This turn reached its limit of {:g} minutes",
    "max_turn_cost": "This turn reached its limit of ${:.2f}",
    "max_daily_steps": "Today's limit of {:g} steps is reached",
    "max_daily_minutes": "Today's limit of {:g} minutes is reached",
    "max_daily_cost": "Today's limit of ${:.2f} is reached",
}


class LimitReached(Exception):
    def __init__(self, reason: Reason, limit: float) -> None:
        cure = "Raise it" if "daily" in reason else "Send a message to go on, or raise it"
        super().__init__(
            f"{_WHAT[reason].format(limit)}. {cure} with `grind config set {reason} N`."
        )
        self.reason = reason


class Limits:
    """Each limit is the setting of the same name as the reason it gives."""

    def __init__(self, db: Vault, settings: Settings, conversation: str) -> None:
        self.db, self.settings, self.conversation = db, settings, conversation
        self.calendar = calendar_of(settings)
        self.steps, self.cost = 0, 0.0
        self._counted_until = monotonic()
        self._deadline: asyncio.Timeout | None = None

    def check(self) -> None:
        """Call before each request."""
        today = self._today()
        spent: dict[Reason, float] = {
            "max_steps": self.steps,
            "max_turn_cost": self.cost,
            "max_daily_steps": today.requests,
            "max_daily_minutes": today.seconds / 60,
            "max_daily_cost": today.cost_usd,
        }
        for reason, amount in spent.items():
            if 0 < (limit := getattr(self.settings, reason)) <= amount:
                raise LimitReached(reason, limit)

    def count(self, model: str, spent: usage.Spent) -> None:
        """Add to the vault's sums, with the time that passed since the last count."""
        self.steps += spent.requests
        self.cost += spent.cost_usd
        since, self._counted_until = self._counted_until, monotonic()
        spent = spent._replace(seconds=self._counted_until - since)
        usage.add(self.db, self.calendar.day_of(self.db.now()), model, self.conversation, spent)

    def count_rest(self, model: str) -> None:
        """A turn that was cut short has spent time that no request accounts for."""
        if monotonic() - self._counted_until > 0.1 and model != "offline":
            self.count(model, usage.Spent())

    def seconds_until_next_request(self) -> float:
        """Take a place in the queue that every process on this vault shares."""
        if not (most := self.settings.requests_per_minute):
            return 0
        now = self.db.now().timestamp()
        with self.db.write():
            taken = [at for at in self.db.local("request_times", []) if abs(at - now) < 3600]
            start: float = max(now, taken[-most] + 60) if len(taken) >= most else now
            self.db.set_local("request_times", [*taken, start][-most:])
        return start - now

    @asynccontextmanager
    async def on_the_clock(self) -> AsyncIterator[None]:
        """Interrupt whatever is running when the turn's or the day's time is up."""
        turn, day = self.settings.max_turn_minutes, self.settings.max_daily_minutes
        left: dict[Reason, float] = {"max_turn_minutes": turn * 60} if turn else {}
        if day:
            left["max_daily_minutes"] = day * 60 - self._today().seconds
        reason = min(left, key=left.__getitem__, default=None)
        try:
            async with asyncio.timeout(left[reason] if reason else None) as self._deadline:
                yield
        except TimeoutError:
            if not reason or not self._deadline or not self._deadline.expired():
                raise
            raise LimitReached(reason, getattr(self.settings, reason)) from None

    def off_the_clock(self, approve: Approve | Decide) -> Approve:
        """Time that the user takes to answer is not the companion's."""

        async def ask(request: ApprovalRequest) -> Answer | bool:
            deadline, asked = self._deadline, monotonic()
            when = deadline.when() if deadline and not deadline.expired() else None
            if deadline and when:
                deadline.reschedule(None)
            try:
                answer = approve(request)
                return await answer if isawaitable(answer) else answer
            finally:
                waited = monotonic() - asked
                self._counted_until += waited
                if deadline and when:
                    deadline.reschedule(when + waited)

        return ask

    def _today(self) -> usage.Spent:
        return usage.on_day(self.db, self.calendar.day_of(self.db.now()))
