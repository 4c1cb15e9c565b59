"""Facts as JSON, and the checks that one from a file passes before it may be stored."""

import json
import re
from collections.abc import Callable
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import FOREVER
from grind_core.game.facts import Fact
from grind_core.game.quests import LONGEST_NOTE, LONGEST_TITLE, QUEST_TYPES, Quest
from grind_core.game.schedules import (
    UNITS,
    describe,
    from_rule,
    read_schedule,
    require_usable_gap,
    rule_parts,
)
from grind_core.game.skills import LONGEST_PATH, MOST_SKILLS
from grind_core.game.xp import DIFFICULTIES
from grind_core.text import shorten, valid_unicode

VERSION = 1
YEARS = range(1900, 2200)
LARGEST_NUMBER = 10**10
Check = Callable[[Any], object]  # fails by returning something false, or by raising
_UNFIT = (ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError, GrindError)
_NAME = re.compile(r"[\w.:+#@/-]{1,200}", re.ASCII)


def as_json(fact: Fact) -> dict[str, Any]:
    return fact._asdict() | {
        "recorded_at": fact.recorded_at.isoformat(),
        "happened_at": fact.happened_at and fact.happened_at.isoformat(),
        "day": fact.day.isoformat(),
    }


def checked_fact(given: Any) -> Fact:
    """Raises a GrindError that names the field which is wrong."""
    if not isinstance(given, dict):
        raise GrindError("a fact must be a JSON object")
    for name, check in _FIELDS.items():
        _require(name, check, given.get(name))
    kind, payload = given["kind"], given["payload"]
    if kind not in _NEEDS:
        raise GrindError(f'this Grind knows no fact of the kind "{kind}": upgrade it')
    if kind == facts.UNDONE and given["batch"].startswith(given["subject"]):
        raise GrindError("an undo must name another batch than its own")
    if missing := [name for name in _NEEDS[kind] if payload.get(name) is None]:
        raise GrindError(f"{kind} needs {missing[0]} in its payload")
    for name, value in payload.items():
        if kind in facts.QUEST_KINDS and name not in _QUEST_FIELDS:
            raise GrindError(f'a quest has no field "{shorten(name, 40)}"')
        _require("the name of a field", _name, name)
        _require(name, _PAYLOAD.get(name, _small), value)
    return Fact(
        **{name: given[name] for name in Fact._fields[:8]},
        recorded_at=datetime.fromisoformat(given["recorded_at"]),
        happened_at=given.get("happened_at") and datetime.fromisoformat(given["happened_at"]),
        day=date.fromisoformat(given["day"]),
    )


def _require(name: str, check: Check, value: Any) -> None:
    try:
        if check(value):
            return
    except _UNFIT:
        pass
    raise GrindError(f"{name} cannot be {shorten(json.dumps(value), 60)}")


def _text(longest: int, shortest: int = 0) -> Check:
    return lambda v: type(v) is str and shortest <= len(v) <= longest and v == valid_unicode(v)


def _whole(least: int = 0, most: int = LARGEST_NUMBER) -> Check:
    return lambda value: type(value) is int and least <= value <= most


def _among(*choices: str) -> Check:
    return lambda value: value in choices


def _each(check: Check, most: int) -> Check:
    return lambda value: type(value) is list and len(value) <= most and all(map(check, value))


def _optional(check: Check) -> Check:
    return lambda value: value is None or check(value)


def _name(value: Any) -> object:
    return _NAME.fullmatch(value)


def _amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value <= LARGEST_NUMBER


def _last_day(value: Any) -> bool:
    day = date.fromisoformat(value)
    return str(day) == value and YEARS[0] <= day.year and day <= FOREVER


def _day(value: Any) -> bool:
    return _last_day(value) and int(value[:4]) in YEARS


def _moment(value: Any) -> bool:
    moment = datetime.fromisoformat(value)
    return moment.tzinfo is not None and moment.year in YEARS


def _small(value: Any) -> bool:
    """A field that this release does not read is carried along."""
    return len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) <= 10_000


def _target(value: Any) -> object:
    return len(value) == 2 and _amount(value["amount"]) and _text(100)(value["unit"])


def _eras(value: Any) -> object:
    return _each(_era, 10_000)(value) and value == sorted(value, key=lambda era: era["since"])


def _era(value: Any) -> bool:
    return len(value) == 2 and _day(value["since"]) and _schedule(json.dumps(value["schedule"]))


@lru_cache(1024)
def _schedule(text: str) -> bool:
    stored = json.loads(text)
    if not all(_SCHEDULE[name](value) for name, value in stored.items()):
        return False
    schedule = read_schedule(stored)
    if schedule.kind == "after":
        require_usable_gap(schedule.times, schedule.unit)
    elif schedule.kind == "rule":
        if (
            from_rule(rule_parts(schedule.rule), schedule.start, schedule.clamp).rule
            != schedule.rule
        ):
            return False
    elif schedule.times > 7:
        return False
    return bool(describe(schedule))


_SCHEDULE: dict[str, Check] = {
    "kind": _among("daily", "weekly", "rule", "after"),
    "start": _day,
    "times": _whole(1),
    "unit": _among(*UNITS.values()),
    "rule": _text(2000),
    "clamp": lambda value: type(value) is bool,
    "at": _optional(lambda value: re.fullmatch(r"\d\d:\d\d", value)),
    "until": _optional(_last_day),
}
_FIELDS: dict[str, Check] = {
    **dict.fromkeys(("id", "batch", "device", "kind"), _name),
    "actor": _text(200, 1),
    "counter": _whole(1, 2**53),
    "subject": lambda value: value in ("", facts.EVERY_QUEST) or _name(value),
    "payload": lambda value: type(value) is dict and len(value) <= 100,
    "recorded_at": _moment,
    "happened_at": _optional(_moment),
    "day": _day,
}
# The projections read a field by its name, whatever the kind, so each name has one type.
_PAYLOAD: dict[str, Check] = {
    "short": _name,
    "title": _text(LONGEST_TITLE, 1),
    "made": _day,
    "type": _among(*QUEST_TYPES),
    "difficulty": _among(*DIFFICULTIES),
    "skills": _each(_text(LONGEST_PATH, 1), MOST_SKILLS),
    "note": _text(LONGEST_NOTE),
    "due": _optional(_day),
    "due_at": _optional(_moment),
    "eras": _eras,
    "target": _optional(_target),
    "parent": _optional(_name),
    "after": _each(_name, 10_000),
    "abandoned": _optional(_day),
    "deleted": lambda value: type(value) is bool,
    "occurrence": _name,
    "amount": _amount,
    "until": _last_day,
    "days_late": _whole(-LARGEST_NUMBER),
    **dict.fromkeys(("factors", "proof"), _text(1000)),
    **dict.fromkeys(("xp", "steps_xp", "run", "best_run", "seconds", "cost"), _whole()),
}
_QUEST_FIELDS = set(Quest._fields) - {"id", "finished", "position"}
_NEEDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(
        (*facts.QUEST_KINDS, *facts.REWARD_KINDS, *facts.ENTRY_KINDS, facts.UNDONE), ()
    ),
    **dict.fromkeys(facts.REST_KINDS, ("until",)),
    **dict.fromkeys((facts.REWARD_DEFINED, facts.REWARD_BOUGHT), ("title", "cost")),
    facts.QUEST_CREATED: ("short", "title", "made"),
    facts.COMPLETED: ("occurrence", "xp"),
    facts.PROGRESSED: ("amount",),
    facts.LOGGED: ("title", "seconds", "xp"),
    facts.TIME_SPENT: ("seconds",),
}
