"""Rules, each time one fired, and when unattended work was touching a folder."""

from datetime import datetime
from typing import Any, NamedTuple

from grind_core.game.facts import Fact
from grind_core.vault import ledger
from grind_core.vault.connection import Vault
from grind_core.vault.records import Records, stored

UNFINISHED = "status IN ('queued', 'running', 'waiting')"


class Rule(NamedTuple):
    id: int
    trigger: str  # schedule, commit, file, process or event
    watch: str  # the schedule in words, a path, a process's name or an event
    action: str  # complete, log, add, notify, run or ask
    task: str  # a quest's id, a text or a command
    workspace: str
    author: str
    ceiling: int  # the trust level it was made at, which it never exceeds
    mark: dict[str, Any]  # how far its trigger has been followed
    timetable: dict[str, Any] | None = None
    matching: str = ""
    seconds: int = 0  # a schedule's grace, or how long a process must have run
    approved: bool = False  # the user typed its command, or said yes to it
    status: str = "on"  # or paused, ended
    why: str = ""  # it is not on
    failures: int = 0  # in a row
    next_at: datetime | None = None


class Firing(NamedTuple):
    id: int
    rule: int
    key: str  # names the cause, which sets the rule off only once
    at: datetime
    happened: datetime
    cause: str
    status: str  # queued, running, waiting; then done, failed, skipped or missed
    outcome: str = ""
    chain: tuple[int, ...] = ()  # the rules that led here, this one last
    verified: bool = False
    batch: str | None = None
    conversation: str | None = None

    @property
    def owner(self) -> str:
        return f"firing {self.id}"


class Shift(NamedTuple):
    """Its times are the system's, since they are compared with those of files."""

    id: int
    job: str
    workspace: str
    chain: tuple[int, ...]  # empty for a delegation
    began: float
    ended: float | None = None


rules, firings, shifts = (
    Records("rules", Rule),
    Records("firings", Firing),
    Records("shifts", Shift),
)


def soonest(db: Vault) -> datetime | None:
    """When the next schedule falls due."""
    found = rules.select(db, "status = 'on' AND next_at NOT NULL", order="next_at LIMIT 1")
    return found[0].next_at if found else None


def unfinished(db: Vault, rule: int | None = None) -> list[Firing]:
    return firings.select(db, f"{UNFINISHED} AND rule = coalesce(?, rule)", rule)


def latest_firings(db: Vault, rule: int | None, most: int) -> list[Firing]:
    return firings.select(db, "rule = coalesce(?, rule)", rule, order=f"id DESC LIMIT {most:d}")


def count_firings(db: Vault, rule: int, since: datetime, happened: datetime | None = None) -> int:
    """With `happened`, only those whose cause came no earlier than that."""
    where = "rule = ? AND at >= ? AND happened >= coalesce(?, '') AND status != 'skipped'"
    values = rule, stored(since), stored(happened)
    return int(db.sql.execute(f"SELECT count(*) FROM firings WHERE {where}", values).fetchone()[0])


def firing_behind(db: Vault, batch: str) -> Firing | None:
    """The firing that made a change to the game, by itself or by asking the companion."""
    origin = "SELECT conversation FROM batch_origins WHERE batch = ?1"
    found = firings.select(db, f"batch = ?1 OR conversation = ({origin})", batch)
    return found[0] if found else None


def facts_after(db: Vault, counter: int) -> list[Fact]:
    """What was done on this device since. Whatever an import or a sync brought is old news."""
    where = f"counter > ? AND device = ? AND actor != 'import' AND {ledger.STANDING}"
    return list(ledger.select(db, where, (counter, ledger.device_id(db))))


def shifts_at(db: Vault, moment: float) -> list[Shift]:
    # A file's time comes from a coarser clock, so it can lag a little.
    return shifts.select(db, "began - 0.05 <= ?1 AND coalesce(ended, ?1) >= ?1", moment)


def forget_before(db: Vault, moment: datetime) -> None:
    db.sql.execute(f"DELETE FROM firings WHERE at < ? AND NOT {UNFINISHED}", (stored(moment),))
    db.sql.execute("DELETE FROM shifts WHERE began < ?", (moment.timestamp(),))


def workspaces(db: Vault) -> list[str]:
    """Each folder that a tool was ever used in."""
    query = "SELECT DISTINCT workspace FROM trust_log WHERE workspace != ''"
    return [folder for (folder,) in db.sql.execute(query)]


def disarm(db: Vault, why: str) -> None:
    """Nothing in this vault may run until the user says so: for one that came from elsewhere."""
    with db.write() as sql:
        sql.execute("UPDATE rules SET approved = 0, next_at = NULL")
        sql.execute("UPDATE rules SET status = 'paused', why = ? WHERE status = 'on'", (why,))
        sql.execute(
            f"UPDATE firings SET status = 'skipped', outcome = ? WHERE {UNFINISHED}", (why,)
        )
        sql.execute("UPDATE checks SET approved = 0")
        sql.execute("DELETE FROM questions")
        sql.execute(
            "UPDATE delegations SET status = 'stopped', report = ? WHERE status = 'working'", (why,)
        )
