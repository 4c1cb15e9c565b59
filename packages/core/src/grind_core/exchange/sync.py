"""Joining several devices through a folder that something else keeps in step.

A device takes what the others wrote, and adds to its own file whatever it holds that no file does.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from grind_core.actions.turn import Look, load_calendar
from grind_core.errors import GrindError
from grind_core.exchange.conflicts import EDITS, Conflict, conflicts_with
from grind_core.exchange.haul import Skipped
from grind_core.exchange.shared_folder import SharedFolder
from grind_core.game.days import Calendar
from grind_core.vault import Vault, drafts, entries, incoming, ledger, merging


class Synced(NamedTuple):
    folder: Path
    device: str
    other_files: int
    received: int  # changes, each a batch
    sent: int
    xp: int
    skipped: list[Skipped]
    conflicts: list[Conflict]


def sync(db: Vault, folder: Path | None = None, calendar: Calendar | None = None) -> Synced:
    """Take what the other devices wrote, and write what they lack. The folder is remembered."""
    folder, seen = _chosen(db, folder), Look(db, calendar or load_calendar())
    today, week_start = seen.today, seen.calendar.week_start
    with _one_at_a_time(db), incoming.receiving(db):
        with db.write():
            device = ledger.device_id(db)
        shared, marks = SharedFolder(db, folder, device), db.local("sync_marks", {})
        mark = marks.get("ledger") or [0]
        # Everything up to the marks was exchanged last time, if both sides still start that way.
        is_known = ledger.bookmark(db, mark[0]) == mark and shared.skip(marks.get("files"))
        incoming.add(db, shared.read())
        unsent = f"rowid > ? AND rowid NOT BETWEEN ? AND ? AND {incoming.set_aside_known(db)}"
        work, reach = merging.work_of_merge(db), incoming.highest_counter(db)
        with drafts.changing(db, today, week_start, work=work, reach=reach):
            before, edits = entries.player_counts(db)["xp"], incoming.unknown(db, EDITS)
            last_own = merging.merge(db, today, week_start)
            exchanged = min(mark[0], last_own) if is_known else 0
            rows = exchanged, last_own + 1, ledger.bookmark(db)[0]  # the last two were just read
            xp = entries.player_counts(db)["xp"] - before
            received = merging.batches_after(db, last_own)
            conflicts = conflicts_with(db, edits, device, unsent, *rows)
        with db.read():
            mark, sent = ledger.bookmark(db), shared.write(unsent, *rows)
        with db.write():
            db.set_local("sync_folder", str(folder))
            db.set_local("sync_marks", {"ledger": mark, "files": shared.marks()})
    return Synced(folder, device, shared.others, received, sent, xp, shared.skipped, conflicts)


def _chosen(db: Vault, folder: Path | None) -> Path:
    remembered = db.local("sync_folder")
    if not folder and not remembered:
        raise GrindError("Name a folder that your devices share: grind sync ~/Sync/grind")
    chosen = (folder or Path(remembered)).expanduser().absolute()
    # A known folder that has gone is a drive that is not mounted. A new one there would hide that.
    if not chosen.exists() and str(chosen) != remembered and chosen.parent.is_dir():
        chosen.mkdir(mode=0o700)
    if not chosen.is_dir():
        raise GrindError(f"{chosen} is not a folder. Mount or make it, or name another.")
    return chosen


@contextmanager
def _one_at_a_time(db: Vault) -> Iterator[None]:
    """Two syncs of one vault would write to one file."""
    with db.path.with_name("sync.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
