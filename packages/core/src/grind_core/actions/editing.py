"""Changing what a quest is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from grind_core.actions import steps
from grind_core.actions.adding import NO_TARGET, schedule_for, type_for
from grind_core.actions.finding import find_quest
from grind_core.actions.receipts import Receipt, receipt
from grind_core.actions.turn import Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import DAY, week_of
from grind_core.game.phrases.amounts import parse_amount
from grind_core.game.phrases.when import When, parse_when
from grind_core.game.quests import (
    HABIT_TYPES,
    QUEST_TYPES,
    Era,
    Quest,
    checked_note,
    checked_title,
    one_of,
)
from grind_core.game.schedules import Schedule
from grind_core.game.skills import skill_paths
from grind_core.game.xp import DIFFICULTIES
from grind_core.vault import quests

CLEAR = ("", "none", "never")


class QuestEdit(NamedTuple):
    """As typed. None leaves a field alone, and "none" clears it."""

    title: str | None = None
    type: str | None = None
    difficulty: str | None = None
    skills: Sequence[str] | None = None
    due: str | None = None
    repeat: str | None = None
    target: str | None = None
    note: str | None = None
    parent: str | None = None
    after: Sequence[str] | None = None


def edit_quest(turn: Turn, typed: str, edit: QuestEdit) -> Receipt:
    """Past completions keep their XP, and past days the schedule they had."""
    old = find_quest(turn, typed)
    new = _with_timing(turn, _with_words(turn, old, edit), edit)
    if new.target and not new.eras:
        if new.target != old.target:
            raise GrindError(NO_TARGET)
        new = new._replace(target=None)
    changes = {name: now for name, now in new._asdict().items() if now != getattr(old, name)}
    if not changes:
        raise GrindError(
            f'Nothing about "{old.title}" would change. Give a new value, such as --due friday.'
        )
    if new.parent and changes.keys() & {"parent", "eras"}:
        steps.take_step(turn, find_quest(turn, new.parent), new)
    turn.record(facts.QUEST_EDITED, old.id, changes)
    if changes.keys() & {"parent", "after", "type", "eras"}:
        steps.require_sound_waits(turn, new)
    return receipt(turn, "edited", f"Edited {new.title}", new)


def _with_words(turn: Turn, quest: Quest, edit: QuestEdit) -> Quest:
    fields: dict[str, Any] = {}
    if edit.title is not None:
        fields["title"] = checked_title(edit.title)
    if edit.difficulty is not None:
        fields["difficulty"] = one_of("difficulty", edit.difficulty, (*DIFFICULTIES,))
    if edit.skills is not None:
        fields["skills"] = skill_paths(name for name in edit.skills if not _clears(name))
    if edit.note is not None:
        fields["note"] = "" if _clears(edit.note) else checked_note(edit.note)
    if edit.target is not None:
        fields["target"] = None if _clears(edit.target) else parse_amount(edit.target)
    if edit.parent is not None:
        fields["parent"] = None if _clears(edit.parent) else find_quest(turn, edit.parent).id
    if edit.after is not None:
        fields["after"] = tuple(find_quest(turn, one).id for one in edit.after if not _clears(one))
    return quest._replace(**fields)


def _with_timing(turn: Turn, quest: Quest, edit: QuestEdit) -> Quest:
    kind = one_of("quest type", edit.type, QUEST_TYPES) if edit.type else None
    kind = None if kind == quest.type else kind
    due = parse_when(edit.due, turn.present) if edit.due and not _clears(edit.due) else None
    if edit.repeat is not None and _clears(edit.repeat):
        schedule = None
    elif edit.repeat or kind:
        schedule = schedule_for(turn, kind, edit.repeat, due)
    else:
        schedule = _moved(quest.schedule, due)
    if schedule and quest.finished:
        raise GrindError(f'"{quest.title}" is finished. Add a new quest to make it a habit.')
    if not schedule and not kind and quest.type not in HABIT_TYPES:
        kind = quest.type
    has_steps = bool(quests.steps_of(turn.db, quest.id))
    quest = quest._replace(type=type_for(kind, schedule, has_steps))
    if schedule:
        eras = _eras_with(turn, quest, schedule, restarts=due is not None)
        return quest._replace(eras=eras, due=None, due_at=None)
    if edit.due is not None:
        quest = quest._replace(due=due.day if due else None, due_at=due.moment if due else None)
    return quest._replace(eras=())


def _moved(schedule: Schedule | None, due: When | None) -> Schedule | None:
    if not schedule or not due:
        return schedule
    return schedule._replace(start=due.day, at=due.moment.time() if due.moment else schedule.at)


def _eras_with(turn: Turn, quest: Quest, schedule: Schedule, restarts: bool) -> tuple[Era, ...]:
    old = quest.schedule
    if not old:
        return (Era(turn.today, schedule),)
    restarts = restarts or schedule.start not in (turn.today, old.start)
    same_days = schedule._replace(start=old.start, at=old.at, until=old.until) == old
    has_ended = old.until is not None and old.until < turn.today
    if same_days and not restarts and not has_ended:
        return (
            *quest.eras[:-1],
            quest.eras[-1]._replace(schedule=schedule._replace(start=old.start)),
        )
    since = turn.today + DAY if turn.today in turn.habit(quest).done else turn.today
    if old.kind == schedule.kind == "weekly" and not restarts and not has_ended:
        since = max(week_of(turn.today, turn.calendar.week_start), quest.eras[-1].since)
        schedule = schedule._replace(start=max(since, old.start))
    return (*(era for era in quest.eras if era.since < since), Era(since, schedule))


def _clears(text: str) -> bool:
    return text.strip().lower() in CLEAR
