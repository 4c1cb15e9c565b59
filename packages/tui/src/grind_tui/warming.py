"""Loading the history, the agent and its SDK behind the first frame."""

import asyncio
import gc
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from grind_tui.session import Session

# Importing holds the interpreter's lock. Handing it over this often keeps typing smooth.
SWITCH_SECONDS, USUAL_SWITCH_SECONDS = 0.0003, 0.005
_FOR_READING = (
    "grind_core.agent.choice",
    "grind_tui.delegating",
    "grind_tui.widgets.transcript.markdown",
    "grind_tui.widgets.transcript.scribe",
)
_FOR_TALKING = (
    "grind_core.agent.attachments",
    "grind_core.extensions.commands",
    "grind_tui.screens.dialogs.approval",
)


def behind(load: Callable[[Session], None], session: Session) -> asyncio.Event:
    """Run in a thread. The event is set when it has finished, well or not."""
    loop, is_loaded = asyncio.get_running_loop(), asyncio.Event()

    def work() -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        with suppress(Exception):  # whoever needs it will meet the same trouble, and report it
            load(session)
        sys.setswitchinterval(USUAL_SWITCH_SECONDS)
        with suppress(RuntimeError):  # the app has closed
            loop.call_soon_threadsafe(is_loaded.set)

    # A daemon, so that quitting never waits for an import.
    threading.Thread(target=work, name="loading", daemon=True).start()
    return is_loaded


def load_for_reading(session: Session) -> None:
    _ = session.settings
    for module in _FOR_READING:
        import_module(module)


def load_for_talking(session: Session) -> None:
    try:
        from grind_core.agent import warm_up
        from grind_tui.widgets.transcript.receipts import receipt_reader

        for module in _FOR_TALKING:
            import_module(module)
        warm_up(session.settings)
        receipt_reader()
        if anyio := sys.modules.get("anyio"):  # an SDK's first request would load its backend
            anyio.run(anyio.sleep, 0)
    finally:
        if not gc.isenabled():  # `grind` starts without the collector
            gc.freeze()
            gc.enable()
