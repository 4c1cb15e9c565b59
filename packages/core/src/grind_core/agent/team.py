"""The `task` tools, and the sub-agents that one agent has started with them."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from grind_core.agent.calls import Calls
from grind_core.agent.events import Emit, Reason
from grind_core.agent.loop import converse
from grind_core.agent.subagent import Context, SubAgent
from grind_core.agent.watched import WatchedAsker
from grind_core.errors import GrindError
from grind_core.extensions.bundles import SHIPPED
from grind_core.extensions.hooks import Hooks
from grind_core.extensions.sheets import Sheet
from grind_core.models.messages import UserMessage
from grind_core.text import shorten
from grind_core.tools.executor import GateHooks
from grind_core.tools.tool import Tool, ToolResult, tool

NAMES = ("task", "task_status")


@dataclass
class Roster:
    """Shared by every agent of one turn, however deep."""

    sheets: Mapping[str, Sheet]
    show: Emit
    gate_hooks: Callable[[Hooks], GateHooks]
    started: int = 0


class Team:
    def __init__(self, asker: WatchedAsker, roster: Roster, depth: int = 0) -> None:
        self.asker, self.roster, self.depth = asker, roster, depth
        self.members: dict[str, tuple[SubAgent, asyncio.Task[None]]] = {}
        self.unreported: list[str] = []

    def tools(self) -> list[Tool]:
        settings, sheets = self.asker.settings, self.roster.sheets.values()
        if self.depth >= settings.max_subagent_depth or not settings.max_subagents:
            return []
        added = [sheet for sheet in sheets if sheet.origin != SHIPPED]
        may_change = not self.asker.window.gate.plan and any(not s.flag("read-only") for s in added)
        task = tool(level=1, changes=may_change, name="task")(self._task)
        task.description += "".join(f" {s.name}: {shorten(s.description, 120)}." for s in added)
        return [task, tool(level=1, changes=False, name="task_status")(self._status)]

    async def converse(self) -> Reason:
        """The loop, held open until each sub-agent in the background has reported."""
        asker = self.asker
        calls = Calls(asker.conversation, asker.window.gate, asker.relay)
        try:
            while (reason := await converse(asker, calls)) == "end" and self.unreported:
                await asyncio.wait([self.members[id][1] for id in self.unreported])
                reports = "\n\n".join(
                    f"{id}: {self._report(id).output}" for id in [*self.unreported]
                )
                asker.conversation.add(UserMessage("", context={"subagent_reports": reports}))
            return reason
        finally:
            if running := [task for _, task in self.members.values() if task.cancel()]:
                await asyncio.wait(running)

    async def _task(
        self,
        agent: str,
        prompt: Annotated[str, "the whole job, and what to report"],
        context: Annotated[Context | None, "how much of this conversation it sees"] = None,
        background: Annotated[bool, "go on meanwhile; see task_status"] = False,
    ) -> ToolResult:
        """Hand a job to a sub-agent, which works apart and reports back. Agents: explore (files),
        research (web), plan, review."""
        id = await self._start(agent.strip().lower(), prompt, context)
        if background:
            return ToolResult(f"Started {id}. Its report comes when you end your reply.")
        await asyncio.wait([self.members[id][1]])
        return self._report(id)

    async def _status(
        self, id: str, action: Literal["poll", "wait", "stop"] = "poll"
    ) -> ToolResult:
        """Check on a sub-agent in the background, wait for it, or stop it."""
        if id not in self.members:
            known = ", ".join(self.members) or "none"
            raise GrindError(f"No sub-agent {shorten(id, 80)} was started in this turn: {known}.")
        member, task = self.members[id]
        if action == "stop":
            task.cancel()
        if action != "poll":
            await asyncio.wait([task])
        if task.done():
            return self._report(id)
        return ToolResult(f"{id} is at step {member.asker.limits.steps + 1}: {member.doing}")

    async def _start(self, name: str, prompt: str, context: Context | None) -> str:
        roster, most = self.roster, self.asker.settings.max_subagents
        if name not in roster.sheets:
            raise GrindError(f"There is no such agent. There are: {', '.join(roster.sheets)}.")
        if roster.started >= most:
            raise GrindError(f"This turn has started its {most} sub-agents. Do the rest yourself.")
        roster.started += 1
        member = SubAgent(
            f"{name}-{roster.started}", roster.sheets[name], self.asker, context, roster.show
        )
        hooks, gate = member.asker.hooks, member.asker.window.gate
        verdict = await hooks.fire("subagent_start", agent=name, prompt=prompt)
        if verdict.deny:
            raise GrindError(f"Not started: a hook said no. {verdict.deny}")
        team = Team(member.asker, roster, self.depth + 1)
        gate.hooks = roster.gate_hooks(hooks)
        inherited = [name for name in NAMES if gate.tools.pop(name, None)]
        gate.tools |= {tool.name: tool for tool in team.tools() if tool.name in inherited}
        prompt = verdict.input or prompt

        async def work() -> None:
            try:
                await member.work(prompt, verdict.context, team.converse)
            finally:
                facts = {"agent": name, "state": member.state, "report": member.report}
                stop = await hooks.fire("subagent_stop", **facts)
                withheld = stop.deny and f"A hook withheld the report. {stop.deny}"
                member.report = withheld or f"{member.report}\n{stop.context}".strip()

        member.progress("started", prompt)
        self.members[member.id] = member, asyncio.create_task(work())
        self.unreported.append(member.id)
        await asyncio.sleep(0)  # a task that is cancelled before its first step reports nothing
        return member.id

    def _report(self, id: str) -> ToolResult:
        member, task = self.members[id]
        if id in self.unreported:
            self.unreported.remove(id)
        if not task.cancelled():
            task.result()
        steps = member.asker.limits.steps
        details = {"kind": "subagent", "id": id, "state": member.state, "steps": steps}
        return ToolResult(member.report, member.state == "failed", details)
