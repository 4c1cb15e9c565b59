"""The hooks for a completed quest and a new level. Game commands import this, so it is light."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grind_core.actions.turn import WATCHERS, Turn
from grind_core.errors import GrindError
from grind_core.game.xp import level_of
from grind_core.home import config_dir, config_path
from grind_core.vault import entries, quests

if TYPE_CHECKING:
    from grind_core.extensions.hooks import Hook
    from grind_core.settings.extensions import HookEvent

IN_HOOK = "GRIND_IN_HOOK"  # set for a hook's command
News = list[tuple["HookEvent", dict[str, Any]]]
# Set by a companion's turn, which fires its own hooks. It answers False once it is over.
listener: ContextVar[Callable[[Turn], bool] | None] = ContextVar("listener", default=None)
inside_hook = ContextVar("inside_hook", default=False)
_callbacks: list["Hook"] = []
_firing: list[threading.Thread] = []


def watch_game(*callbacks: "Hook") -> None:
    """From now on, fire the configured game hooks, and these, for what this process does."""
    _callbacks.extend(hook for hook in callbacks if hook not in _callbacks)
    if _notice not in WATCHERS:
        WATCHERS.append(_notice)


def watching() -> list["Hook"]:
    return list(_callbacks)


def news_of(turn: Turn) -> News:
    news: News = []
    for fact in turn.completed:
        if quest := quests.get(turn.db, fact.subject):
            what = {"id": quest.short, "title": quest.title, "type": quest.type}
            paid = {"skills": quest.skills, "day": fact.day, "xp": fact.payload["xp"]}
            more = {"streak": fact.payload.get("run", 0), "actor": turn.actor}
            news.append(("quest_completed", what | paid | more))
    before, xp = level_of(turn.counts_before["xp"]).number, entries.player_counts(turn.db)["xp"]
    if (level := level_of(xp).number) > before:
        news.append(("level_up", {"level": level, "before": before, "xp": xp, "actor": turn.actor}))
    return news


def _notice(turn: Turn) -> None:
    # What a hook does sets off no hook, or one could feed itself for ever.
    if turn.actor == "import" or inside_hook.get() or os.environ.get(IN_HOOK):
        return
    if (listen := listener.get()) and listen(turn):
        return
    if (_callbacks or _may_have_hooks()) and (news := news_of(turn)):
        # The thread may outlast the command, and this cannot be imported once Python is exiting.
        import concurrent.futures.thread  # noqa: F401

        earlier = _firing[-1:]
        thread = threading.Thread(name="game-hooks", target=_fire, args=(turn, news, earlier))
        _firing[:] = [thread]
        thread.start()


def _may_have_hooks() -> bool:
    """A look at the text is enough to rule them out, and costs no import."""
    plugins = config_dir() / "plugins"
    folders = [config_dir(), Path(".grind")]
    with suppress(OSError):
        folders += plugins.iterdir()
    for file in (config_path(), *(folder / "extensions.toml" for folder in folders)):
        with suppress(OSError):
            text = file.read_bytes() if file.is_file() else b""
            if b"hooks" in text and (b"quest_completed" in text or b"level_up" in text):
                return True
    return False


def _fire(turn: Turn, news: News, earlier: list[threading.Thread]) -> None:
    """In a thread, so that neither a receipt nor a screen waits for a hook."""
    import asyncio
    import logging

    from grind_core.extensions.catalog import load_catalog
    from grind_core.extensions.hooks import Hooks, configured_hooks
    from grind_core.settings import load_settings
    from grind_core.text import printable
    from grind_core.trust.secrets import conceal_environment
    from grind_core.trust.workspace import workspace_at
    from grind_core.vault import batches, open_vault

    def warn(message: str) -> None:
        logging.getLogger("grind.hooks").warning(printable(message))

    while earlier:
        earlier.pop().join()
    try:
        with open_vault(turn.db.path, clock=turn.db.now) as db:
            # The turn may be part of a larger transaction, which this waits for.
            with db.write():
                if not batches.starting_with(db, turn.batch):
                    return
            conceal_environment()
            catalog = load_catalog(db, load_settings(), workspace_at())
            for problem in catalog.unguarded:
                warn(f"Some hooks did not run. {problem}")
            about = {"workspace": catalog.workspace}
            hooks = Hooks([*configured_hooks(catalog), *_callbacks], about, warn)
            for on, facts in news:
                asyncio.run(hooks.fire(on, **facts))
    except (GrindError, OSError) as error:
        warn(f"The hooks did not run: {error}")
