"""Showing that a slow command is alive."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

TICK_SECONDS = 1.0
_line = threading.Lock()  # of two that are nested, the outer one counts


@contextmanager
def still_working(doing: str = "Working") -> Iterator[Callable[[str, int, int], None]]:
    """From its first second on, count seconds on a terminal's stderr. Print nothing inside.

    It gives a function that takes what is being done by now, how much of it is, and of how much.
    """
    latest = doing, 0, 0

    def advance(doing: str, done: int, total: int) -> None:
        nonlocal latest
        latest = doing, done, total

    if not (sys.stderr.isatty() and _line.acquire(blocking=False)):
        yield advance
        return
    over = threading.Event()

    def tick() -> None:
        for seconds in count(1):
            if over.wait(TICK_SECONDS):
                print("\r\x1b[K" * (seconds > 1), end="", file=sys.stderr, flush=True)
                return
            now, done, total = latest
            share = f" {100 * done // total}%," if total else ""
            print(f"\r{now}…{share} {seconds} s\x1b[K", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield advance
    finally:
        over.set()
        ticker.join()
        _line.release()
