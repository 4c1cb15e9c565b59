"""The forge's pass over rules and reminders, and the loop that repeats it for next to nothing."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from grind_core.actions.reminders import follow_the_zone, quiet_until, raise_reminder, tell
from grind_core.actions.turn import Look, calendar_of
from grind_core.errors import GrindError
from grind_core.extensions.game_hooks import watch_game
from grind_core.forge import firing
from grind_core.forge.delivery import channels, deliver
from grind_core.forge.jobs import Crew, Job, pending_jobs
from grind_core.forge.journal import note
from grind_core.forge.locks import DAEMON, holding, is_held
from grind_core.forge.nudges import nudge
from grind_core.home import config_path
from grind_core.settings import Settings, load_settings
from grind_core.vault import Vault, habits, ledger, reminders, rules
from grind_core.vault.rules import Rule

WAKE_SECONDS = 2
PASS_EVERY = timedelta(minutes=1)
WATCH_SHARE = 0.0003  # of a core, for all the rules that watch the computer
LONGEST_BLINK = 300  # seconds between looks, however dear they are
OUT_OF_SIGHT_FOR = timedelta(days=7)  # a drive may be unplugged for a while
KEEP_REMINDERS, KEEP_FIRINGS = timedelta(days=30), timedelta(days=90)
_WATCHING = ("commit", "file", "process")
_NEVER = datetime.min.replace(tzinfo=UTC)
_BROKEN_SETTINGS = (
    "config.toml has a mistake, which `grind doctor` names. Until it is mended, reminders go on "
    "as before, and commands, calendars and the companion's work wait."
)


class Forge:
    """Keeps nothing but when to look again, so any number may run on one vault. One thread each."""

    def __init__(self, db: Vault, settings: Settings | None = None) -> None:
        watch_game()
        self.db, self._given = db, settings
        self.settings = settings or Settings.model_validate({})
        self._config: object = "unread"
        self._config_is_broken = False
        self._clock: object = None
        self._version, self._last, self._due = -1, _NEVER, _NEVER
        self._nudged: tuple[object, datetime] = (None, _NEVER)
        self._watching: list[Rule] = []
        self._next_look: dict[int, float] = {}
        self._costs: dict[int, float] = {}
        self._tidied: object = None
        self._complaints: dict[object, str] = {}

    def tick(self) -> list[Job]:
        """One whole pass. Returns the jobs that are left for workers."""
        self._next_look.clear()
        self._due = _NEVER
        return self.wake() or []

    def wake(self) -> list[Job] | None:
        """Only what is called for by now. None if that was nothing."""
        db, now = self.db, self.db.now()
        changed = self._read_settings() or db.data_version() != self._version
        if not changed and self._last <= now < self._due and not self._watch():
            return None
        time.tzset()  # a laptop travels
        seen = self._look()
        clock = (self._config, time.tzname, seen.now.utcoffset())
        clock_was_set = clock != self._clock or now < self._last
        self._version, self._last, self._due = db.data_version(), now, now + PASS_EVERY
        self._watching = _watchers(self.db)
        self._watch()
        self._follow_the_rest(clock_was_set)
        if clock_was_set:
            follow_the_zone(db, seen.calendar)
        self._clock = clock
        self._remind()
        self._tidy()
        return pending_jobs(self._look())

    def run(self, stop: threading.Event, crew: Crew, stand_back: Callable[[], bool]) -> None:
        while not stop.is_set():
            try:
                if crew.reap(self.db):
                    self._due = _NEVER
                if not stand_back():
                    self._hand_out(self.wake() or [], crew)
            except Exception as error:  # a locked vault or a full disk passes; the forge must not
                self._complain("loop", f"{type(error).__name__}: {error}")
            stop.wait(WAKE_SECONDS)

    def _hand_out(self, jobs: list[Job], crew: Crew) -> None:
        """A worker reads config.toml for itself, so while that is broken none can work."""
        if not self._config_is_broken:
            return crew.start(self.db, jobs)
        for job in (job for job in jobs if job.kind == "deliver"):
            with holding(self.db, job.lock) as mine:
                if mine:
                    deliver(self.db, self.settings)
        return None

    def _look(self) -> Look:
        return Look(self.db, calendar_of(self.settings))

    def _read_settings(self) -> bool:
        """A broken file leaves the last good settings in force. With none, nothing runs."""
        try:
            stamp = os.stat(config_path()).st_mtime_ns
        except OSError:
            stamp = None
        if self._given or stamp == self._config:
            return False
        try:
            self.settings, self._config_is_broken = load_settings(), False
        except GrindError as error:
            if self._config == "unread":
                raise
            self._complain("settings", str(error))
            if not self._config_is_broken:
                tell(self.db, "problem", _BROKEN_SETTINGS, key=f"settings {stamp}")
            self._config_is_broken = True
        self._config = stamp
        return True

    def _watch(self) -> bool:
        """Look at the computer, the less often the more it costs. True if a rule moved on."""
        changes = self.db.sql.total_changes
        for rule in self._watching:
            if time.monotonic() >= self._next_look.get(rule.id, 0):
                began, before = time.thread_time(), self.db.sql.total_changes
                self._follow(rule)
                # git runs only once the user has, so its cost says nothing of an idle look.
                if rule.trigger != "commit" or self.db.sql.total_changes == before:
                    self._rest(rule, time.thread_time() - began)
        if moved := self.db.sql.total_changes != changes:
            self._watching = _watchers(self.db)
        return moved

    def _rest(self, rule: Rule, cost: float) -> None:
        # The lesser of two, since one look may have paid for an import or for acting.
        usual, self._costs[rule.id] = min(cost, self._costs.get(rule.id, 0)), cost
        rest = min(usual * len(self._watching) / WATCH_SHARE, LONGEST_BLINK)
        self._next_look[rule.id] = time.monotonic() + rest

    def _follow_the_rest(self, clock_was_set: bool) -> None:
        """Again while the game keeps changing, since one rule's deed may be another's event."""
        db, counter, now = self.db, None, self.db.now()
        while counter != (counter := ledger.highest_counter(db)):
            for rule in rules.rules.all(db, status="on"):
                is_early = not clock_was_set and rule.next_at and now < rule.next_at
                if rule.trigger not in _WATCHING and not is_early:
                    self._follow(rule)
        self._due = min(self._due, rules.soonest(db) or self._due)

    def _follow(self, rule: Rule) -> None:
        db, lost = self.db, rule.mark.get("lost")
        try:
            firing.follow(self._look(), rule)
        except sqlite3.Error:
            raise
        except Exception as error:  # one rule must not keep the others and the reminders waiting
            self._complain(rule.id, f"Rule {rule.id}: {error}")
            if not lost:
                rules.rules.update(db, rule, mark=rule.mark | {"lost": db.now().isoformat()})
            elif db.now() - datetime.fromisoformat(lost) > OUT_OF_SIGHT_FOR:
                firing.pause(db, rule, f"for a week it could not look. {error}")
        else:
            if lost and (current := rules.rules.get(db, rule.id)):
                mark = {name: value for name, value in current.mark.items() if name != "lost"}
                rules.rules.update(db, current, mark=mark)

    def _remind(self) -> None:
        db, seen = self.db, self._look()
        quiet = quiet_until(self.settings.quiet_span(), seen.now, seen.calendar)
        state = (ledger.highest_counter(db), self._config, seen.today, seen.now.utcoffset())
        # Nudges are not made in quiet hours, since the quest may be done before those end.
        if not quiet and (state != self._nudged[0] or seen.now >= self._nudged[1]):
            habits.catch_up(db, seen.today, seen.calendar.week_start)
            self._nudged = state, nudge(seen, self.settings)
        if any(one.urgent or not quiet for one in reminders.due_by(db, db.now())):
            with db.write():
                for reminder in reminders.due_by(db, db.now()):
                    if reminder.urgent or not quiet:
                        raise_reminder(db, seen.calendar, reminder, channels(self.settings))
        coming = (self._due, quiet or self._nudged[1], reminders.next_due(db, seen.now))
        self._due = min(filter(None, coming))

    def _tidy(self) -> None:
        now = self.db.now()
        if self._tidied != now.date():
            self._tidied = now.date()
            reminders.forget_before(self.db, now - KEEP_REMINDERS)
            rules.forget_before(self.db, now - KEEP_FIRINGS)

    def _complain(self, about: object, text: str) -> None:
        if self._complaints.get(about) != text:
            self._complaints[about] = text
            note(self.db, text)


def _watchers(db: Vault) -> list[Rule]:
    return [rule for rule in rules.rules.all(db, status="on") if rule.trigger in _WATCHING]


def tick_and_work(db: Vault, settings: Settings) -> list[Job]:
    """A pass that does its jobs in this process, each once. For cron."""
    from grind_core.forge.worker import do_job

    forge, done = Forge(db, settings), list[Job]()

    def is_new(job: Job) -> bool:
        # What a job leaves to say is delivered after it.
        return job not in (done[-1:] if job.kind == "deliver" else done)

    while jobs := list(filter(is_new, forge.tick())):
        for job in jobs:
            do_job(db, settings, job)
            done.append(job)
    return done


def work_in_background(db: Vault) -> Callable[[], None]:
    """Do the daemon's work in a thread whenever no daemon runs. Returns what stops it.

    Workers that it started finish by themselves.
    """
    stop = threading.Event()
    arguments = (stop, Crew(), lambda: is_held(db, DAEMON))
    thread = threading.Thread(target=Forge(db).run, args=arguments, name="forge", daemon=True)
    thread.start()

    def end() -> None:
        stop.set()
        thread.join()

    return end
