"""Making, pausing and removing rules. The caller has put any command through the gate."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from grind_core.actions import repositories, watched_files
from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.finding import find_quest
from grind_core.actions.timetables import in_words, next_after, parse_timetable
from grind_core.actions.turn import Look, Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.achievements import won
from grind_core.game.phrases.amounts import parse_duration
from grind_core.game.phrases.quick_add import read_tags
from grind_core.game.quests import checked_note, checked_title, one_of
from grind_core.game.skills import skill_paths
from grind_core.game.xp import level_of
from grind_core.jsonable import jsonable
from grind_core.text import one_line
from grind_core.trust.workspace import real
from grind_core.vault import Vault, entries, ledger, quests
from grind_core.vault.inbox import withdraw
from grind_core.vault.records import rehearsing
from grind_core.vault.rules import Rule, firings, rules, unfinished

TRIGGERS = ("schedule", "commit", "file", "process", "event")
ACTIONS = ("complete", "log", "add", "notify", "run", "ask")
FACT_EVENTS = {
    "completed": facts.COMPLETED,
    "logged": facts.LOGGED,
    "added": facts.QUEST_CREATED,
    "timer-started": facts.TIMER_STARTED,
    "timer-stopped": facts.TIME_SPENT,
}
EVENTS = (*FACT_EVENTS, "level-up", "achievement")
GRACE_SECONDS = 2 * 3600
MOST_RULES = 200


class NewRule(NamedTuple):
    """As typed."""

    trigger: str
    watch: str
    action: str
    task: str
    matching: str = ""  # words in a commit's subject or an event's title
    lasting: str = ""  # how long a process must have run
    grace: str = ""  # how late a schedule may still fire


def understood(
    seen: Look, new: NewRule, workspace: Path, *, author: str, ceiling: int, approved: bool = False
) -> Rule:
    """The rule, not yet saved. One that could never fire, or never act, is refused."""
    trigger, action = (
        one_of("trigger", new.trigger, TRIGGERS),
        one_of("action", new.action, ACTIONS),
    )
    for given, name, fitting in (
        (new.matching, "Matching words", ("commit", "event")),
        (new.lasting, "A running time", ("process",)),
        (new.grace, "A grace period", ("schedule",)),
    ):
        if given and trigger not in fitting:
            raise GrindError(f"{name} can go only with a {' or '.join(fitting)} trigger.")
    timetable = parse_timetable(new.watch, seen.present) if trigger == "schedule" else None
    watch = in_words(timetable) if timetable else _watch(trigger, new.watch, workspace)
    if watch == "level-up" and trigger == "event" and new.matching:
        raise GrindError("A level-up has no title to match.")
    span = new.lasting or new.grace
    rule = Rule(
        *(0, trigger, watch, action, _task(seen, action, new.task), str(workspace), author),
        ceiling=ceiling,
        mark={},
        timetable=timetable,
        matching=one_line(new.matching),
        seconds=parse_duration(span) if span else GRACE_SECONDS if timetable else 0,
        approved=approved,
    )
    return rule._replace(**_from_now(seen, rule))


def save_rule(db: Vault, rule: Rule) -> Rule:
    with db.write():
        existing = rules.all(db)
        if len(existing) >= MOST_RULES:
            raise GrindError(f"There are {MOST_RULES} rules. Remove one with `grind forge remove`.")
        for other in existing:
            if other.status != "ended" and _essence(other) == _essence(rule):
                raise GrindError(f"Rule {other.id} already does that.")
        return rules.add(db, rule)


def find_rule(db: Vault, id: int) -> Rule:
    if rule := rules.get(db, id):
        return rule
    raise GrindError(f"There is no rule {id}. `grind forge list` shows them.")


def switch_off(db: Vault, rule: Rule, status: str = "paused", why: str = "") -> Rule:
    """What it had yet to start is dropped."""
    with db.write():
        for firing in unfinished(db, rule.id):
            if firing.status != "running":
                firings.update(db, firing, status="skipped", outcome=f"The rule was {status}.")
            withdraw(db, firing.owner)
        return rules.update(db, rule, status=status, why=why, next_at=None)


def resume_rule(seen: Look, rule: Rule) -> Rule:
    """What happened while it was off does not set it off."""
    if rule.status == "on":
        raise GrindError(f"Rule {rule.id} is already on.")
    _task(seen, rule.action, rule.task)
    return rules.update(seen.db, rule, status="on", why="", failures=0, **_from_now(seen, rule))


def remove_rule(db: Vault, rule: Rule) -> None:
    with db.write():
        switch_off(db, rule)
        rules.delete(db, id=rule.id)


def game_mark(db: Vault) -> dict[str, Any]:
    counts = entries.player_counts(db)
    return {
        "counter": ledger.highest_counter(db),
        "level": level_of(counts["xp"]).number,
        "won": [achievement.name for achievement in won(counts)],
    }


def commit_mark(seen: Look, commits: list[repositories.Commit], since: int = 0) -> dict[str, Any]:
    """It never passes now, or a commit dated ahead would hide all those made before that date."""
    latest = max((c.at for c in commits if c.at <= seen.now.timestamp()), default=since)
    return {"at": latest, "ids": [commit.id for commit in commits if commit.at >= latest]}


def watched_path(text: str, workspace: Path) -> Path:
    if "\0" in text:
        raise GrindError("The path holds a character that no file name can.")
    return real(workspace / os.path.expanduser(text))


def _from_now(seen: Look, rule: Rule) -> dict[str, Any]:
    """The fields that make a rule heed only what is yet to come."""
    if rule.timetable:
        coming = next_after(rule.timetable, seen.now, seen.calendar)
        if not coming:
            raise GrindError(f"Its schedule, {rule.watch}, is over. Add a new rule.")
        return {"mark": {"after": jsonable(seen.now)}, "next_at": coming}
    if rule.trigger == "commit":
        folder = str(repositories.git_folder(Path(rule.watch)))
        commits = repositories.own_commits(Path(rule.watch))
        return {"mark": commit_mark(seen, commits) | {"git": folder}}
    if rule.trigger == "file":
        return {"mark": {"nanoseconds": watched_files.newest_change(rule.watch).nanoseconds}}
    return {"mark": game_mark(seen.db) if rule.trigger == "event" else {}}


def _watch(trigger: str, text: str, workspace: Path) -> str:
    if trigger == "event":
        return one_of("game event", text.strip().replace(" ", "-").replace("_", "-"), EVENTS)
    if trigger == "process":
        if not text.strip() or "/" in text:
            raise GrindError("Give the program's name alone, such as anki.")
        return checked_title(text)
    path = str(watched_path(text, workspace))
    if trigger == "file":
        watched_files.refuse_unmatchable(path)
    return path


def _task(seen: Look, action: str, text: str) -> str:
    if not text.strip():
        raise GrindError(f"Say what the rule is to {action}.")
    if action == "complete":
        quest = find_quest(seen, text)
        if quest.status != "open":
            raise GrindError(f'"{quest.title}" is {quest.status}, so no rule can complete it.')
        return quest.id
    if action == "add":
        _rehearse_adding(seen, text)
    if action == "log":
        line = read_tags(text)
        checked_title(line.title)
        skill_paths(line.skills)
    return checked_note(text) if action in ("run", "ask") else checked_title(text)


def _rehearse_adding(seen: Look, text: str) -> None:
    with rehearsing(seen.db):
        added = add_quest(Turn(seen.db, seen.calendar, "rule", "rehearsal"), NewQuest(text)).quest
    if added and added.repeat:
        raise GrindError(f'"{text}" repeats by itself, so add it once with `grind quest add`.')


def _essence(rule: Rule) -> tuple[object, ...]:
    place = rule.workspace if rule.action in ("run", "ask") else ""
    return rule.trigger, rule.watch, rule.action, rule.task, rule.matching, rule.seconds, place


def target_lost(db: Vault, rule: Rule) -> str:
    """Why the rule has no quest left to complete, if that is so."""
    if rule.action != "complete":
        return ""
    status = quest.status if (quest := quests.get(db, rule.task)) else "gone"
    return "" if status == "open" else f"its quest is {status}"


def target_title(db: Vault, rule: Rule) -> str:
    """The rule's task, with a quest's id as its title."""
    quest = quests.get(db, rule.task) if rule.action == "complete" else None
    return quest.title if quest else rule.task
