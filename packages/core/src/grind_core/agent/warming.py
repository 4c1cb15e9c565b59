"""Doing the slow parts of a first turn ahead of time."""

from contextlib import suppress
from pathlib import Path

from grind_core.agent import choice
from grind_core.agent.conversation import Conversation
from grind_core.agent.on_demand import finder
from grind_core.agent.prompt import context_now
from grind_core.agent.run import BUILT_IN
from grind_core.errors import GrindError
from grind_core.extensions.catalog import load_catalog
from grind_core.models.lookup import knock
from grind_core.models.messages import UserMessage
from grind_core.models.prices import listing
from grind_core.models.wire import RemoteModel
from grind_core.settings import Settings
from grind_core.tools.executor import Gate
from grind_core.vault import Vault


def warm_up(settings: Settings) -> None:
    """Load the SDK and the tools, sending nothing. Call it in a thread."""
    with suppress(GrindError):  # the turn itself will report it
        model = choice.connect(choice.chosen_model(settings), settings)
        if isinstance(model, RemoteModel):
            model.endpoint.warm()
            listing(model.endpoint.provider, model.model)
    for tool in (*BUILT_IN, finder(list)):
        _ = tool.schema


async def get_ready(
    db: Vault, settings: Settings, conversation: str | None, workspace: Path
) -> None:
    """Ask the provider about the model, and encode the history. None of that is sent."""
    model = choice.connect(choice.chosen_model(settings), settings)
    gate = Gate(db, settings, BUILT_IN, workspace=workspace)
    context_now(gate)  # the day's first works out where each habit stands
    load_catalog(db, settings, gate.workspace)
    if not isinstance(model, RemoteModel):
        return
    info = await choice.describe(db, model)
    if conversation:
        held = Conversation(db, conversation)
        history = list(held.in_view())
        while history and not isinstance(history[-1], UserMessage):  # as a request ends
            history.pop()
        audience = held.audience(model.name, settings.context_window or info.window)
        model.encode_turns(held.recollection.repaired(history, audience), held.id)
    await knock(model.endpoint, model.model)
