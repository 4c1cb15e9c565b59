"""Making quests, alone or as a goal with its steps."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from grind_core.actions.finding import find_quest
from grind_core.actions.receipts import Receipt, receipt
from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.phrases.amounts import parse_amount
from grind_core.game.phrases.quick_add import QuickAdd, read_line
from grind_core.game.phrases.repeat import parse_repeat
from grind_core.game.phrases.when import When, parse_when
from grind_core.game.quests import (
    GOAL_TYPES,
    HABIT_TYPES,
    QUEST_TYPES,
    Era,
    Quest,
    checked_note,
    checked_title,
    one_of,
)
from grind_core.game.schedules import Schedule, describe
from grind_core.game.skills import skill_paths
from grind_core.game.xp import DIFFICULTIES
from grind_core.vault import quests

MOST_STEPS_AT_ONCE = 200
NO_TARGET = "A target belongs to a repeating quest. Give it a schedule too, such as --repeat daily."
_LETTERS, _DIGITS = "abcdefghjkmnpqrstuvwxyz", "23456789"
_ALPHABETS = (_LETTERS, _DIGITS, *[_LETTERS + _DIGITS] * 14)


class NewQuest(NamedTuple):
    """What the player asked for, as typed. An option beats what the title says."""

    title: str
    type: str | None = None
    difficulty: str | None = None
    skills: Sequence[str] = ()
    due: str | None = None
    repeat: str | None = None
    target: str | None = None
    note: str = ""
    parent: str | None = None
    after: Sequence[str] = ()
    steps: Sequence["NewQuest"] = ()
    literal: bool = False


def add_quest(turn: Turn, new: NewQuest) -> Receipt:
    """Add a quest and any steps. A step may wait on an earlier one, by its title or number."""
    parent = find_quest(turn, new.parent) if new.parent else None
    quest, *steps = _add_tree(turn, new, parent, [])
    if len(steps) > MOST_STEPS_AT_ONCE:
        raise GrindError(f"Add at most {MOST_STEPS_AT_ONCE} steps at a time.")
    unread = not (new.literal or quest.eras) and read_line(quest.title, turn.present).unread
    notes = [f"No schedule was read. To give one: grind quest edit {quest.short} --repeat RULE"]
    return receipt(turn, "added", f"Added {quest.title}", quest, steps=steps, notes=notes * unread)


def create(turn: Turn, quest: Quest) -> Quest:
    """Record a quest whose fields are already checked."""
    defaults: dict[str, Any] = Quest._field_defaults | {"id": quest.id}
    payload = {k: v for k, v in quest._asdict().items() if k not in defaults or v != defaults[k]}
    fact = turn.record(facts.QUEST_CREATED, quest.id, payload)
    return quest._replace(position=fact.counter)


def id_from(seed: bytes) -> str:
    """A quest's id, from 16 bytes. No start of it is a word."""
    return "".join([chars[n % len(chars)] for chars, n in zip(_ALPHABETS, seed, strict=True)])


def new_ids(turn: Turn, seed: bytes = b"") -> tuple[str, str]:
    """A new quest's id and its short form. A `seed` fixes the id."""
    id = id_from(seed or os.urandom(16))
    return id, next(
        (id[:n] for n in range(4, 16) if not quests.short_is_taken(turn.db, id[:n])), id
    )


def schedule_for(
    turn: Turn, kind: str | None, repeat: str | None, due: When | None
) -> Schedule | None:
    """The schedule that was asked for, in words or by naming a type that has one."""
    if repeat:
        return parse_repeat(repeat, turn.present, due)
    if kind == "daily":
        return parse_repeat("daily", turn.present, due)
    if kind == "weekly":
        return Schedule("weekly", due.day if due else turn.today)
    return None


def type_for(kind: str | None, schedule: Schedule | None, has_steps: bool) -> str:
    """A schedule decides which kind of habit a quest is."""
    if schedule and (has_steps or kind not in (None, *HABIT_TYPES)):
        raise GrindError(
            f'Only a habit repeats, and this {kind or "goal"} says "{describe(schedule)}". '
            "Drop one of the two, or use --literal to keep those words in the title."
        )
    if schedule:
        return schedule.quest_type
    if kind == "ritual":
        raise GrindError('A ritual needs a schedule, such as --repeat "every mon, thu".')
    if kind in HABIT_TYPES:
        raise GrindError(f"A {kind} repeats. Drop either the type or --repeat none.")
    if has_steps and kind not in GOAL_TYPES:
        return "epic"
    return kind or "bounty"


def _add_tree(turn: Turn, new: NewQuest, parent: Quest | None, earlier: list[Quest]) -> list[Quest]:
    quest = _understood(turn, new)
    if parent or new.after:
        from grind_core.actions import steps

        waits = [_sibling(earlier, typed) or find_quest(turn, typed) for typed in new.after]
        quest = quest._replace(parent=parent and parent.id, after=tuple(q.id for q in waits))
        if parent:
            steps.take_step(turn, parent, quest)
            quest = quest._replace(skills=quest.skills or parent.skills)
        quest = create(turn, quest)
        steps.require_sound_waits(turn, quest)
    else:
        quest = create(turn, quest)
    tree, children = [quest], list[Quest]()
    for step in new.steps[: MOST_STEPS_AT_ONCE + 1]:
        branch = _add_tree(turn, step, quest, children)
        children.append(branch[0])
        tree += branch
    return tree


def _sibling(earlier: list[Quest], typed: str) -> Quest | None:
    names = ({str(n), q.title.casefold()} for n, q in enumerate(earlier, 1))
    return next(
        (q for q, known in zip(earlier, names, strict=True) if typed.casefold() in known), None
    )


def _understood(turn: Turn, new: NewQuest) -> Quest:
    due = parse_when(new.due, turn.present) if new.due else None
    text = checked_title(new.title)
    line = QuickAdd(text) if new.literal else read_line(text, turn.present, due)
    due = due or line.due
    kind = one_of("quest type", new.type, QUEST_TYPES) if new.type else None
    schedule = line.schedule if line.schedule and not new.repeat else None
    schedule = schedule or schedule_for(turn, kind, new.repeat, due)
    if new.target and not schedule:
        raise GrindError(NO_TARGET)
    if due and turn.actor != "user" and due.day < turn.today:
        now = f"{turn.now:%a %Y-%m-%d %H:%M}"
        raise GrindError(f"{due.day} is in the past. It is now {now}.")
    id, short = new_ids(turn)
    return Quest(
        id,
        short,
        checked_title(line.title),
        turn.today,
        type=type_for(kind, schedule, bool(new.steps)),
        difficulty=one_of(
            "difficulty", new.difficulty or line.difficulty or "medium", (*DIFFICULTIES,)
        ),
        skills=skill_paths([*line.skills, *new.skills]),
        note=checked_note(new.note),
        due=due.day if due and not schedule else None,
        due_at=due.moment if due and not schedule else None,
        eras=(Era(turn.today, schedule),) if schedule else (),
        target=parse_amount(new.target) if new.target else None,
    )
