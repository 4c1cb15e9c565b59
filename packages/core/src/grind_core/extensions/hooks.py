"""Hooks: Python callbacks and commands that are told what happens, and may step in."""

import asyncio
import inspect
import json
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, get_args

from grind_core.errors import GrindError
from grind_core.extensions.bundles import USER, Source
from grind_core.extensions.catalog import Catalog
from grind_core.extensions.game_hooks import IN_HOOK, inside_hook
from grind_core.extensions.programs import Surroundings, run_program
from grind_core.extensions.tool_lists import is_listed
from grind_core.jsonable import jsonable
from grind_core.settings.extensions import GUARDS, HookCommand, HookEvent
from grind_core.text import one_line, shorten
from grind_core.tools.tool import Json
from grind_core.trust.secrets import mask, mask_within

__all__ = ["Hook", "Hooks", "Verdict", "hook"]

LONGEST_CONTEXT = 20_000  # characters
DENIED = 2  # a command's exit status
# What `Verdict.input` replaces, and with what.
_CHANGES: dict[str, tuple[str, type]] = {
    "prompt": ("text", str),
    "before_tool": ("input", dict),
    "after_tool": ("output", str),
    "subagent_start": ("prompt", str),
}


@dataclass(frozen=True)
class Verdict:
    deny: str = ""  # the reason
    input: Any = None  # to use instead
    context: str = ""  # for the model
    approve: bool = False  # in the user's place, on `approval`


@dataclass(frozen=True)
class Hook:
    """`run` gets the event as a dict, and returns a `Verdict`, text for the model or None."""

    on: HookEvent
    run: Callable[[Json], Any]
    tools: Sequence[str] = ()
    seconds: float = 10
    name: str = ""
    may_approve: bool = True

    def __post_init__(self) -> None:
        if self.on not in get_args(HookEvent):
            raise ValueError(f"{self.on!r} is not one of {', '.join(get_args(HookEvent))}.")


def hook(
    on: HookEvent, *, tools: Sequence[str] | str = (), seconds: float = 10
) -> Callable[[Callable[[Json], Any]], Hook]:
    """Make a hook of a function, plain or async."""
    names = [tools] if isinstance(tools, str) else tools
    return lambda function: Hook(on, function, names, seconds)


class Hooks:
    def __init__(self, hooks: Iterable[Hook], about: Json, warn: Callable[[str], None]) -> None:
        self.all, self.about, self.warn = list(hooks), about, warn
        self.events = {hook.on for hook in self.all}

    def speaking_of(self, **about: Any) -> "Hooks":
        return Hooks(self.all, self.about | about, self.warn)

    async def fire(self, on: HookEvent, **facts: Any) -> Verdict:
        """In order, each seeing the input as the one before left it. The first denial ends it."""
        outcome = Verdict()
        if on not in self.events:
            return outcome
        event = mask_within(jsonable({"event": on} | self.about | facts))
        for hook in self.all:
            if hook.on != on or (hook.tools and not is_listed(facts.get("tool", ""), hook.tools)):
                continue
            verdict = await self._ask(hook, event)
            if verdict.deny:
                return Verdict(mask(verdict.deny))
            if verdict.input is not None:
                event[_CHANGES[on][0]] = verdict.input
                outcome = replace(outcome, input=verdict.input)
            context = f"{outcome.context}\n{shorten(mask(verdict.context), LONGEST_CONTEXT)}"
            approve = outcome.approve or (verdict.approve and hook.may_approve)
            outcome = replace(outcome, context=context.strip(), approve=approve)
        return outcome

    async def _ask(self, hook: Hook, event: Json) -> Verdict:
        try:
            async with asyncio.timeout(hook.seconds):
                return _as_verdict(await _call(hook.run, deepcopy(event)), hook.on)
        except TimeoutError:
            problem = f"it took more than {hook.seconds:g} s"
        except Exception as error:
            problem = str(error) if isinstance(error, GrindError) else repr(error)
        name = hook.name or getattr(hook.run, "__name__", "")
        message = mask(f"The {hook.on} hook {name} failed: {problem.rstrip('.')}.")
        self.warn(message)
        return Verdict(message if hook.on in GUARDS else "")


def configured_hooks(catalog: Catalog) -> list[Hook]:
    """The user's own come last, so that they judge the input as the others left it."""
    bundles = sorted(catalog.bundles, key=lambda bundle: bundle.source.origin == USER)
    return [_command(catalog, h, bundle.source) for bundle in bundles for h in bundle.hooks]


def _command(catalog: Catalog, command: HookCommand, source: Source) -> Hook:
    around = Surroundings(source, catalog.workspace)

    async def run(event: Json) -> Verdict | str:
        catalog.require_current(source)
        environment = around.environment(command.env) | {IN_HOOK: "1"}
        words = ["/bin/sh", "-c", command.run]
        done = await run_program(words, json.dumps(event) + "\n", source.start, environment)
        if done.status == DENIED:
            return Verdict(shorten(done.err or done.out, 2000) or "no reason given")
        if done.status:
            raise GrindError(f"exit status {done.status}. {shorten(done.err, 500)}".strip())
        if not done.out.startswith("{"):
            return done.out
        try:
            return Verdict(**json.loads(done.out))
        except (ValueError, TypeError):
            raise GrindError("its JSON may have only deny, input, context and approve") from None

    name = f"`{shorten(one_line(command.run), 60)}`"
    return Hook(command.on, run, command.tools, command.seconds, name, source.origin == USER)


def _as_verdict(given: object, on: str) -> Verdict:
    if given is None or isinstance(given, str):
        return Verdict(context=given or "")
    if not isinstance(given, Verdict):
        raise GrindError("it must return a Verdict, text or None")
    if given.input is not None and not isinstance(given.input, _CHANGES.get(on, ("", ()))[1]):
        raise GrindError(f"{on} cannot take a {type(given.input).__name__} as its input")
    deny = given.deny if isinstance(given.deny, str) else "no reason given" if given.deny else ""
    return Verdict(deny, given.input, str(given.context or ""), given.approve is True)


async def _call(function: Callable[[Json], Any], event: Json) -> Any:
    """A plain function gets a thread that can be left behind, since none can be interrupted."""
    token = inside_hook.set(True)
    try:
        value = function(event) if inspect.iscoroutinefunction(function) else None
        value = value or await _in_thread(lambda: function(event))
        return await value if inspect.isawaitable(value) else value
    finally:
        inside_hook.reset(token)


async def _in_thread(function: Callable[[], Any]) -> Any:
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return await asyncio.wrap_future(outcome)
