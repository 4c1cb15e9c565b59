"""Taking a backup by hand, and going back to one."""

import os
import tempfile
from datetime import datetime
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.exchange.daily import days_kept
from grind_core.exchange.exporting import export
from grind_core.exchange.files import replacing
from grind_core.home import private_dir
from grind_core.text import counted
from grind_core.vault import Clock, Vault, backups, open_vault, rules, trust
from grind_core.vault.backups import Contents
from grind_core.vault.connection import DamagedVault, damage_mark

# What this machine allows and has spent. A restore leaves these as they are now.
NEVER_RESTORED = ("local", "trust_log", "standing_answers", "grants", "usage")


class Listed(NamedTuple):
    number: int
    path: Path
    taken: datetime
    reason: str
    holds: Contents | None  # None when it cannot be read


class Plan(NamedTuple):
    backup: Path
    holds: Contents
    present: Contents | None  # None when the vault is damaged or missing
    warning: str | None


class Restored(NamedTuple):
    backup: Path
    holds: Contents
    previous: Path | None  # the vault as it was
    notes: list[str]


def back_up(db: Vault, target: Path | None = None) -> Path:
    """Into the rolling folder, or to a file or folder of the user's, where it never expires."""
    if not target:
        fresh = backups.take(db.path, "manual", db.now())
        backups.expire(db.path, fresh, days_kept())
        return fresh.path
    if target.is_dir():
        target /= f"grind-{db.now().astimezone():%Y-%m-%d-%H%M%S}.db"
    elif not target.suffix and not target.exists():
        raise GrindError(f"There is no folder {target}. Make it, or name a file: {target}.db")
    if target.exists():
        raise GrindError(f"{target} already exists. Give a new name, or a folder.")
    if not target.parent.is_dir():
        raise GrindError(f"There is no folder {target.parent}. Make it first, or name another.")
    backups.copy(db.path, target)
    return target


def list_backups(vault: Path) -> list[Listed]:
    def holds(path: Path) -> Contents | None:
        try:
            return backups.contents(path)
        except GrindError:
            return None

    return [
        Listed(number, one.path, one.taken.astimezone(), one.reason, holds(one.path))
        for number, one in enumerate(backups.listed(vault), 1)
    ]


def plan_restore(vault: Path, named: str, clock: Clock) -> Plan:
    """Find a backup by its number, its name or its path, and say what going back would cost."""
    backup = _find(vault, named)
    if vault.exists() and backup.samefile(vault):
        raise GrindError("That is the vault itself. `grind restore` lists the backups.")
    try:
        backups.check(backup)
        holds = backups.contents(backup)
    except DamagedVault as damaged:
        raise GrindError(
            f"{backup} is damaged or is no backup ({damaged.problem}), so nothing was restored. "
            "`grind restore` lists the backups, and `grind import` reads an export."
        ) from None
    present, warning = _present(vault, clock), None
    lost = backups.facts_only_in(vault, backup) if present else 0
    if present and (lost or present.conversations > holds.conversations):
        warning = (
            f"This backup has {describe(holds)}. The vault has {describe(present)}, "
            f"and {counted(lost, 'change')} that the backup lacks."
        )
    return Plan(backup, holds, present, warning)


def restore(vault: Path, plan: Plan, clock: Clock) -> Restored:
    """Replace the vault, after keeping it. Trust and grants stay as they are on this machine."""
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=private_dir(vault.parent)) as scratch:
        draft = Path(scratch, "vault.db")
        backups.copy(plan.backup, draft, is_sound=True)
        with open_vault(draft, clock=clock) as old:
            old.sql.execute("PRAGMA journal_mode = WAL")
            allowed, has_rules = _allowances(old), bool(rules.rules.first(old, status="on"))
            synced_through = old.local("sync_folder")
            rules.disarm(old, "the vault was restored")
        backups.carry_over(NEVER_RESTORED, vault if plan.present else None, draft)
        rescued = None if plan.present else _rescue(vault, clock)
        if plan.present:
            previous: Path | None = backups.take(
                vault, "before-restore", clock(), is_sound=True
            ).path
            with open_vault(draft) as old, open_vault(vault) as live:
                old.sql.backup(live.sql)  # in place, so that a running chat sees it too
        else:
            previous = _set_aside(vault, clock())
            os.replace(draft, vault)
    with open_vault(vault, clock=clock) as db:
        db.set_local("sync_marks", {})  # they describe the old ledger
        notes = []
        if allowed != _allowances(db):
            notes.append(
                f"Trust is at level {trust.trust_level(db)}. The backup's level and grants were "
                "not restored: `grind trust` sets them."
            )
        if has_rules:
            notes.append("The backup's rules are paused until you resume them: see `grind forge`.")
        if rescued:
            notes.append(
                "The damaged vault's game could still be read. To add what the backup lacks: "
                f"grind import {quote(str(rescued))}"
            )
        if db.local("sync_folder"):
            notes.append("The next sync brings back any later changes that its folder holds.")
        elif synced_through:
            notes.append(f"Sync is off. To join again: grind sync {quote(str(synced_through))}")
    return Restored(plan.backup, plan.holds, previous, notes)


def describe(holds: Contents) -> str:
    chats = counted(holds.conversations, "conversation")
    return f"{counted(holds.quests, 'quest')}, {holds.xp:,} XP and {chats}"


def _find(vault: Path, named: str) -> Path:
    known = backups.listed(vault)
    number = "1" if named == "latest" else named
    if number in (str(n) for n in range(1, len(known) + 1)):
        return known[int(number) - 1].path
    for path in (Path(named).expanduser(), backups.folder_for(vault) / named):
        if path.is_file():
            return path
    raise GrindError(f'There is no backup "{named}". `grind restore` lists them.')


def _present(vault: Path, clock: Clock) -> Contents | None:
    if not vault.exists():
        return None
    try:
        open_vault(vault, clock=clock).close()
        backups.check(vault)
        return backups.contents(vault)
    except DamagedVault:
        return None


def _rescue(vault: Path, clock: Clock) -> Path | None:
    """Export a damaged vault, if the damage has spared its game."""
    if not vault.exists():
        return None
    file = vault.with_name(f"rescued-{clock().astimezone():%Y%m%d-%H%M%S}.json")
    try:
        with open_vault(vault, clock=clock, to_rescue=True) as db, replacing(file) as out:
            export(db, out)
    except Exception:  # damaged pages can hold anything, and must not stop the restore
        return None
    return file


def _set_aside(vault: Path, now: datetime) -> Path | None:
    """Move a damaged vault away with its log, which would otherwise be played into the new one."""
    kept = vault.with_name(f"damaged-{now.astimezone():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}.db")
    for ending in ("", "-wal", "-shm"):
        if os.path.exists(f"{vault}{ending}"):
            os.replace(f"{vault}{ending}", f"{kept}{ending}")
    damage_mark(vault).unlink(missing_ok=True)
    return kept if kept.exists() else None


def _allowances(db: Vault) -> object:
    return trust.trust_level(db), trust.grants(db), trust.standing_answers(db)
