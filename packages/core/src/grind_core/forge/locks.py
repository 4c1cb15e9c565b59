"""One daemon, and one worker for each job. The system frees a lock when its process dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grind_core.home import private_dir
from grind_core.vault import Vault

DAEMON = "daemon"
_TRIES, _PAUSE = 10, 0.02  # `is_held` takes a free lock for an instant


@contextmanager
def holding(db: Vault, name: str) -> Iterator[bool]:
    """Yields whether the lock was free."""
    with open(_path(db, name), "a") as file:
        for _ in range(_TRIES):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(_PAUSE)
        else:
            yield False
            return
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        try:
            yield True
        finally:
            file.truncate(0)


def is_held(db: Vault, name: str) -> bool:
    with open(_path(db, name), "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def daemon_pid(db: Vault) -> int | None:
    written = _path(db, DAEMON).read_text().strip() if is_held(db, DAEMON) else ""
    return int(written) if written else None


def _path(db: Vault, name: str) -> Path:
    return private_dir(db.path.parent / "locks") / f"forge-{name}"
