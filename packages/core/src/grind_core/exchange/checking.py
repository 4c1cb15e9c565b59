"""The checks that a fact from a file passes before it may be stored."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from grind_core.errors import GrindError
from grind_core.exchange.haul import YEARS
from grind_core.game import facts
from grind_core.game.days import FOREVER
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
from grind_core.text import shorten
from grind_core.vault.incoming import Row

LARGEST_NUMBER = 10**10
_NAME = r"[A-Za-z0-9_.:+#@/-]{1,200}"
Name = Annotated[str, Meta(pattern=rf"\A{_NAME}\Z")]
Whole = Annotated[int, Meta(ge=0, le=LARGEST_NUMBER)]
Amount = Annotated[float, Meta(gt=0, le=LARGEST_NUMBER)]
Words = Annotated[str, Meta(max_length=1000)]
Skill = Annotated[str, Meta(min_length=1, max_length=LONGEST_PATH)]


class _Fact(Struct):
    id: Name
    batch: Name
    device: Name
    counter: Annotated[int, Meta(ge=1, le=2**53)]
    actor: Annotated[str, Meta(min_length=1, max_length=200)]
    kind: str
    subject: Annotated[str, Meta(pattern=rf"\A(\*?|{_NAME})\Z")]
    payload: Annotated[dict[str, Any], Meta(max_length=100)]
    recorded_at: str
    day: date
    happened_at: str | None = None


class _Target(Struct, forbid_unknown_fields=True):
    amount: Amount
    unit: Annotated[str, Meta(max_length=100)]


class _Schedule(Struct, forbid_unknown_fields=True):
    kind: Annotated[str, Meta(pattern=r"\A(daily|weekly|rule|after)\Z")]
    start: date
    times: Annotated[int, Meta(ge=1, le=LARGEST_NUMBER)] = 1
    unit: str = "day"
    rule: Annotated[str, Meta(max_length=2000)] = ""
    clamp: bool = False
    at: Annotated[str, Meta(pattern=r"\A\d\d:\d\d\Z")] | None = None
    until: date | None = None


class _Era(Struct, forbid_unknown_fields=True):
    since: date
    schedule: _Schedule


class _Payload(Struct):
    """The projections read a field by its name, whatever the kind, so each name has one type."""

    short: Name = "-"
    title: Annotated[str, Meta(min_length=1, max_length=LONGEST_TITLE)] = "-"
    made: date = date(2000, 1, 1)
    type: str = "bounty"
    difficulty: str = "medium"
    skills: Annotated[tuple[Skill, ...], Meta(max_length=MOST_SKILLS)] = ()
    note: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""
    due: date | None = None
    due_at: str | None = None
    eras: Annotated[tuple[_Era, ...], Meta(max_length=10_000)] = ()
    target: _Target | None = None
    parent: Name | None = None
    after: Annotated[tuple[Name, ...], Meta(max_length=10_000)] = ()
    abandoned: date | None = None
    deleted: bool = False
    occurrence: Name = "-"
    amount: Amount = 1
    until: date = FOREVER
    days_late: Annotated[int, Meta(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)] = 0
    factors: Words = ""
    proof: Words = ""
    xp: Whole = 0
    steps_xp: Whole = 0
    run: Whole = 0
    best_run: Whole = 0
    seconds: Whole = 0
    cost: Whole = 0


_KNOWN_FIELDS = set(_Payload.__struct_fields__)
_QUEST_FIELDS = set(Quest._fields) - {"id", "finished", "position"}
_NEEDS: dict[str, set[str]] = {
    **{kind: set() for kind in (*facts.QUEST_KINDS, *facts.REWARD_KINDS, *facts.ENTRY_KINDS)},
    **{kind: {"until"} for kind in facts.REST_KINDS},
    facts.UNDONE: set(),
    facts.REWARD_DEFINED: {"title", "cost"},
    facts.REWARD_BOUGHT: {"title", "cost"},
    facts.QUEST_CREATED: {"short", "title", "made"},
    facts.COMPLETED: {"occurrence", "xp"},
    facts.PROGRESSED: {"amount"},
    facts.LOGGED: {"title", "seconds", "xp"},
    facts.TIME_SPENT: {"seconds"},
}
_read_fact = msgspec.json.Decoder(_Fact).decode
_encode = msgspec.json.Encoder().encode


def json_text(value: object) -> str:
    return _encode(value).decode()


def checked_row(given: bytes | msgspec.Raw) -> Row:
    """One fact's JSON, ready for the ledger. Raises a GrindError that names what is wrong."""
    try:
        fact = _read_fact(given)
        _check_payload(fact.kind, fact.payload)
        _check_days(fact.day)
        if fact.kind == facts.UNDONE and fact.batch.startswith(fact.subject):
            raise GrindError("an undo must name another batch than its own")
        return (
            *(fact.id, fact.batch, fact.device, fact.counter, fact.actor, fact.kind, fact.subject),
            json_text(fact.payload),
            _moment(fact.recorded_at),
            None if fact.happened_at is None else _moment(fact.happened_at),
            fact.day.isoformat(),
        )
    except (ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise GrindError(shorten(str(error), 200)) from None


def _check_payload(kind: str, payload: dict[str, Any]) -> None:
    if kind not in _NEEDS:
        raise GrindError(f'this Grind knows no fact of the kind "{shorten(kind, 40)}": upgrade it')
    names = payload.keys()
    if not names >= _NEEDS[kind]:
        raise GrindError(f"{kind} needs {min(_NEEDS[kind] - names)} in its payload")
    if kind in facts.QUEST_KINDS and not names <= _QUEST_FIELDS:
        raise GrindError(f'a quest has no field "{shorten(min(names - _QUEST_FIELDS), 40)}"')
    for name in names - _KNOWN_FIELDS:  # a field that this release does not read is carried along
        if not re.fullmatch(_NAME, name) or len(_encode(payload[name])) > 10_000:
            raise GrindError(f'the field "{shorten(name, 40)}" has an odd name or is too large')
    known = msgspec.convert(payload, _Payload)
    if known.type not in QUEST_TYPES or known.difficulty not in DIFFICULTIES:
        raise GrindError("its type or its difficulty is none of the game's")
    _check_days(known.made, known.due, known.abandoned, until=known.until)
    if known.due_at is not None:
        _moment(known.due_at)
    if known.eras:
        _check_eras(known.eras, payload["eras"])


def _check_eras(eras: tuple[_Era, ...], stored: list[dict[str, Any]]) -> None:
    if [era.since for era in eras] != sorted(era.since for era in eras):
        raise GrindError("its schedules are out of order")
    for era, given in zip(eras, stored, strict=True):
        _check_days(era.since, era.schedule.start, until=era.schedule.until or FOREVER)
        if era.schedule.unit not in UNITS.values() or not _is_usable(json_text(given["schedule"])):
            raise GrindError("its schedule is none that Grind can follow")


@lru_cache(1024)
def _is_usable(stored: str) -> bool:
    try:
        schedule = read_schedule(msgspec.json.decode(stored))
        if schedule.kind == "after":
            require_usable_gap(schedule.times, schedule.unit)
        elif schedule.kind == "rule":
            again = from_rule(rule_parts(schedule.rule), schedule.start, schedule.clamp)
            if again.rule != schedule.rule:
                return False
        elif schedule.times > 7:
            return False
        return bool(describe(schedule))
    except (TypeError, LookupError):
        return False


def _check_days(*days: date | None, until: date = FOREVER) -> None:
    for day in days:
        if day and day.year not in YEARS:
            raise GrindError(f"{day} is not between the years {YEARS[0]} and {YEARS[-1]}")
    if until.year < YEARS[0] or until > FOREVER:
        raise GrindError(f"until cannot be {until}")


@lru_cache(16)
def _moment(text: str) -> str:
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None or moment.year not in YEARS:
        raise GrindError(f"{text} lacks an offset, or is not between {YEARS[0]} and {YEARS[-1]}")
    return moment.isoformat()
