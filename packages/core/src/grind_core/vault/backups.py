"""Whole copies of the vault, made with SQLite's backup API and checked before they count."""

import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.home import private_dir
from grind_core.vault import migrations
from grind_core.vault.connection import BUSY_SECONDS, DamagedVault, damage_in, is_damage
from grind_core.vault.projection import TABLES as PROJECTIONS

HELD = "held"  # past its date, but the only copy of some part of the game
_NAME = re.compile(r"vault-(\d{8}T\d{6}Z)-(?:\d+-)?([a-z-]+)\.db")


class Backup(NamedTuple):
    path: Path
    taken: datetime
    reason: str


class Contents(NamedTuple):
    quests: int
    facts: int
    xp: int
    conversations: int


def folder_for(vault: Path) -> Path:
    return vault.parent / "backups"


def listed(vault: Path) -> list[Backup]:
    """Newest first. Files that Grind did not name are the user's, and are left out."""
    named = ((path, _NAME.fullmatch(path.name)) for path in folder_for(vault).glob("vault-*.db"))
    found = [Backup(path, datetime.fromisoformat(m[1]), m[2]) for path, m in named if m]
    return sorted(found, key=lambda one: (one.taken, one.path.name), reverse=True)


def take(vault: Path, reason: str, now: datetime, *, is_sound: bool = False) -> Backup:
    folder, now = private_dir(folder_for(vault)), now.astimezone(UTC).replace(microsecond=0)
    stem = f"vault-{now:%Y%m%dT%H%M%SZ}"
    path = folder / f"{stem}-{len(list(folder.glob(stem + '*'))) + 1:02}-{reason}.db"
    copy(vault, path, is_sound=is_sound)
    os.utime(path, (now.timestamp(), now.timestamp()))
    return Backup(path, now, reason)


def copy(source: Path, target: Path, *, is_sound: bool = False) -> None:
    """The target appears whole and sound, in one file, or not at all.

    If the source has just passed its check, the copy's pages are read but its indexes not compared.
    """
    handle, draft = tempfile.mkstemp(".part", ".vault-", target.parent)
    os.close(handle)
    try:
        with reading(source) as original, closing(sqlite3.connect(draft)) as duplicate:
            original.backup(duplicate)
            duplicate.execute("PRAGMA journal_mode = DELETE")
            if not (is_sound and duplicate.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"):
                _require_sound(duplicate, source)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)


def check(path: Path) -> None:
    """Raises DamagedVault for any fault in a page or an index."""
    with reading(path) as sql:
        _require_sound(sql, path)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(_read_only(path), timeout=BUSY_SECONDS, uri=True)) as sql:
            yield sql
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise DamagedVault(path, str(error)) from None
        raise


def contents(path: Path) -> Contents:
    with reading(path) as sql:
        if not migrations.stored_version(sql, path):
            raise GrindError(f"{path} is not a Grind vault: it is empty.")
        chats = "conversations" in _tables(sql)
        row = sql.execute(
            "SELECT (SELECT count(*) FROM quests WHERE status != 'deleted'),"
            " (SELECT count(*) FROM facts),"
            " (SELECT coalesce(sum(value), 0) FROM totals WHERE (kind, key) = ('player', 'xp')),"
            + (" (SELECT count(*) FROM conversations)" if chats else " 0")
        ).fetchone()
    return Contents(*row)


def facts_only_in(path: Path, other: Path) -> int:
    with reading(path) as sql:
        sql.execute("ATTACH ? AS other", (_read_only(other),))
        lacking = "SELECT id FROM main.facts EXCEPT SELECT id FROM other.facts ORDER BY id"
        query = f"SELECT count(*) FROM ({lacking} LIMIT -1)"  # walks both indexes once, in step
        return int(sql.execute(query).fetchone()[0])


def expire(vault: Path, fresh: Backup, days: int) -> None:
    """Remove old backups, given a sound new one. One with facts that it lacks is held back."""
    keepers, oldest = [fresh.path], fresh.taken - timedelta(days=min(days, 36_500))
    for backup in listed(vault):
        # By the day, so that it is gone on the date that was promised, whatever the hour.
        if (
            backup.path == fresh.path
            or backup.taken.astimezone().date() > oldest.astimezone().date()
        ):
            continue
        try:
            is_spare = any(not facts_only_in(backup.path, keeper) for keeper in keepers)
        except DamagedVault:
            is_spare = True
        except sqlite3.DatabaseError:
            continue
        if is_spare:
            backup.path.unlink()
        else:
            keepers.append(_hold(backup))
    for draft in folder_for(vault).glob(".vault-*"):
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < (fresh.taken - timedelta(days=1)).timestamp():
                draft.unlink()


def carry_over(tables: tuple[str, ...], source: Path | None, target: Path) -> None:
    """Give the target these tables as the source has them, or with no source empty."""
    with closing(sqlite3.connect(target.absolute().as_uri(), uri=True)) as sql, sql:
        if source:
            sql.execute("ATTACH ? AS source", (_read_only(source),))
        for table in tables:
            sql.execute(f"DELETE FROM main.{table}")
            if source:
                sql.execute(f"INSERT INTO main.{table} SELECT * FROM source.{table}")


def _require_sound(sql: sqlite3.Connection, path: Path) -> None:
    # The check jumps about in the indexes. With less of them in memory, it would not be linear.
    [(pages,)] = sql.execute("PRAGMA page_count")
    sql.execute(f"PRAGMA cache_size = {max(pages // 4, 500)}")
    if problem := damage_in(sql):
        raise DamagedVault(path, problem)


def _hold(backup: Backup) -> Path:
    """Keep only the game, so that deleted conversations and memories still expire on time."""
    if backup.reason == HELD:
        return backup.path
    before = backup.path.stat()
    with closing(sqlite3.connect(backup.path, isolation_level=None)) as sql:
        for table, kind in _tables(sql).items():
            if table not in ("facts", *PROJECTIONS):
                sql.execute(f'DELETE FROM "{table}"')
            if kind == "virtual":
                sql.execute(f'INSERT INTO "{table}" ("{table}") VALUES (\'rebuild\')')
        sql.execute("VACUUM")
    os.utime(backup.path, (before.st_atime, before.st_mtime))
    return backup.path.rename(backup.path.with_name(backup.path.name.replace(backup.reason, HELD)))


def _tables(sql: sqlite3.Connection) -> dict[str, str]:
    return dict(
        sql.execute(
            "SELECT name, type FROM pragma_table_list"
            " WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"
        )
    )


def _read_only(path: Path) -> str:
    return f"{path.absolute().as_uri()}?mode=ro"
