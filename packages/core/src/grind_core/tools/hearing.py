"""One call before the gate: its verdict, any question to the user, and the record of both."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from grind_core.errors import GrindError
from grind_core.tools.approval import Answer, ApprovalRequest, Approve, as_answer, request_for
from grind_core.tools.tool import Call, Intent, Preview, Tool, ToolContext
from grind_core.trust import secrets
from grind_core.trust.decision import ALL_EDITS, Decision, Policy, decide
from grind_core.trust.needs import Fetch
from grind_core.vault import trust

ApprovalHook = Callable[[ApprovalRequest], Awaitable[Answer | bool | None]]


@dataclass
class Hearing:
    """Each way of refusing the call raises `GrindError`."""

    tool: Tool
    call: Call
    context: ToolContext
    policy_now: Callable[[], Policy]
    approve: Approve | None
    hook: ApprovalHook | None
    asking: asyncio.Lock  # the user gets one question at a time

    def require_unlocked(self) -> None:
        decision = decide([self.tool.use], self.context.policy)
        if decision.verdict == "deny":
            self._settle("", decision)

    async def admit(self, intent: Intent) -> None:
        decision = decide([self.tool.use, *intent.needs], self.context.policy)
        if decision.verdict == "ask":
            async with self.asking:
                # The answer to the question before may have covered this one.
                decision = self._decide_again(intent)
                if decision.verdict == "ask":
                    decision = await self._ask(intent, decision)
        if decision.verdict == "deny" or not self.context.approved:
            self._settle(intent.subject, decision)

    async def confirm(self, why: str, preview: Preview) -> bool | None:
        """Asked each time, so no hook or standing answer says yes. Only `why` is logged."""
        if not self.approve:
            return None
        asked = Decision("ask", why)
        request = request_for(self.call, self.context, Intent("", ()), asked, preview)
        async with self.asking:
            answer = await self._hooks_answer(request)
            if not answer or answer.choice != "no":
                answer = as_answer(await self.approve(request))
        self._log("denied" if answer.choice == "no" else "approved", "", why)
        return answer.choice != "no"

    def _decide_again(self, intent: Intent) -> Decision:
        self.context.policy = self.policy_now()
        return decide([self.tool.use, *intent.needs], self.context.policy)

    async def _ask(self, intent: Intent, asked: Decision) -> Decision:
        preview = await asyncio.to_thread(intent.preview)
        request = request_for(self.call, self.context, intent, asked, preview)
        hooked = await self._hooks_answer(request)
        if hooked and hooked.choice == "no":
            decision = Decision("deny", f"a hook said no. {hooked.reason}".strip(". "))
        elif hooked and asked.remedy:
            decision = Decision("allow", "a hook approved it")
        elif not self.approve:
            alone = replace(self.context.policy, can_ask=False)
            decision = decide([self.tool.use, *intent.needs], alone)
        else:
            answer = as_answer(await self.approve(request))
            self._record(intent, asked, answer, request.offers_all_edits)
            self.context.approved, decision = True, Decision("allow", "the user approved it")
        # Trust may have been lowered while the question waited.
        latest = self._decide_again(intent)
        return latest if latest.verdict == "deny" else decision

    async def _hooks_answer(self, request: ApprovalRequest) -> Answer | None:
        given = await self.hook(request) if self.hook else None
        return None if given is None else as_answer(given)

    def _record(
        self, intent: Intent, asked: Decision, answer: Answer, offers_all_edits: bool
    ) -> None:
        rules = tuple(rule for rule in asked.remedy if rule == secrets.mask(rule))
        usual = ALL_EDITS if offers_all_edits else rules[0] if len(rules) == 1 else ""
        if answer.choice == "no":
            self._log("denied", intent.subject, answer.reason, usual)
            why = f" They said: {answer.reason}" if answer.reason else ""
            raise GrindError(f"Not run: the user said no.{why}")
        self._log("approved", intent.subject, asked.reason, usual)
        once_for_each_host = any(isinstance(need, Fetch) for need in intent.needs)
        if answer.choice != "once" or once_for_each_host:
            db, workspace = self.context.db, self.context.workspace
            conversation = "" if answer.choice == "always" else self.context.conversation
            # With no conversation to tie it to, a narrower answer must not become "always".
            if conversation or answer.choice == "always":
                for rule in (ALL_EDITS,) if answer.all_edits and offers_all_edits else rules:
                    trust.add_standing_answer(db, rule, workspace, conversation)

    def _settle(self, subject: str, decision: Decision) -> None:
        allowed = decision.verdict == "allow"
        with trust.unsynced(self.context.db):
            self._log("allowed" if allowed else "refused", subject, decision.reason)
        if not allowed:
            raise GrindError(f"Not run: {decision.reason}.")

    def _log(self, outcome: trust.Outcome, subject: str, reason: str, rule: str = "") -> None:
        context = self.context
        trust.log(
            context.db, outcome, secrets.mask(subject), level=context.policy.level,
            actor=context.caller, tool=self.tool.name, reason=secrets.mask(reason), rule=rule,
            workspace=context.workspace, conversation=context.conversation,
        )  # fmt: skip
