"""A turn of the companion with nobody watching. Only workers import this."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Any, NamedTuple

from grind_core.agent import archive, run_agent
from grind_core.agent.choice import OFFLINE, chosen_model
from grind_core.agent.events import Event
from grind_core.agent.offline import Offline
from grind_core.errors import GrindError
from grind_core.extensions.closing import close_extensions
from grind_core.forge.inbox import Desk
from grind_core.models.endpoint import close_connections
from grind_core.models.messages import Call, Text, UserMessage
from grind_core.models.provider import ModelInfo, OnDelta, Reply, Request
from grind_core.settings import Settings
from grind_core.vault import Vault, conversations

NO_MODEL = "No model is connected. `grind setup` connects one, and keeps its key in the keyring."


class Ending(NamedTuple):
    said: str = ""  # after its last call
    problem: str = ""


class _Again(Offline):
    """Makes the call that waited in the inbox, so that the model need not write it out twice."""

    def __init__(self, call: Call) -> None:
        super().__init__()
        self.calls = [call]

    async def describe(self) -> ModelInfo:
        return ModelInfo(window=1 << 30)  # nothing is sent anywhere, so nothing needs compacting

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        return Reply([self.calls.pop() if self.calls else Text("That was the waiting call.")])


def conversation_for(db: Vault, id: str | None, actor: str, title: str) -> tuple[str, bool]:
    """The one that the work had, or a new one, and whether anything was said in it."""
    with suppress(GrindError):  # the user may have deleted it
        if id:
            return id, conversations.find(db, id).messages > 0
    id = archive.create(db, actor)
    conversations.update(db, id, title=conversations.as_title(title))
    return id, False


async def close_all() -> None:
    await close_extensions()
    await close_connections()


async def unattended_turn(
    db: Vault,
    settings: Settings,
    message: UserMessage,
    desk: Desk | None = None,
    enough: Callable[[Event], bool] = lambda event: False,
    **options: Any,
) -> Ending:
    """Run until the turn ends, the desk parks it, or an event is `enough`."""
    try:
        if chosen_model(settings) == OFFLINE:
            return Ending(problem=NO_MODEL)
    except GrindError as error:
        return Ending(problem=str(error))

    async def run(given: UserMessage, stop: Callable[[Event], bool], **more: Any) -> Ending:
        said = problem = ""
        events = run_agent(given, settings=settings, db=db, approve=desk, **options, **more)
        async with aclosing(events):
            async for event in events:
                if (task := asyncio.current_task()) and task.cancelling():
                    enough(event)  # which counts what was spent
                    continue  # a stopped turn raises its cancellation after its last event
                if stop(event) or (desk and desk.parked):
                    return Ending(said.strip())
                if event.type == "text-delta":
                    said += event.text
                elif event.type == "tool-call":
                    said = ""
                elif event.type == "error" or event.type == "notice":
                    problem = event.message
                elif event.type == "done" and event.reason != "end":
                    return Ending(said.strip(), problem or f"The turn ended: {event.reason}.")
        return Ending(said.strip())

    if desk and desk.answered:
        asked = desk.answered.request
        ending = await run(
            UserMessage("The call that was not run waited for the user, who has now answered."),
            lambda event: event.type == "tool-result",
            provider=_Again(Call("", asked["tool"], asked["input"])),
        )
        desk.answered = None
        if ending.problem or desk.parked:
            return ending
    return await run(message, enough)
