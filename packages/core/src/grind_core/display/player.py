"""The player's level, timer, skills and achievements."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from grind_core.actions.player import Feat, Skill, Status
from grind_core.actions.timing import Timer
from grind_core.display.lines import SEPARATOR, Line, bar, dotted, table
from grind_core.game.days import day_name, duration_name
from grind_core.game.xp import Level

if TYPE_CHECKING:
    from grind_core.actions.rewards import Reward


def level_line(level: Level, gold: str, width: int | None = None) -> Line:
    narrow = width is not None and width < 64
    return [
        (f"Level {level.number} {'' if narrow else level.title + ' '}", "strong"),
        *bar(level.earned, level.span, 8 if narrow else 20),
        (f" {level.earned:,}/{level.span:,}", "dim"),
        *([SEPARATOR, (gold, "warn")] if gold else []),
    ]


def timer_line(timer: Timer) -> Line:
    since = f" since {timer.started:%a %H:%M}" if timer.is_forgotten else ""
    return [("▶ ", "good"), (timer.title, ""), (f"  {duration_name(timer.seconds)}{since}", "good")]


def status_lines(status: Status, width: int | None = None) -> list[Line]:
    return [
        level_line(status.progress, f"{status.gold:,} gold", width),
        dotted(
            (day_name(status.day, status.day), ""),
            (f"{status.done_today} done, +{status.xp_today:,} XP", ""),
            (f"{status.xp:,} XP in all", "dim"),
            (f"trust {status.trust}", "dim"),
        ),
        *([timer_line(status.timer)] if status.timer else []),
    ]


def skill_lines(skills: Sequence[Skill], width: int | None = None) -> list[Line]:
    def row(skill: Skill) -> tuple[Line, str, Line]:
        time = f" · {duration_name(skill.seconds)}" if skill.seconds else ""
        name = "  " * skill.path.count("/") + skill.path.rpartition("/")[2]
        progress = bar(skill.progress.earned, skill.progress.span, 12)
        return (
            [],
            name,
            [(f"Lv {skill.level:<3}", "strong"), *progress, (f" {skill.xp:,} XP{time}", "dim")],
        )

    return table([row(skill) for skill in skills], width)


def reward_lines(rewards: Sequence["Reward"], gold: int, width: int | None = None) -> list[Line]:
    rows: list[tuple[Line, str, Line]] = [
        ([("  ", "")], one.title, [(f"{one.cost:,} gold", "good" if one.cost <= gold else "dim")])
        for one in rewards
    ]
    hint: Line = [('No rewards yet. Add one: grind rewards add "Film night" --cost 40', "dim")]
    return [[(f"You have {gold:,} gold", "strong")], *(table(rows, width) or [hint])]


def achievement_lines(feats: Sequence[Feat], width: int | None = None) -> list[Line]:
    def row(feat: Feat) -> tuple[Line, str, Line]:
        if feat.won:
            return [("◆ ", "xp")], feat.name, [(feat.description, "")]
        share = f"{100 * feat.reached // feat.goal}% · " if feat.reached else ""
        return [("○ ", "dim")], feat.name, [(share + feat.description, "dim")]

    ranked = sorted(feats, key=lambda feat: -feat.reached / feat.goal)
    heading: Line = [(f"{sum(feat.won for feat in feats)} of {len(feats)} won", "strong")]
    return [heading, *table([row(feat) for feat in ranked], width if (width or 0) >= 70 else None)]
