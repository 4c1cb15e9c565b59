"""Firing a rule. A change to the game is made in the transaction that records the firing."""

import os
from datetime import timedelta

from grind_core.actions.activities import record_log
from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.completing import CheckNeeded, complete_quest
from grind_core.actions.reminders import tell
from grind_core.actions.rules import switch_off, target_lost, target_title
from grind_core.actions.timetables import next_after
from grind_core.actions.turn import Look, begin
from grind_core.errors import GrindError
from grind_core.forge.journal import note
from grind_core.forge.triggers import Cause, look_for
from grind_core.game.phrases.quick_add import read_tags
from grind_core.text import one_line, shorten
from grind_core.trust.secrets import mask
from grind_core.vault import Vault, quests
from grind_core.vault.rules import Firing, Rule, count_firings, firings, rules, unfinished

MOST_FAILURES = 3  # in a row
LONGEST_CHAIN = 5
MOST_AN_HOUR, HOUR = 120, timedelta(hours=1)
LONGEST_OUTCOME = 4_000
TRIAL = "trial"  # the key of a firing that will be taken back


def follow(seen: Look, rule: Rule) -> None:
    """Fire the rule for whatever happened since it was last followed."""
    db, found = seen.db, look_for(seen, rule)
    coming = rule.timetable and next_after(rule.timetable, seen.now, seen.calendar)
    is_over = rule.timetable and not coming and not found.causes and not unfinished(db, rule.id)
    if not (found.causes or is_over) and (found.mark, coming) == (rule.mark, rule.next_at):
        return
    with db.write():
        if rules.get(db, rule.id) != rule:  # another process got there first
            return
        rules.update(db, rule, mark=found.mark, next_at=coming)
        if is_over:
            switch_off(db, rule, "ended", "its schedule is over")
        for cause in found.causes:
            current = rules.get(db, rule.id)
            if current and current.status == "on":
                fire(seen, current, cause)


def fire_by_hand(seen: Look, rule: Rule) -> Firing:
    """It earns no proof, and leaves the schedule as it was."""
    with seen.db.write():
        firing = fire(seen, rule, Cause(os.urandom(8).hex(), "run by hand", seen.db.now()))
    assert firing
    return firing


def fire(seen: Look, rule: Rule, cause: Cause) -> Firing | None:
    """Inside a transaction. None if that cause has set the rule off before."""
    db = seen.db
    if firings.first(db, rule=rule.id, key=cause.key):
        return None
    objection = _objection(db, rule, cause)
    firing = Firing(
        *(0, rule.id, cause.key, db.now(), cause.happened, shorten(one_line(cause.what), 200)),
        status="queued",
        chain=(*cause.chain, rule.id),
        verified=cause.verified,
    )
    firing = firings.add(db, firing)
    if cause.missed:
        return settle(db, firing, "missed", "Nothing was running at the time.")
    if objection:
        return settle(db, firing, "skipped", objection)
    # Weeks of work that are recorded in one go are no runaway. As messages or commands they are.
    backlog = cause.happened - HOUR if rule.action in ("log", "complete") else None
    if count_firings(db, rule.id, db.now() - HOUR, backlog) > MOST_AN_HOUR:
        pause(db, rule, f"it fired over {MOST_AN_HOUR} times in an hour")
        return settle(db, firing, "skipped", "The rule was paused.")
    return firing if rule.action in ("run", "ask") else act(seen, rule, firing)


def act(seen: Look, rule: Rule, firing: Firing, *, checked: bool = False) -> Firing:
    """Carry out an action that needs no worker. One that meets a check stays queued for one."""
    db = seen.db
    if rule.action == "notify":
        tell(db, "rule", rule.task.replace("{what}", firing.cause))
        return settle(db, firing, "done")
    quest = quests.get(db, rule.task) if rule.action == "complete" else None
    if why := target_lost(db, rule):
        switch_off(db, rule, "ended", why)
        if not quest or quest.status != "completed":
            task = target_title(db, rule)
            tell(db, "rule", f'Rule {rule.id} has ended: it completes "{task}", and {why}.')
        return settle(db, firing, "skipped", f"The rule has ended, since {why}.")
    day = min(seen.calendar.day_of(firing.happened), seen.today)
    # Rule and firing ids start again in a restored vault, whose ledger may be merged with this.
    key = f"rule {rule.id} {rule.task} {firing.key} {firing.at}"
    try:
        with db.write(), begin(db, seen.calendar, actor="rule", key=key) as turn:
            if rule.action == "add":
                outcome = add_quest(turn, NewQuest(rule.task)).summary
            elif rule.action == "log":
                line = read_tags(rule.task)
                title = shorten(line.title.replace("{what}", firing.cause), 1000)
                seconds = rule.seconds if rule.trigger == "process" else 0
                logged = record_log(turn, title, seconds, line.skills, day)
                outcome = f"Logged {title}, +{logged.xp} XP"
            else:
                on = None if day == seen.today else str(day)
                done = complete_quest(
                    turn, rule.task, on=on, verified=firing.verified, checked=checked
                )
                outcome = f"Completed {done.summary}, +{done.xp} XP"
                tell(db, "rule", outcome)
            return settle(db, firings.update(db, firing, batch=turn.batch), "done", outcome)
    except CheckNeeded:
        return firing
    except GrindError as error:
        # A quest that is already done, paused or waiting is no fault of the rule.
        return settle(db, firing, "skipped" if quest else "failed", str(error))


def settle(db: Vault, firing: Firing, status: str, outcome: str = "") -> Firing:
    """Record how it ended. Too many failures in a row pause the rule."""
    with db.write():
        firing = firings.update(db, firing, status=status, outcome=mask(outcome)[-LONGEST_OUTCOME:])
        rule = rules.get(db, firing.rule)
        if rule and status in ("done", "failed"):
            rule = rules.update(db, rule, failures=rule.failures + 1 if status == "failed" else 0)
            if rule.failures >= MOST_FAILURES and rule.status == "on":
                last = shorten(one_line(firing.outcome), 300)
                pause(db, rule, f"it failed {rule.failures} times in a row. The last: {last}")
    if firing.key != TRIAL:
        note(db, f"Rule {firing.rule} ({firing.cause}): {status}")
    return firing


def pause(db: Vault, rule: Rule, why: str) -> None:
    with db.write():
        switch_off(db, rule, "paused", why)
        cure = f"`grind forge resume {rule.id}` turns it on again."
        tell(db, "problem", f"Rule {rule.id} is paused: {why.rstrip('.')}. {cure}")
    note(db, f"Rule {rule.id} is paused: {why}")


def _objection(db: Vault, rule: Rule, cause: Cause) -> str | None:
    if rule.id in cause.chain:
        return "The rule's own work set it off."
    if len(cause.chain) >= LONGEST_CHAIN:
        return f"It would be more than {LONGEST_CHAIN} rules in a chain."
    earlier = [firing for firing in unfinished(db, rule.id) if firing.status != "running"]
    if earlier and (rule.timetable or rule.trigger == "file" or earlier[0].status == "waiting"):
        return "An earlier firing has yet to run."
    return None
