"""Loading the agent and its SDK behind the first frame."""

import asyncio
import gc
import sys
import threading
from contextlib import suppress

from grind_core.settings import Settings

# Importing holds the interpreter's lock. Handing it over this often keeps typing smooth.
SWITCH_SECONDS = 0.0003


def warm_behind(settings: Settings) -> asyncio.Event:
    """The event is set when a turn can start without importing anything slow."""
    loop, is_warm = asyncio.get_running_loop(), asyncio.Event()

    def warm() -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        with suppress(Exception):  # the turn will meet the same trouble, and report it
            _load(settings)
        sys.setswitchinterval(max(usual, 0.005))
        if not gc.isenabled():  # `grind` starts without the collector
            gc.freeze()
            gc.enable()
        with suppress(RuntimeError):  # the app has closed
            loop.call_soon_threadsafe(is_warm.set)

    # A daemon, so that quitting never waits for an import.
    threading.Thread(target=warm, name="warm-up", daemon=True).start()
    return is_warm


def _load(settings: Settings) -> None:
    from grind_core.agent import attachments, warm_up  # noqa: F401
    from grind_tui.widgets.transcript import markdown, scribe  # noqa: F401
    from grind_tui.widgets.transcript.calls import receipt_reader

    warm_up(settings)
    receipt_reader()
