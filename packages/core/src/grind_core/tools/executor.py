"""The gate. There is no other way to run a tool."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from grind_core.errors import GrindError
from grind_core.jsonable import jsonable
from grind_core.text import shorten, valid_unicode
from grind_core.tools.approval import Approve
from grind_core.tools.hearing import ApprovalHook, Hearing
from grind_core.tools.tool import (
    Call,
    Intent,
    Json,
    Prepare,
    Preview,
    Tool,
    ToolContext,
    ToolResult,
)
from grind_core.trust import secrets
from grind_core.trust.addresses import urls_in
from grind_core.trust.decision import Policy, decide
from grind_core.trust.levels import ADVISOR, SOVEREIGN
from grind_core.trust.protected import Protections
from grind_core.trust.rules import described, parse_rule, through_links, written_rules
from grind_core.trust.workspace import workspace_at
from grind_core.vault import Vault, trust

if TYPE_CHECKING:
    from grind_core.settings import Settings


__all__ = ["Call", "Gate", "GateHooks"]
# Tools get ready while the model answers, and not while its request is being put together.
_REQUEST_SENT_SECONDS = 0.1


@dataclass(frozen=True)
class GateHooks:
    """Where hooks join in. Raising `GrindError` in one refuses the call."""

    # Runs before the decision, so whatever input it returns is what gets decided.
    before: Callable[[Call], Awaitable[Json | None]] | None = None
    # May answer in the user's place, but cannot say yes to what must be asked each time.
    approval: ApprovalHook | None = None
    after: Callable[[Call, ToolResult], Awaitable[ToolResult | None]] | None = None


def _ignore(*_: object) -> None:
    pass


class Gate:
    def __init__(
        self,
        db: Vault,
        settings: Settings,
        tools: Iterable[Tool],
        *,
        conversation: str = "",
        workspace: Path | str | None = None,
        approve: Approve | None = None,
        actor: str = "companion",
        ceiling: int = SOVEREIGN,
        plan: bool = False,
        hooks: GateHooks | None = None,
    ) -> None:
        self.db, self.settings, self.tools = db, settings, {tool.name: tool for tool in tools}
        self.conversation, self.workspace = conversation, workspace_at(workspace)
        self.approve, self.actor, self.hooks = approve, actor, hooks or GateHooks()
        self.ceiling, self.plan, self.subagent = ceiling, plan, ""
        self._rules = tuple(through_links(written_rules(settings.permissions), self.workspace))
        self._asking = asyncio.Lock()
        secrets.conceal_environment()
        trust.note_settings(db, list(map(secrets.mask, described(settings))))

    def narrowed(
        self, tools: Iterable[Tool], *, actor: str, ceiling: int = SOVEREIGN, plan: bool = False
    ) -> Gate:
        """A sub-agent's gate: the same rules and queue of questions, and never more trust."""
        child = copy(self)
        child.tools, child.actor = {tool.name: tool for tool in tools}, actor
        child.ceiling, child.plan = min(ceiling, self.level()), plan or self.plan
        return child

    def level(self) -> int:
        return min(trust.trust_level(self.db), self.ceiling)

    def offered(self) -> list[Tool]:
        policy = Policy(self.level(), (self.workspace,), self._rules, self.plan)
        return [t for t in self.tools.values() if decide([t.use], policy).verdict != "deny"]

    def heard(self, typed: str) -> None:
        """The user typed this. Its URLs may be fetched unasked, and calls may soon follow."""
        for url in urls_in(secrets.mask(valid_unicode(typed))):
            trust.note_sighting(self.db, self.conversation, url)
        level = self.level()
        if slow := [t.prepare for t in self.tools.values() if t.prepare and t.level <= level]:
            thread = Thread(target=_prepare, args=(slow, self.policy(), self.db.path), daemon=True)
            asyncio.get_running_loop().call_later(_REQUEST_SENT_SECONDS, thread.start)

    async def run_step(
        self,
        calls: Sequence[Call],
        *,
        on_start: Callable[[Call], None] = _ignore,
        on_output: Callable[[Call, str], None] = _ignore,
        on_result: Callable[[Call, ToolResult], None] = _ignore,
    ) -> list[ToolResult]:
        """Run neighbours that change nothing together, and the rest in order.

        `on_start` comes just before a tool runs, so never for a call that is refused.
        """

        async def run(call: Call) -> ToolResult:
            result = await self.run(call, on_start=on_start, on_output=on_output)
            on_result(call, result)
            return result

        results: list[ToolResult] = []
        for harmless, neighbours in groupby(calls, self._changes_nothing):
            group = list(neighbours)
            if harmless and len(group) > 1:
                tasks = [asyncio.create_task(run(call)) for call in group]
                try:
                    results += await asyncio.gather(*tasks)
                finally:
                    for task in tasks:
                        task.cancel()
                    await asyncio.wait(tasks)
            else:
                results += [await run(call) for call in group]
        return results

    async def run(
        self,
        call: Call,
        *,
        on_start: Callable[[Call], None] = _ignore,
        on_output: Callable[[Call, str], None] = _ignore,
    ) -> ToolResult:
        """Decide one call and run it. Whatever goes wrong with it is a result."""
        try:
            tool, context, arguments = await self._admit(call)
        except Exception as error:
            return _presentable(_failure(error))
        context.stream = lambda text: on_output(call, secrets.mask(text))
        on_start(call)
        try:
            result = await tool.run(context, arguments)
        except Exception as error:
            result = _failure(error)
        try:
            result = _presentable(replace(result, outside=True) if tool.outside else result)
            if self.hooks.after and (changed := await self.hooks.after(call, result)):
                result = _presentable(replace(changed, outside=changed.outside or result.outside))
        except Exception as error:
            result = _presentable(replace(_failure(error), outside=tool.outside))
        return result

    def policy(self) -> Policy:
        """Read afresh for each call, so that a change takes effect within a running turn."""
        standing = trust.standing_rules(self.db, self.workspace, self.conversation)
        grants = trust.grants(self.db, self.workspace)
        return Policy(
            self.level(),
            (self.workspace, *(Path(grant.value) for grant in grants if grant.kind == "folder")),
            (*self._rules, *(parse_rule("allow", rule, True) for rule in standing)),
            self.plan,
            can_ask=bool(self.approve or self.hooks.approval),
            network=any(grant.kind == "network" for grant in grants),
            accepts_unsandboxed=any(grant.kind == "unsandboxed" for grant in grants),
        )

    def _changes_nothing(self, call: Call) -> bool:
        return call.name in self.tools and not self.tools[call.name].changes

    async def _admit(self, call: Call) -> tuple[Tool, ToolContext, Json]:
        tool = self.tools.get(call.name)
        if tool is None:
            names = shorten(", ".join(tool.name for tool in self.offered()), 1500)
            raise GrindError(f"There is no tool {shorten(call.name, 80)}. There are: {names}.")
        context = ToolContext(
            self.db, self.settings, self.workspace, self.conversation, call.key, self.actor,
            self.policy(), subagent=self.subagent,
        )  # fmt: skip
        hearing = Hearing(
            tool, call, context, self.policy, self.approve, self.hooks.approval, self._asking
        )
        hearing.require_unlocked()  # before its arguments are even looked at
        if self.hooks.before:
            changed = await self.hooks.before(call)
            call = hearing.call = call if changed is None else call._replace(input=changed)
            context.policy = self.policy()
        if not isinstance(call.input, dict):
            raise GrindError("Invalid arguments. They must be a JSON object.")
        arguments = tool.check(call.input)
        if tool.level > ADVISOR:
            secrets.conceal_keyring()
        context.intent = _intent(tool, context, call, arguments)
        await hearing.admit(context.intent)
        context.confirm = hearing.confirm
        return tool, context, arguments


def _prepare(slow: list[Prepare], policy: Policy, vault: Path) -> None:
    for prepare in slow:
        with suppress(GrindError, OSError):  # the call itself will meet it, and report it
            prepare(policy, Protections(vault, policy.roots))


def _intent(tool: Tool, context: ToolContext, call: Call, arguments: Json) -> Intent:
    if tool.intent:
        return tool.intent(context, arguments)

    def shown(indent: int | None = None) -> str:
        return json.dumps(jsonable(call.input), ensure_ascii=False, indent=indent)

    # What a game tool was told is in the ledger, where the user can delete it.
    return Intent(shown() if tool.level > ADVISOR else "", (), lambda: Preview(body=shown(2)))


def _failure(error: Exception) -> ToolResult:
    if isinstance(error, GrindError):
        return ToolResult(str(error), is_error=True)
    if isinstance(error, OSError) and error.filename:
        return ToolResult(f"{error.filename}: {error.strerror}.", is_error=True)
    return ToolResult(f"The tool failed: {type(error).__name__}: {error}", is_error=True)


def _presentable(result: ToolResult) -> ToolResult:
    output = secrets.mask(valid_unicode(result.output))
    return ToolResult(output, result.is_error, secrets.mask_within(result.details), result.outside)
