"""Sums over the recent part of the trust log."""

from pathlib import Path
from typing import NamedTuple

from grind_core.vault.connection import Vault

RECENT = 5000
_RECENT = f"id > (SELECT max(id) FROM trust_log) - {RECENT}"


class Tally(NamedTuple):
    allowed: int
    approved: int
    denied: int
    refused: int
    undone: int
    days: int


def tally(db: Vault, *, at_this_level: bool = False) -> Tally:
    start = db.sql.execute(
        f"SELECT id, at FROM trust_log WHERE {_RECENT}"
        " ORDER BY iif(? AND outcome = 'changed' AND subject LIKE 'trust level %', -id, id)"
        " LIMIT 1",
        (at_this_level,),
    ).fetchone()
    if not start:
        return Tally(0, 0, 0, 0, 0, 0)
    sums = ", ".join(f"total(outcome = '{outcome}')" for outcome in Tally._fields[:-1])
    row = db.sql.execute(
        f"SELECT {sums}, count(DISTINCT substr(at, 1, 10)) FROM trust_log"
        " WHERE id >= ? AND outcome != 'changed'",
        (start["id"],),
    ).fetchone()
    found = Tally(*map(int, row))
    (game_changes_undone,) = db.sql.execute(
        f"SELECT count(*) FROM (SELECT * FROM batches ORDER BY position DESC LIMIT {RECENT}) AS b"
        " WHERE undone AND actor = 'companion' AND EXISTS (SELECT 1 FROM facts"
        " WHERE batch = b.id AND julianday(recorded_at) >= julianday(?))",
        (start["at"],),
    ).fetchone()
    return found._replace(undone=found.undone + game_changes_undone)


def unbroken_approvals(db: Vault, workspace: Path) -> dict[str, int]:
    """For each rule, the approvals it would have covered since the last no, undo or revoking."""
    runs: dict[str, int] = {}
    for outcome, rule in db.sql.execute(
        f"SELECT outcome, iif(outcome = 'undone', 'edit_file', rule) AS covered FROM trust_log"
        f" WHERE {_RECENT} AND covered != '' AND (workspace = ? OR outcome = 'undone') ORDER BY id",
        (str(workspace),),
    ):
        runs[rule] = runs.get(rule, 0) + 1 if outcome == "approved" else 0
    return runs


def undone_edits(db: Vault, conversation: str) -> dict[int, str]:
    """The changes to files made in a conversation and since undone: each one's id and path."""
    rows = db.sql.execute(
        f"SELECT substr(reason, 8), subject FROM trust_log WHERE {_RECENT} AND outcome = 'undone'"
        " AND conversation = ? AND reason GLOB 'change [0-9]*' ORDER BY id",
        (conversation,),
    )
    return {int(id): path for id, path in rows}
