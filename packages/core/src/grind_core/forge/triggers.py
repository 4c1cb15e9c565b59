"""What has set a rule off since its mark. Nothing here changes the vault."""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from grind_core.actions import repositories
from grind_core.actions.finding import title_of
from grind_core.actions.rules import FACT_EVENTS, commit_mark, game_mark
from grind_core.actions.timetables import next_after
from grind_core.actions.turn import LEFT_TO_THE_COMPANION, Look
from grind_core.actions.watched_files import newest_change
from grind_core.display.agenda import moment_name
from grind_core.forge import shifts
from grind_core.game.facts import Fact
from grind_core.jsonable import jsonable
from grind_core.vault import ledger
from grind_core.vault.rules import Rule, facts_after, firing_behind

FILE_REST = timedelta(minutes=1)  # an editor that saves at each pause sets a rule off this often


class Cause(NamedTuple):
    key: str
    what: str
    happened: datetime
    chain: tuple[int, ...] = ()  # the rules that brought it about
    verified: bool = False
    missed: bool = False


class Found(NamedTuple):
    causes: list[Cause]
    mark: dict[str, Any]


def look_for(seen: Look, rule: Rule) -> Found:
    return _TRIGGERS[rule.trigger](seen, rule)


def _schedule(seen: Look, rule: Rule) -> Found:
    """Of the times that have passed, only the last fires, and only within its grace."""
    now, after = seen.db.now(), datetime.fromisoformat(rule.mark["after"])
    if now < after:  # the clock was wrong, and has been put back
        return Found([], {"after": jsonable(now)})

    def following(moment: datetime) -> datetime | None:
        found = next_after(rule.timetable or {}, moment, seen.calendar)
        return found if found and found <= now else None

    first = following(after)
    if not first:
        return Found([], rule.mark)
    latest = None
    while later := following(latest or max(after, now - timedelta(seconds=rule.seconds + 1))):
        latest = later
    causes = []
    if first != latest:
        more = " and after" if following(first) not in (None, latest) else ""
        key = f"missed {jsonable(first)}"
        causes.append(Cause(key, moment_name(first, seen) + more, first, missed=True))
    if latest:
        causes.append(Cause(jsonable(latest), moment_name(latest, seen), latest))
    return Found(causes, {"after": jsonable(now)})


def _commits(seen: Look, rule: Rule) -> Found:
    mark, stamp = rule.mark, jsonable(repositories.reflog_stamp(Path(rule.mark["git"])))
    if stamp and stamp == mark.get("stamp"):
        return Found([], mark)
    if not Path(mark["git"]).is_dir():
        mark = mark | {"git": str(repositories.git_folder(Path(rule.watch)))}
    elif not stamp:  # nothing was ever committed
        return Found([], mark)
    since = [c for c in repositories.own_commits(Path(rule.watch)) if c.at >= mark["at"]]
    causes = [
        Cause(commit.id, commit.subject, _no_later_than_now(seen, commit.at), verified=True)
        for commit in since
        if commit.id not in mark["ids"] and _matches(rule, commit.subject)
    ]
    return Found(causes, mark | commit_mark(seen, since, mark["at"]) | {"stamp": stamp})


def _files(seen: Look, rule: Rule) -> Found:
    now, fired = seen.db.now(), rule.mark.get("fired")
    if fired and timedelta() <= now - datetime.fromisoformat(fired) < FILE_REST:
        return Found([], rule.mark)
    change = newest_change(rule.watch)
    if change.nanoseconds <= rule.mark["nanoseconds"]:
        return Found([], rule.mark)
    mark, seconds = {"nanoseconds": change.nanoseconds}, change.nanoseconds / 1e9
    work = shifts.behind(seen.db, seconds, change.path)
    if any(not shift.chain for shift in work):  # a delegated step is not the player's doing
        return Found([], mark)
    chain = tuple(id for shift in work for id in shift.chain)
    happened = now - timedelta(seconds=max(time.time() - seconds, 0))
    cause = Cause(str(change.nanoseconds), change.path, happened, chain, verified=not work)
    return Found([cause], mark | {"fired": jsonable(now)})


def _process(seen: Look, rule: Rule) -> Found:
    """Once for each unbroken run of the program, however many processes it has."""
    import psutil

    starts = []
    for process in psutil.process_iter():
        try:
            named = process.name().casefold() == rule.watch.casefold()
            if named and process.uids().real == os.getuid() and process.status() != "zombie":
                starts.append((process.create_time(), process.pid))
        except psutil.Error:  # it ended meanwhile
            continue
    known = {pid for _, pid in starts} & set(rule.mark.get("pids", ()))
    if not starts or (not known and time.time() - min(starts)[0] < rule.seconds):
        return Found([], {})
    (began, pid), mark = min(starts), {"pids": sorted(pid for _, pid in starts)[:50]}
    # A process's start is known only to about a second.
    work = shifts.behind(seen.db, began) + shifts.behind(seen.db, time.time())
    chain = tuple(dict.fromkeys(id for shift in work for id in shift.chain))
    cause = Cause(f"{pid} {began:.0f}", rule.watch, seen.db.now(), chain)
    return Found([] if known else [cause], rule.mark if pid in known else mark)


def _events(seen: Look, rule: Rule) -> Found:
    db, before = seen.db, rule.mark
    if ledger.highest_counter(db) == before["counter"]:
        return Found([], before)
    with db.read():
        mark, news = game_mark(db), facts_after(db, before["counter"])

    def chain_of(*facts: Fact) -> tuple[int, ...]:
        batches = dict.fromkeys(fact.batch for fact in facts if fact.actor == "rule")
        found = filter(None, (firing_behind(db, batch) for batch in batches))
        return tuple(dict.fromkeys(id for firing in found for id in firing.chain))

    if rule.watch in FACT_EVENTS:
        # Done, undone and done again is one completion.
        causes = [
            Cause(
                f"{fact.subject} {fact.payload.get('occurrence', fact.id)}",
                title_of(seen, fact),
                fact.recorded_at,
                chain_of(fact),
            )
            for fact in news
            if fact.kind == FACT_EVENTS[rule.watch] and fact.actor != LEFT_TO_THE_COMPANION
        ]
    else:
        reached = [f"level {mark['level']}"] if mark["level"] > before["level"] else []
        won = [name for name in mark["won"] if name not in before["won"]]
        names = (reached if rule.watch == "level-up" else won) if news else []
        causes = [Cause(name, name, db.now(), chain_of(*news)) for name in names]
    return Found([cause for cause in causes if _matches(rule, cause.what)], mark)


def _matches(rule: Rule, text: str) -> bool:
    return rule.matching.casefold() in text.casefold()


def _no_later_than_now(seen: Look, seconds: int) -> datetime:
    return min(datetime.fromtimestamp(seconds, UTC), seen.db.now())


_TRIGGERS: dict[str, Callable[[Look, Rule], Found]] = {
    "schedule": _schedule,
    "commit": _commits,
    "file": _files,
    "process": _process,
    "event": _events,
}
