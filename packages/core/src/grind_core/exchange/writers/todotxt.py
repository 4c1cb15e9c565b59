"""One line for each quest that is open or done."""

import re
from collections.abc import Iterator

from grind_core.actions.turn import Look
from grind_core.exchange.readers.todotxt import WORD_JOINER
from grind_core.exchange.writers.listing import listed
from grind_core.game.quests import Quest
from grind_core.game.schedules import UNITS, Schedule, describe, rule_parts
from grind_core.text import printable


def write(seen: Look) -> Iterator[str]:
    quests = [quest for quest in listed(seen) if quest.status != "abandoned"]
    goals = {quest.parent for quest in quests}
    for quest in quests:
        done = f"x {quest.finished} " if quest.finished else ""
        words = [_as_text(word) for word in printable(quest.title).split()]
        words += [f"+{skill}" for skill in quest.skills]
        tags = _timing(seen, quest) | {"id": quest.id in goals and quest.id, "p": quest.parent}
        words += [f"{name}:{value}" for name, value in tags.items() if value]
        yield f"{done}{quest.made} {' '.join(words)} grind:{quest.id}\n"


def _as_text(word: str) -> str:
    is_mark = re.match(r"[+@]\w|(due|t|rec|pri|id|p|grind|repeat):\S|\([A-Z]\)$", word)
    return WORD_JOINER + word if is_mark else word


def _timing(seen: Look, quest: Quest) -> dict[str, object]:
    if not quest.schedule:
        return {"due": quest.due}
    following = next(seen.habit(quest).upcoming(seen.today), None)
    exact = describe(quest.schedule).replace(" ", "_")
    return {"due": following or quest.schedule.start, "rec": _rec(quest.schedule), "repeat": exact}


def _rec(schedule: Schedule) -> str | None:
    """What other clients follow, where they can follow it exactly."""
    if schedule.until or schedule.kind == "weekly":
        return None
    if schedule.kind != "rule":
        return f"{schedule.times}{schedule.unit[0]}"
    parts = rule_parts(schedule.rule)
    if schedule.rule.startswith("FREQ=WEEKLY;INTERVAL=1;BYDAY=MO,TU,WE,TH,FR") and (
        parts["BYDAY"].endswith("FR")
    ):
        return "+1b"
    picks = {name: value for name, value in parts.items() if name.startswith("BY")}
    plain = {"DAILY": [], "WEEKLY": ["BYDAY"], "MONTHLY": ["BYMONTHDAY"]}
    is_plain = list(picks) == plain.get(parts["FREQ"], ["BYMONTHDAY", "BYMONTH"])
    day = picks.get("BYMONTHDAY", "1")
    if is_plain and "," not in "".join(picks.values()) and 0 < int(day) <= 28:
        return f"+{parts['INTERVAL']}{UNITS[parts['FREQ']][0]}"
    return None
