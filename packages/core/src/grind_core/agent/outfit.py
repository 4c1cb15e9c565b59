"""Fitting a turn out with what the user added: tools, hooks, commands, sub-agents and a trace."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

from grind_core.actions.turn import Turn
from grind_core.agent.checklist import checklist, out_of_view
from grind_core.agent.events import Notice
from grind_core.agent.team import Roster, Team
from grind_core.agent.tracing import open_trace
from grind_core.agent.watched import WatchedAsker
from grind_core.errors import GrindError
from grind_core.extensions import agent_skills, closing, game_hooks
from grind_core.extensions.catalog import load_catalog
from grind_core.extensions.commands import expand
from grind_core.extensions.declared import declared_tools
from grind_core.extensions.hooks import Hook, Hooks, configured_hooks
from grind_core.extensions.tool_hooks import gate_hooks, joined
from grind_core.extensions.tool_lists import narrow, slips
from grind_core.models.messages import Message, UserMessage
from grind_core.tools.executor import GateHooks
from grind_core.tools.tool import Tool

GivenHooks = GateHooks | Iterable[Hook] | None


class Outfit:
    def __init__(self, asker: WatchedAsker, hooks: GivenHooks = None) -> None:
        self.asker, self.gate, self.held = asker, asker.window.gate, asker.conversation
        gate, relay = self.gate, asker.relay
        self.catalog = load_catalog(gate.db, gate.settings, gate.workspace)
        self.catalog.require_guards()
        own, given = (hooks, []) if isinstance(hooks, GateHooks) else (GateHooks(), hooks or [])
        every = [*configured_hooks(self.catalog), *game_hooks.watching(), *given]
        about = {"conversation": self.held.id, "workspace": gate.workspace, "actor": gate.actor}
        self.hooks = asker.hooks = Hooks(every, about, self._warn)
        asker.trace = open_trace(gate.db, gate.settings, self.held.id, relay.emit)
        asker.trace.note("start", agent=gate.actor, parent="")
        asker.hook_news = self._fire_game_hooks
        relay.tap = asker.trace.hear if asker.trace.sinks else None
        roster = Roster(self.catalog.subagents, relay.pass_on, lambda h: joined(gate_hooks(h), own))
        gate.hooks = roster.gate_hooks(self.hooks)
        self.team = Team(asker, roster)
        self._game_news: game_hooks.News = []
        self._command: dict[str, str] = {}
        self._is_over = False

    async def __aenter__(self) -> Self:
        game_hooks.watch_game()
        game_hooks.listener.set(self._hear_game)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._is_over = True
        await self._fire_game_hooks()

    async def prepare(
        self, given: list[Message], servers: Mapping[str, Any] | None
    ) -> list[Message]:
        """Give the gate its tools, and return the messages as hooks and commands made them."""
        for problem in self.catalog.problems:
            self._warn_once(problem)
        said, only = [await self._begin_conversation()], list[list[str]]()
        prepared: list[Message] = []
        for message in given:
            if isinstance(message, UserMessage):
                message = await self._submit(message, said, only)
            prepared.append(message)
        if isinstance(last := prepared[-1], UserMessage) and any(said):
            context = last.context | {"hook": "\n".join(filter(None, said))}
            prepared[-1] = replace(last, context=context)
        await self._equip(servers, only)
        return prepared

    async def _submit(
        self, message: UserMessage, said: list[str], only: list[list[str]]
    ) -> UserMessage:
        verdict = await self.hooks.fire("prompt", text=message.text)
        if verdict.deny:
            raise GrindError(f"A hook refused the message. {verdict.deny}")
        said.append(verdict.context)
        message = message if verdict.input is None else replace(message, text=verdict.input)
        self.asker.trace.note("prompt", text=message.text)
        if command := expand(message.text, self.catalog, self.gate.level()):
            only.append(command.tools)
            if command.is_outside:
                self.held.update(outside=True)
            self._command = {"command": command.instructions}
            return replace(message, context=message.context | self._command)
        return message

    async def _begin_conversation(self) -> str:
        hooks, id = self.hooks, self.held.id
        if id in closing.endings or not hooks.events & {"conversation_start", "conversation_end"}:
            return ""
        verdict = await hooks.fire("conversation_start", resumed=bool(self.held.row.messages))
        if verdict.deny:
            raise GrindError(f"A hook refused the conversation. {verdict.deny}")
        later = Hooks(hooks.all, hooks.about, logging.getLogger("grind.hooks").warning)
        closing.endings[id] = asyncio.get_running_loop(), lambda: later.fire("conversation_end")
        return verdict.context

    async def _equip(self, servers: Mapping[str, Any] | None, only: list[list[str]]) -> None:
        gate, window, catalog = self.gate, self.asker.window, self.catalog
        skills = agent_skills.for_the_model(catalog.agent_skills)
        added: list[Tool] = [*self.team.tools(), checklist, agent_skills.loader(skills)]
        for tool in declared_tools(catalog):
            if tool.name in gate.tools or any(tool.name == other.name for other in added):
                self._warn_once(f"The tool {tool.name} is not used: one of Grind's has that name.")
            else:
                added.append(tool)
        if servers or catalog.servers:
            from grind_core.extensions.mcp_tools import mcp_tools, servers_of

            added += await mcp_tools(
                catalog, servers_of(catalog, servers), gate.level(), self._warn
            )
        added = [tool for tool in added if tool.name not in gate.tools]
        tools = [*gate.tools.values(), *added]
        self._mention_slips([tool.name for tool in tools])
        for allowed in (gate.settings.allowed_tools, *only):
            tools = narrow(tools, allowed, gate.settings.denied_tools)
        gate.tools = {tool.name: tool for tool in tools}
        window.deferred = {*window.deferred, *(tool.name for tool in added)}
        index = agent_skills.index(skills)
        window.topics = lambda seen: {
            "agent_skills": index if "agent_skill" in seen.gate.tools else "",
            "checklist": out_of_view(seen.conversation),
            **(self._command if seen is window else {}),  # told again after a compaction
        }

    def _mention_slips(self, tools: list[str]) -> None:
        lists = {
            "allowed_tools": self.gate.settings.allowed_tools,
            "denied_tools": self.gate.settings.denied_tools,
            "A hook": [name for hook in self.hooks.all for name in hook.tools],
        }
        for where, names in lists.items():
            for name, meant in slips(names, tools):
                self._warn_once(f"{where} names {name}, which is no tool. Did you mean {meant}?")

    def _hear_game(self, turn: Turn) -> bool:
        if not self._is_over and self.hooks.events & {"quest_completed", "level_up"}:
            self._game_news += game_hooks.news_of(turn)
        return not self._is_over

    async def _fire_game_hooks(self) -> str:
        said = []
        while self._game_news:
            on, facts = self._game_news.pop(0)
            said.append((await self.hooks.fire(on, **facts)).context)
        return "\n".join(filter(None, said))

    def _warn(self, message: str) -> None:
        self.asker.relay.emit(Notice("extension", message))

    def _warn_once(self, message: str) -> None:
        if message not in (warned := _warned_in(self.held.id)):
            warned.add(message)
            self._warn(message)


@lru_cache(maxsize=64)
def _warned_in(conversation: str) -> set[str]:
    return set()
