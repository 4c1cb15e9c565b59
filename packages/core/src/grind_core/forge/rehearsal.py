"""Trying a rule without firing it."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from grind_core.actions.repositories import own_commits
from grind_core.actions.timetables import next_after
from grind_core.actions.turn import Look
from grind_core.actions.watched_files import newest_change
from grind_core.agent.choice import OFFLINE, chosen_model
from grind_core.display.agenda import moment_name
from grind_core.errors import GrindError
from grind_core.forge.firing import TRIAL, act
from grind_core.forge.triggers import look_for
from grind_core.settings import Settings
from grind_core.tools.stored_commands import admit_typed
from grind_core.vault.checks import checks
from grind_core.vault.records import rehearsing
from grind_core.vault.rules import Firing, Rule, firings
from grind_core.vault.trust import trust_level


class Trial(NamedTuple):
    works: bool
    trigger: str
    action: str


def rehearse(seen: Look, settings: Settings, rule: Rule) -> Trial:
    problems = []
    try:
        trigger = _what_it_sees(seen, rule)
    except GrindError as error:
        problems.append(trigger := str(error))
    with rehearsing(seen.db):
        try:
            action = _what_it_would_do(seen, settings, rule)
        except GrindError as error:
            problems.append(action := str(error))
    return Trial(not problems, trigger, action)


def _what_it_sees(seen: Look, rule: Rule) -> str:
    if causes := [cause.what for cause in look_for(seen, rule).causes if not cause.missed]:
        return f"Set off, at the next pass, by: {'; '.join(causes[:5])}"
    if rule.timetable:
        moments, moment = list[str](), seen.now
        while len(moments) < 3 and (later := next_after(rule.timetable, moment, seen.calendar)):
            moments.append(moment_name(moment := later, seen))
        return f"Next: {', '.join(moments) or 'never'}"
    if rule.trigger == "commit":
        last = [commit.subject for commit in own_commits(Path(rule.watch))][-1:]
        return f"No new commit. Your last was: {''.join(last) or '(none)'}"
    if rule.trigger == "file":
        return f"No new change. The last was to: {newest_change(rule.watch).path or '(no file)'}"
    return "Nothing new."


def _what_it_would_do(seen: Look, settings: Settings, rule: Rule) -> str:
    db = seen.db
    if rule.action == "ask":
        if (model := chosen_model(settings)) == OFFLINE:
            raise GrindError("No model is connected. `grind setup` connects one.")
        return f"Would ask {model}, at trust level {min(rule.ceiling, trust_level(db))}."
    if rule.action == "run":
        return _would_run(seen, settings, rule.task, rule.workspace)
    verified = rule.trigger in ("commit", "file")
    trial = Firing(0, rule.id, TRIAL, db.now(), db.now(), "a trial", "queued", verified=verified)
    firing = act(seen, rule, firings.add(db, trial))
    if firing.status == "failed":
        raise GrindError(firing.outcome)
    if firing.status == "queued" and (check := checks.first(db, quest=rule.task)):
        return f"{_would_run(seen, settings, check.command, check.workspace)} That is its check."
    return f"Would be {firing.status}. {firing.outcome}".strip()


def _would_run(seen: Look, settings: Settings, command: str, workspace: str) -> str:
    refused = "It would be refused"
    asyncio.run(admit_typed(seen.db, settings, command, Path(workspace), refused))
    return f"Would run `{command}` in {workspace}."
