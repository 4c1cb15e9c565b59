"""The daemon: running it, starting it and stopping it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from grind_core.errors import GrindError
from grind_core.exchange.daily import back_up_if_due
from grind_core.forge.journal import last_lines, note
from grind_core.forge.locks import DAEMON, daemon_pid, holding, is_held
from grind_core.vault import Vault, open_vault

PATIENCE_SECONDS = 30
BACKUP_EVERY = 600  # seconds between asking whether one is due


def serve(path: Path) -> None:
    """Run until TERM, INT or HUP."""
    from grind_core.forge.engine import Forge
    from grind_core.forge.jobs import Crew

    stop, crew = threading.Event(), Crew()
    leaving: list[int] = []

    def leave(number: int, frame: object) -> None:
        leaving.append(number)
        threading.Thread(target=stop.set).start()  # this thread may hold the event's lock

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, leave)
    with open_vault(path) as first, holding(first, DAEMON) as mine:
        if not mine:
            raise GrindError(f"The daemon is already running, as process {daemon_pid(first)}.")
        note(first, f"The daemon started, as process {os.getpid()}")
        first.close()
        try:
            while not leaving:
                stop.clear()
                with open_vault(path) as db:
                    Forge(db).run(stop, crew, _chores(db, stop))
                crew.stop()
        finally:
            crew.stop()
            note(first, "The daemon stopped")


def start(db: Vault) -> int:
    from grind_core.forge.jobs import start_process

    process = start_process(db, "daemon")
    _wait_until(lambda: process.poll() is not None or daemon_pid(db) is not None)
    if pid := daemon_pid(db):
        return pid
    process.kill()
    raise GrindError("\n".join(["The daemon did not start.", *last_lines(db, 3)]))


def stop(db: Vault) -> int | None:
    """Returns the process that it was, if one ran."""
    if pid := daemon_pid(db):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        if not _wait_until(lambda: not is_held(db, DAEMON)):
            raise GrindError(f"The daemon, process {pid}, was told to stop but is still running.")
    return pid


def _chores(db: Vault, stop: threading.Event) -> Callable[[], bool]:
    """Keeps up the backups, and ends the loop if a restore has put another file in place."""
    opened, next_backup = db.path.stat(), 0.0

    def was_replaced() -> bool:
        nonlocal next_backup
        if not os.path.samestat(opened, db.path.stat()):
            stop.set()
        elif time.monotonic() > next_backup:
            next_backup = time.monotonic() + BACKUP_EVERY
            back_up_if_due(db)
        return stop.is_set()

    return was_replaced


def _wait_until(holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


if __name__ == "__main__":
    try:
        serve(Path(sys.argv[1]))
    except GrindError as error:
        sys.exit(str(error))
