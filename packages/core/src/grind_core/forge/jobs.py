"""Whatever is slow or heavy is a job, which a process of its own does and then exits."""

import os
import subprocess
import sys
import time
import zlib
from contextlib import suppress
from typing import NamedTuple

from grind_core.actions.turn import Look, calendar_of
from grind_core.forge import calendars
from grind_core.forge.delegation import conclude, ready
from grind_core.forge.journal import journal_path, note
from grind_core.forge.locks import DAEMON, is_held
from grind_core.home import data_dir
from grind_core.settings import Settings
from grind_core.vault import Vault
from grind_core.vault.calendars import feeds
from grind_core.vault.delegations import Delegation, delegations
from grind_core.vault.inbox import is_waiting
from grind_core.vault.reminders import reminders, to_send
from grind_core.vault.rules import Firing, unfinished

MOST_WORKERS = 6
LONGEST_REST = 3600  # seconds, after a worker keeps crashing


class Job(NamedTuple):
    kind: str  # deliver, calendars, briefs, rule or delegation
    id: int
    lock: str


def rule_job(rule: int) -> Job:
    return Job("rule", rule, f"rule-{rule}")


def pending_jobs(seen: Look) -> list[Job]:
    """Those that no worker has, the quickest first."""
    db = seen.db
    simple = {
        "deliver": to_send(db, db.now()),
        "calendars": any(calendars.is_due(db, feed) for feed in feeds.all(db)),
        "briefs": reminders.first(db, state="unworded"),
    }
    jobs = [Job(kind, 0, kind) for kind, wanted in simple.items() if wanted]
    firsts = dict[int, Firing]()
    for firing in unfinished(db):
        firsts.setdefault(firing.rule, firing)
    jobs += [rule_job(f.rule) for f in firsts.values() if not is_waiting(db, f.owner)]
    for delegation in delegations.all(db, status="working"):
        job = _delegation_job(delegation)
        if ready(seen, delegation):
            jobs += [job] if all(job.lock != other.lock for other in jobs) else []
        elif not is_held(db, job.lock):
            conclude(seen, delegation)
    return [job for job in jobs if not is_held(db, job.lock)]


def _delegation_job(delegation: Delegation) -> Job:
    """Two goals in one folder could collide, so they share a lock and take turns."""
    folder = zlib.crc32(ascii(delegation.workspace).encode())
    return Job("delegation", delegation.id, f"folder-{folder}")


def command_line(db: Vault, module: str) -> list[str]:
    # -P keeps the working folder, which may be anyone's, off the import path.
    return [sys.executable, "-P", "-m", f"grind_core.forge.{module}", str(db.path.absolute())]


def start_process(db: Vault, module: str, *words: str) -> "subprocess.Popen[bytes]":
    home = {"GRIND_HOME": str(data_dir())} if os.environ.get("GRIND_HOME") else {}  # made absolute
    with journal_path(db).open("ab") as journal:
        return subprocess.Popen(
            [*command_line(db, module), *words],
            cwd="/",
            env=os.environ | home,
            stdin=subprocess.DEVNULL,
            stdout=journal,
            stderr=journal,
            start_new_session=True,
        )


class Crew:
    """The workers that one daemon or screen started."""

    def __init__(self) -> None:
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._crashes: dict[str, tuple[int, float]] = {}  # how many, and when to try again

    def start(self, db: Vault, jobs: list[Job]) -> None:
        for job in jobs:
            rests = self._crashes.get(job.lock, (0, 0))[1] > time.monotonic()
            has_room = len(self._workers) < MOST_WORKERS or job.kind == "deliver"
            if has_room and not rests and job.lock not in self._workers:
                self._workers[job.lock] = start_process(db, "worker", *map(str, job))

    def reap(self, db: Vault) -> bool:
        """Whether any has ended."""
        ended = {lock: w.returncode for lock, w in self._workers.items() if w.poll() is not None}
        for lock, status in ended.items():
            del self._workers[lock]
            crashes = self._crashes.pop(lock, (0, 0))[0] + 1
            if status:
                rest = min(4**crashes, LONGEST_REST)
                self._crashes[lock] = crashes, time.monotonic() + rest
                note(db, f"The worker for {lock} ended with status {status}; it rests {rest} s")
        return bool(ended)

    def stop(self) -> None:
        for worker in self._workers.values():
            worker.terminate()
        deadline = time.monotonic() + 5
        for worker in self._workers.values():
            with suppress(subprocess.TimeoutExpired):
                worker.wait(max(deadline - time.monotonic(), 0))
            worker.kill()
            worker.wait()
        self._workers.clear()


def start_work(db: Vault, settings: Settings) -> None:
    """Start workers for the rules and goals that are ready, unless a daemon will."""
    if not is_held(db, DAEMON):
        jobs = pending_jobs(Look(db, calendar_of(settings)))
        Crew().start(db, [job for job in jobs if job.kind in ("rule", "delegation")])
