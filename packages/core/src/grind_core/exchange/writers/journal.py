"""A Markdown journal: what was done on each day, oldest first."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import groupby

from grind_core.actions.turn import Look
from grind_core.game import facts
from grind_core.game.days import duration_name
from grind_core.game.facts import Fact
from grind_core.game.quests import Quest, Target
from grind_core.text import printable
from grind_core.vault import entries, quests

_KINDS = (facts.COMPLETED, facts.LOGGED, facts.PROGRESSED, facts.TIME_SPENT, facts.REWARD_BOUGHT)


def write(seen: Look) -> Iterator[str]:
    quest_of = cache(lambda id: quests.get(seen.db, id))
    happened = entries.facts_between(seen.db, date.min, date.max, _KINDS)
    yield "# Journal\n"
    for day, group in groupby(sorted(happened, key=lambda fact: fact.day), lambda fact: fact.day):
        of_day = list(group)
        xp = sum(fact.payload.get("xp", 0) for fact in of_day)
        yield f"\n## {day}, {day:%A}{f' · {xp:,} XP' if xp else ''}\n\n"
        yield from (_line(fact, quest_of(fact.subject)) for fact in of_day)


def _line(fact: Fact, quest: Quest | None) -> str:
    payload = fact.payload
    name = payload.get("title") or (quest.title if quest else "a removed quest")
    title = re.sub(r"[\\`*_\[\]<>&~|$#]", r"\\\g<0>", printable(name))
    at = f"{fact.happened_at:%H:%M} " if fact.happened_at else ""
    length = f" ({duration_name(payload['seconds'])})" if payload.get("seconds") else ""
    if fact.kind == facts.PROGRESSED:
        unit = quest.target.unit if quest and quest.target else ""
        text = f"Worked on {title}: {Target(payload['amount'], unit).shown()}"
    elif fact.kind == facts.REWARD_BOUGHT:
        text = f"Bought {title} for {payload['cost']:,} gold"
    else:
        verb = {facts.COMPLETED: "Completed", facts.LOGGED: "Logged"}.get(fact.kind, "Timed")
        text = f"{verb} {title}{length}"
    earned = f", +{payload['xp']:,} XP" if payload.get("xp") else ""
    return f"- {at}{text}{earned}\n"
