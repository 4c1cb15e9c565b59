"""Showing that a slow command is alive."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

TICK_SECONDS = 1.0


@contextmanager
def still_working(doing: str = "Working") -> Iterator[None]:
    """From its first second on, count seconds on a terminal's stderr. Print nothing inside."""
    if not sys.stderr.isatty():
        yield
        return
    over = threading.Event()

    def tick() -> None:
        for seconds in count(1):
            if over.wait(TICK_SECONDS):
                print("\r\x1b[K" * (seconds > 1), end="", file=sys.stderr, flush=True)
                return
            print(f"\r{doing}… {seconds} s", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        over.set()
        ticker.join()
