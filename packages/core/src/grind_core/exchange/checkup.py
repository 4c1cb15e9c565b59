"""What `grind doctor` can find out about the vault, its backups and its sync."""

import stat
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from grind_core.actions.turn import Look, load_calendar
from grind_core.errors import GrindError
from grind_core.game.days import Calendar
from grind_core.text import counted
from grind_core.vault import Vault, backups, drafts, ledger, projection
from grind_core.vault.connection import DamagedVault, damage_mark


class Finding(NamedTuple):
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str
    cure: str = ""


def check_vault(db: Vault, mend: bool = False) -> Iterator[Finding]:
    try:
        backups.check(db.path)
    except DamagedVault:
        with suppress(OSError):
            damage_mark(db.path).touch()
        raise
    holds = backups.contents(db.path)
    sizes = f"{counted(holds.quests, 'quest')}, {counted(holds.facts, 'fact')}"
    yield Finding("vault", "ok", f"{db.path} is sound: {sizes}.")
    if not _totals_follow_facts(db, mend):
        detail = "The totals and lists did not follow from the facts"
        if mend:
            yield Finding("vault", "ok", f"{detail}, and were worked out again.")
        else:
            yield Finding("vault", "problem", f"{detail}.", "`grind doctor --mend` rebuilds them.")
    if stat.S_IMODE(db.path.stat().st_mode) & 0o077:
        yield Finding("vault", "warning", "Other users may read it.", f"chmod 600 {db.path}")


def check_backups(db: Vault) -> Iterator[Finding]:
    known, folder = backups.listed(db.path), backups.folder_for(db.path)
    cure = "`grind backup` takes one, or says why it cannot."
    if not known:
        yield Finding("backups", "warning", "There is no backup yet.", cure)
        return
    newest = f"{known[0].taken.astimezone():%Y-%m-%d %H:%M}"
    if not _is_sound(known[0].path):
        yield Finding("backups", "problem", f"The newest, of {newest}, is damaged.", cure)
    elif db.now() - known[0].taken > timedelta(days=2):
        yield Finding("backups", "warning", f"The newest is from {newest}.", cure)
    else:
        yield Finding("backups", "ok", f"{len(known):,} in {folder}, the newest from {newest}.")
    for held in (one for one in known if one.reason == backups.HELD):
        detail = f"{held.path.name} has changes that the vault lacks, so it has not expired."
        yield Finding("backups", "warning", detail, "Restore it if you miss them, or delete it.")


def check_sync(db: Vault) -> Iterator[Finding]:
    folder = db.local("sync_folder")
    if folder and Path(folder).is_dir():
        yield Finding("sync", "ok", f"Through {folder}.")
    elif folder:
        cure = "Mount it, or name another with `grind sync FOLDER`."
        yield Finding("sync", "warning", f"The folder {folder} is not there.", cure)


def _is_sound(backup: Path) -> bool:
    try:
        backups.check(backup)
    except DamagedVault:
        return False
    return True


def _totals_follow_facts(db: Vault, mend: bool) -> bool:
    try:
        seen = Look(db, load_calendar())
    except GrindError:  # the settings have a check of their own
        seen = Look(db, Calendar())
    today, week_start = seen.today, seen.calendar.week_start
    same = drafts.totals_follow_facts(db, today, week_start)
    if mend and not same:
        with drafts.changing(db, today, week_start, work=ledger.bookmark(db)[0], reach=0):
            projection.rebuild(db, today, week_start)
    return same
