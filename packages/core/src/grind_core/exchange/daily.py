"""The rolling daily backup. Every command asks whether one is due, so this imports little."""

import os
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from grind_core.errors import GrindError
from grind_core.vault.connection import DamagedVault, Vault, damage_mark

LARGEST_IN_PLACE = 1_000_000  # bytes. Up to here a copy is quicker than starting a process


def back_up_if_due(db: Vault) -> None:
    """Start the day's backup, from the vault's second day on. Long-lived programs call it often."""
    stamp, now = db.path.with_name("backup-day"), db.now()
    today = str(now.astimezone().date())
    with suppress(OSError):  # a full disk must not stop a look at the game; doctor tells of it
        last = stamp.read_bytes() if stamp.exists() else None
        if last == today.encode():
            return
        stamp.write_text(today)
        if last is None:
            return
        if db.path.stat().st_size <= LARGEST_IN_PLACE:
            back_up(db.path, now)
        else:
            _start_in_background(db.path, now)
    if damage_mark(db.path).exists():
        raise DamagedVault(db.path, "today's backup found a fault in it")


def back_up(vault: Path, now: datetime) -> None:
    import sqlite3

    from grind_core.vault import backups

    with suppress(GrindError, sqlite3.DatabaseError):
        try:
            fresh = backups.take(vault, "daily", now)
        except DamagedVault:
            damage_mark(vault).touch()
        else:
            backups.expire(vault, fresh, days_kept())


def days_kept() -> int:
    """Read without the other settings, whose library costs more than a small backup does."""
    from grind_core.config import BACKUP_DAYS, config_error, read_config

    days = str(read_config().get("backup_days", BACKUP_DAYS))
    if not days.isdecimal() or not int(days):
        raise config_error("backup_days", "give a whole number of days, 1 or more")
    return int(days)


def _start_in_background(vault: Path, now: datetime) -> None:
    # -P keeps the working folder, which may be anyone's, off the import path.
    command = [sys.executable, "-P", "-m", __name__, str(vault.resolve()), now.isoformat()]
    detached = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    child = os.posix_spawn(sys.executable, command, os.environ, file_actions=detached, setpgroup=0)
    os.setpriority(os.PRIO_PROCESS, child, 10)


if __name__ == "__main__":
    back_up(Path(sys.argv[1]), datetime.fromisoformat(sys.argv[2]))
