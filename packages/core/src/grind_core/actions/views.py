"""A quest as the player sees it today."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from itertools import islice
from typing import NamedTuple

from grind_core.actions.finding import blockers, find_quest
from grind_core.actions.turn import Look
from grind_core.game.days import DAY, FOREVER
from grind_core.game.habits import Habit, Standing
from grind_core.game.outlook import week_in_words
from grind_core.game.quests import GOAL_TYPES, QUEST_TYPES, Quest, Target, one_of
from grind_core.game.schedules import describe
from grind_core.game.skills import skill_paths, with_ancestors
from grind_core.game.streaks import OPEN
from grind_core.game.totals import QUEST_DONE, QUEST_SECONDS, QUEST_XP, Totals
from grind_core.game.xp import tier_of
from grind_core.vault import entries, quests
from grind_core.vault.agenda import with_checks
from grind_core.vault.pauses import Pauses

STATUSES = ("open", "paused", "completed", "abandoned")
_PAGE = 50  # quests whose totals are read together. A short list must not pay for many more


class QuestView(NamedTuple):
    id: str
    title: str
    type: str
    difficulty: str
    status: str
    skills: tuple[str, ...]
    note: str
    made: date
    position: int  # orders quests by when they were made
    completions: int
    xp: int
    seconds: int
    parent: str | None
    goal: str  # the parent's title
    waiting_on: tuple[str, ...]  # titles
    steps_done: int
    steps_total: int
    paused_until: date | None  # None too when the pause has no end
    has_check: bool  # a command must pass for it to be completed
    due: date | datetime | None = None
    overdue: bool = False
    repeat: str | None = None
    upcoming: tuple[date, ...] = ()
    streak: int = 0
    streak_unit: str | None = None
    best_streak: int = 0
    tier: str = ""
    shields: int = 0
    strength: int | None = None  # percent
    target: Target | None = None
    amount: float = 0  # toward today's target
    period_done: int = 0
    period_need: int = 0
    week: str = ""  # how a weekly quest stands, in words
    shielded: date | None = None  # a miss in the last few days that a shield covered


def view_of(seen: Look, quest: Quest) -> QuestView:
    [view] = views_of(seen, [quest])
    return view


def views_of(seen: Look, some: Iterable[Quest]) -> Iterator[QuestView]:
    pauses, checked, rest = Pauses(seen.db, seen.today), with_checks(seen.db), iter(some)
    while page := list(islice(rest, _PAGE)):
        totals = entries.quest_totals(seen.db, [quest.id for quest in page])
        yield from (_view(seen, quest, pauses, totals, quest.id in checked) for quest in page)


def _view(seen: Look, quest: Quest, pauses: Pauses, totals: Totals, has_check: bool) -> QuestView:
    db, is_open = seen.db, quest.status == "open"
    pause = pauses.holding(quest) if is_open else None
    parent = quests.get(db, quest.parent) if quest.parent else None
    steps_done, steps_total = (
        quests.count_steps(db, quest.id) if quest.type in GOAL_TYPES else (0, 0)
    )
    view = QuestView(
        id=quest.short,
        title=quest.title,
        type=quest.type,
        difficulty=quest.difficulty,
        status="paused" if pause else quest.status,
        skills=quest.skills,
        note=quest.note,
        made=quest.made,
        position=quest.position,
        completions=totals.get((QUEST_DONE, quest.id), 0),
        xp=totals.get((QUEST_XP, quest.id), 0),
        seconds=totals.get((QUEST_SECONDS, quest.id), 0),
        parent=parent.short if parent else None,
        goal=parent.title if parent else "",
        waiting_on=tuple(other.title for other in blockers(seen, quest)) if is_open else (),
        steps_done=steps_done,
        steps_total=steps_total,
        paused_until=pause[1] if pause and pause[1] < FOREVER else None,
        has_check=has_check,
        due=due_of(seen, quest),
        overdue=is_open and quest.due is not None and quest.due < seen.today,
    )
    return _with_habit(seen, quest, view) if quest.eras else view


def show_quest(seen: Look, typed: str) -> tuple[QuestView, list[QuestView]]:
    """A quest and its direct steps."""
    quest = find_quest(seen, typed)
    return view_of(seen, quest), list(views_of(seen, quests.steps_of(seen.db, quest.id)))


def list_quests(
    seen: Look,
    text: str = "",
    *,
    type: str | None = None,
    skill: str | None = None,
    status: str | None = None,
    limit: int | None = None,
) -> list[QuestView]:
    """Open and paused quests, habits first, unless `status` names another or is "all"."""
    wanted = one_of("status", status, (*STATUSES, "all")) if status else None
    kind = one_of("quest type", type, QUEST_TYPES) if type else None
    paths = set(skill_paths([skill] if skill else []))
    among = {
        "all": "status IN ('open', 'completed', 'abandoned')",
        "abandoned": "status = 'abandoned'",
        "completed": "status IN ('open', 'completed')",  # an ended habit is stored as open
    }.get(wanted or "", quests.OPEN)
    if text.strip():
        found = quests.matching(seen.db, text, among)
    else:
        order = "status DESC, repeats DESC, due IS NULL, due, position"
        found = quests.select(seen.db, among, order=order)
    kept = (quest for quest in found if kind in (None, quest.type))
    if paths:
        kept = (quest for quest in kept if paths <= with_ancestors(quest.skills))
    shown = STATUSES if wanted == "all" else (wanted,) if wanted else ("open", "paused")
    return list(islice((view for view in views_of(seen, kept) if view.status in shown), limit))


def due_of(seen: Look, quest: Quest) -> date | datetime | None:
    return seen.calendar.local(quest.due_at) if quest.due_at else quest.due


def occurrence_due(seen: Look, day: date, at: time | None) -> date | datetime:
    return day if at is None else seen.calendar.moment(day, at)


def _with_habit(seen: Look, quest: Quest, view: QuestView) -> QuestView:
    day = min(quest.abandoned or seen.today, seen.today)  # an abandoned streak stays as it was
    habit, schedule = seen.habit(quest, day), quest.eras[-1].schedule
    standing = habit.standing(day)
    streak = standing.streak
    missed = date.fromordinal(streak.missed or 1)
    view = view._replace(
        repeat=describe(schedule),
        streak=streak.length,
        streak_unit=streak.unit or schedule.streak_unit,
        best_streak=streak.best,
        tier=tier_of(streak.run),
        shields=streak.shields,
        strength=round(100 * streak.strength),
        target=quest.target,
        amount=habit.amount_on(seen.today),
        period_done=standing.done,
        period_need=standing.need,
        week=week_in_words(standing),
        shielded=missed if streak.length and missed >= seen.today - 3 * DAY else None,
    )
    return _with_next(seen, habit, standing, view) if quest.status == "open" else view


def _with_next(seen: Look, habit: Habit, standing: Standing, view: QuestView) -> QuestView:
    schedule, period = habit.quest.eras[-1].schedule, standing.period
    upcoming = tuple(islice(habit.upcoming(seen.today), 3))
    unmet = (
        period.due if period and standing.outcome == OPEN and schedule.kind != "weekly" else None
    )
    due = unmet or next(iter(upcoming), None)
    if due is None and schedule.until and view.status == "open":
        return view._replace(status="completed")
    return view._replace(
        upcoming=upcoming,
        due=due and occurrence_due(seen, due, schedule.at),
        overdue=due is not None and due < seen.today,
    )
