"""The player: level, gold, skills and achievements."""

from datetime import date
from typing import NamedTuple

from grind_core.actions.timing import Timer, running_timer
from grind_core.actions.turn import Look
from grind_core.game.achievements import ACHIEVEMENTS
from grind_core.game.skills import with_ancestors
from grind_core.game.totals import DAY_DONE, DAY_XP, PLAYER, SKILL_SECONDS, SKILL_XP
from grind_core.game.xp import Level, level_of
from grind_core.vault import entries, quests
from grind_core.vault.trust import trust_level


class Status(NamedTuple):
    day: date
    level: int
    xp: int
    gold: int
    trust: int
    timer: Timer | None
    progress: Level
    done_today: int
    xp_today: int


class Skill(NamedTuple):
    path: str
    level: int
    xp: int
    seconds: int
    progress: Level


class Feat(NamedTuple):
    name: str
    description: str
    won: bool
    reached: int
    goal: int


def status(seen: Look) -> Status:
    totals = entries.totals(seen.db, PLAYER)
    level = level_of(totals.get("xp", 0))
    return Status(
        day=seen.today,
        level=level.number,
        xp=totals.get("xp", 0),
        gold=totals.get("gold", 0),
        trust=trust_level(seen.db),
        timer=running_timer(seen),
        progress=level,
        done_today=entries.total(seen.db, DAY_DONE, str(seen.today)),
        xp_today=entries.total(seen.db, DAY_XP, str(seen.today)),
    )


def skills(seen: Look) -> list[Skill]:
    """Every skill that earned something or that an open quest names, each after its parent."""
    xp, seconds = entries.totals(seen.db, SKILL_XP), entries.totals(seen.db, SKILL_SECONDS)
    paths = {*xp, *seconds, *with_ancestors(quests.open_skills(seen.db))}
    levels = {path: level_of(xp.get(path, 0)) for path in paths}
    return [
        Skill(path, levels[path].number, xp.get(path, 0), seconds.get(path, 0), levels[path])
        for path in sorted(paths, key=lambda path: path.split("/"))
    ]


def achievements(seen: Look) -> list[Feat]:
    counts = entries.player_counts(seen.db)
    reached = ((one, min(counts.get(one.reads, 0), one.goal)) for one in ACHIEVEMENTS)
    return [Feat(one.name, one.description, n == one.goal, n, one.goal) for one, n in reached]
