"""The trust level, what the user has granted, and the log of both."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from grind_core.errors import GrindError
from grind_core.text import shorten, valid_unicode
from grind_core.vault.connection import Vault

# Rules allow and refuse; a person approves and denies.
Outcome = Literal["allowed", "refused", "approved", "denied", "undone", "changed"]
GrantKind = Literal["folder", "network", "unsandboxed", "project"]
EVERYWHERE = ""
LONGEST_SUBJECT = 2000


class LogEntry(NamedTuple):
    at: datetime
    outcome: Outcome
    level: int
    actor: str
    tool: str
    subject: str
    reason: str
    rule: str
    workspace: str
    conversation: str


class StandingAnswer(NamedTuple):
    id: int
    rule: str
    workspace: str
    conversation: str  # empty when the answer was "always"
    at: datetime


class Grant(NamedTuple):
    workspace: str
    kind: GrantKind
    value: str


def trust_level(db: Vault) -> int:
    return int(db.local("trust", 1))


def set_trust_level(db: Vault, level: int) -> int:
    """Return the level it was. For front ends only, once the user has confirmed a raise."""
    if level not in (1, 2, 3, 4):
        raise GrindError(f"There is no trust level {level}. Choose 1, 2, 3 or 4.")
    with db.write():
        before = trust_level(db)
        if level != before:
            db.set_local("trust", level)
            log(db, "changed", f"trust level {before} to {level}")
    return before


def log(
    db: Vault,
    outcome: Outcome,
    subject: str,
    *,
    level: int | None = None,
    actor: str = "user",
    tool: str = "",
    reason: str = "",
    rule: str = "",
    workspace: Path | str = EVERYWHERE,
    conversation: str = "",
) -> None:
    texts = (actor, tool, subject, reason, rule, str(workspace), conversation)
    db.sql.execute(
        f"INSERT INTO trust_log ({', '.join(LogEntry._fields)}) VALUES (?,?,?,?,?,?,?,?,?,?)",
        (
            db.now().isoformat(),
            outcome,
            level or trust_level(db),
            *(valid_unicode(shorten(text, LONGEST_SUBJECT)) for text in texts),
        ),
    )


@contextmanager
def unsynced(db: Vault) -> Iterator[None]:
    """Commit without waiting for the disk. Only a power cut before the next commit can lose it."""
    (usual,) = db.sql.execute("PRAGMA synchronous").fetchone()
    db.sql.execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        db.sql.execute(f"PRAGMA synchronous = {usual}")


def note_settings(db: Vault, lines: list[str]) -> None:
    """config.toml is edited by hand, so its changes are logged when they are first seen."""
    if db.local("trust_settings", []) != lines:
        with db.write():
            before = db.local("trust_settings", [])
            for verb, these, those in (("add", lines, before), ("remove", before, lines)):
                for line in (line for line in these if line not in those):
                    log(db, "changed", f"settings: {verb} {line}")
            db.set_local("trust_settings", lines)


def trust_log(db: Vault, most: int, *, game_calls: bool = False) -> list[LogEntry]:
    """The newest entries first. Allowed level 1 calls have no subject, and are many."""
    rows = db.sql.execute(
        f"SELECT {', '.join(LogEntry._fields)} FROM trust_log"
        " WHERE ? OR outcome != 'allowed' OR subject != '' ORDER BY id DESC LIMIT ?",
        (game_calls, most),
    )
    return [LogEntry(datetime.fromisoformat(at), *rest) for at, *rest in rows]


def standing_answers(db: Vault) -> list[StandingAnswer]:
    rows = db.sql.execute("SELECT id, rule, workspace, conversation, at FROM standing_answers")
    return [StandingAnswer._make((*row[:4], datetime.fromisoformat(row[4]))) for row in rows]


def standing_rules(db: Vault, workspace: Path, conversation: str) -> list[str]:
    rows = db.sql.execute(
        "SELECT rule FROM standing_answers WHERE workspace = ? AND conversation IN ('', ?)",
        (str(workspace), conversation),
    )
    return [rule for (rule,) in rows]


def add_standing_answer(db: Vault, rule: str, workspace: Path, conversation: str = "") -> None:
    with db.write() as sql:
        sql.execute(
            "INSERT OR IGNORE INTO standing_answers (workspace, conversation, rule, at)"
            " VALUES (?, ?, ?, ?)",
            (str(workspace), conversation, rule, db.now().isoformat()),
        )
        span = "for one conversation" if conversation else "always"
        log(db, "changed", f"allow {rule} {span}", workspace=workspace, conversation=conversation)


def revoke_standing_answer(db: Vault, answer: StandingAnswer) -> None:
    with db.write() as sql:
        sql.execute("DELETE FROM standing_answers WHERE id = ?", (answer.id,))
        log(db, "changed", f"revoke {answer.rule}", rule=answer.rule, workspace=answer.workspace)


def grants(db: Vault, workspace: Path | None = None) -> list[Grant]:
    """Those that hold in the workspace, or else all of them."""
    rows = db.sql.execute(
        "SELECT workspace, kind, value FROM grants WHERE ?1 IS NULL OR workspace IN ('', ?1)",
        (workspace and str(workspace),),
    )
    return [Grant(*row) for row in rows]


def set_grant(db: Vault, grant: Grant, granted: bool) -> bool:
    """Give or withdraw a grant, and say whether that changed anything."""
    give = "INSERT OR IGNORE INTO grants VALUES (?, ?, ?)"
    withdraw = "DELETE FROM grants WHERE (workspace, kind, value) = (?, ?, ?)"
    with db.write() as sql:
        changed = sql.execute(give if granted else withdraw, grant).rowcount > 0
        if changed:
            what = f"{'grant' if granted else 'withdraw'} {grant.kind} {grant.value}"
            log(db, "changed", what.strip(), workspace=grant.workspace)
    return changed


def note_sighting(db: Vault, conversation: str, subject: str, digest: str = "") -> None:
    """Remember that a conversation met a URL, or a file with this content."""
    db.sql.execute("REPLACE INTO sightings VALUES (?, ?, ?)", (conversation, subject, digest))


def sighting(db: Vault, conversation: str, subject: str) -> str | None:
    row = db.sql.execute(
        "SELECT digest FROM sightings WHERE conversation = ? AND subject = ?",
        (conversation, subject),
    ).fetchone()
    return str(row[0]) if row else None


def forget_conversation(db: Vault, conversation: str) -> None:
    """Drop a deleted conversation's text. That each decision was made stays in the log."""
    if not conversation:
        return
    with db.write() as sql:
        sql.execute("DELETE FROM sightings WHERE conversation = ?", (conversation,))
        sql.execute("DELETE FROM standing_answers WHERE conversation = ?", (conversation,))
        sql.execute(
            "UPDATE trust_log SET subject = '(deleted)', reason = '', rule = ''"
            " WHERE conversation = ? AND subject != ''",
            (conversation,),
        )
