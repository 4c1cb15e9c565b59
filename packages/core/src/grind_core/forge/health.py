"""What is keeping the forge from its work."""

from grind_core.forge.locks import DAEMON, is_held
from grind_core.text import counted
from grind_core.vault import Vault, reminders
from grind_core.vault.calendars import feeds
from grind_core.vault.delegations import delegations
from grind_core.vault.rules import rules


def workload(db: Vault) -> dict[str, int]:
    return {
        "reminder": len(reminders.waiting(db)),
        "rule": len(rules.all(db, status="on")),
        "delegation": len(delegations.all(db, status="working")),
        "calendar": len(feeds.all(db)),
    }


def problems(db: Vault) -> list[str]:
    found = [f"Rule {r.id} is paused: {r.why}" for r in rules.all(db, status="paused") if r.why]
    found += [
        f"Rule {rule.id} cannot see {rule.watch}."
        for rule in rules.all(db, status="on")
        if "lost" in rule.mark
    ]
    found += [f"Calendar {feed.name}: {feed.problem}" for feed in feeds.all(db) if feed.problem]
    if unsent := [one for one in reminders.last_raised(db, 50) if one.unsent and one.tries]:
        found.append(
            f"{counted(len(unsent), 'reminder')} could not be sent. `grind remind --test` says why."
        )
    waiting = [counted(count, name) for name, count in workload(db).items() if count]
    if waiting and not is_held(db, DAEMON):
        found.append(
            f"No daemon is running for {', '.join(waiting)}. `grind daemon start` starts one."
        )
    return found
