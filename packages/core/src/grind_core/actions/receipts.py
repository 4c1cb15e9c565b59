"""What an action gives back. Every front end draws from this, and from nothing a model says."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from grind_core.actions.turn import Turn
from grind_core.actions.views import QuestView, view_of, views_of
from grind_core.game.achievements import won
from grind_core.game.quests import Quest
from grind_core.game.xp import Level, level_of
from grind_core.vault import entries, quests


class Paid(NamedTuple):
    title: str
    day: date
    xp: int
    factors: str
    tier: str = ""  # set when this completion reached it
    quest: str | None = None  # its short id; None for something logged
    meets: date | None = None  # the ritual's occurrence, when that is another day


class Receipt(NamedTuple):
    action: str  # added, completed, progressed, logged, started, stopped, edited, undone, ...
    summary: str
    batch: str  # what undo takes
    day: date
    quest: QuestView | None
    steps: tuple[QuestView, ...]
    awards: tuple[Paid, ...]
    notes: tuple[str, ...]
    xp: int  # what this earned; negative for an undo
    gold: int
    streak: int
    level: int
    progress: Level
    level_up: bool
    achievements: tuple[str, ...]


def receipt(
    turn: Turn,
    action: str,
    summary: str,
    quest: Quest | None = None,
    *,
    awards: Sequence[Paid] = (),
    notes: Sequence[str] = (),
    steps: Sequence[Quest] = (),
) -> Receipt:
    """The turn so far, with the quest as it now stands."""
    before, after = turn.counts_before, entries.player_counts(turn.db)
    current = quests.get(turn.db, quest.id) if quest else None
    view = view_of(turn, current) if current else None
    level, already_won = level_of(after["xp"]), won(before)
    return Receipt(
        action=action,
        summary=summary,
        batch=turn.batch,
        day=turn.today,
        quest=view,
        steps=tuple(views_of(turn, steps)),
        awards=tuple(awards),
        notes=tuple(notes),
        xp=after["xp"] - before["xp"],
        gold=after["gold"] - before["gold"],
        streak=view.streak if view else 0,
        level=level.number,
        progress=level,
        level_up=level.number > level_of(before["xp"]).number,
        achievements=tuple(
            f"{one.name}: {one.description}" for one in won(after) if one not in already_won
        ),
    )
