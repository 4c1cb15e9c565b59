"""Turning what was read into facts: what is new is added, and what is known is left."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from grind_core.actions.activities import record_log
from grind_core.actions.adding import create
from grind_core.actions.paying import pay_once
from grind_core.actions.rewards import DEAREST
from grind_core.exchange.bulk import BulkTurn
from grind_core.exchange.fitting import depth_of, fitted_skills, fitted_title
from grind_core.exchange.haul import Done, Haul, Progress, Tally, Task
from grind_core.exchange.matching import Match, Matcher, digest, imported_facts
from grind_core.exchange.recording import record_past, record_pause
from grind_core.exchange.tracked import TrackedTime
from grind_core.game import facts
from grind_core.game.phrases.when import When
from grind_core.game.quests import GOAL_TYPES, Era, Quest
from grind_core.game.schedules import describe
from grind_core.vault import entries, ledger

_FOLLOWED = ("title", "note", "difficulty", "skills", "due", "due_at", "target")


def most_facts(haul: Haul) -> int:
    """A task may be edited, abandoned, resumed and paused, and each of its days is a fact."""
    days = sum(len(task.history) + len(task.amounts) + len(task.skips) for task in haul.tasks)
    return 4 * len(haul.tasks) + days + len(haul.activities) + len(haul.rewards)


class Storer:
    def __init__(self, turn: BulkTurn, haul: Haul, matcher: Matcher, progress: Progress) -> None:
        self.turn = turn
        self.haul = haul
        self.matcher = matcher
        self.progress = progress
        self.tally = Tally()
        self._known: set[str] = set()
        self._work = len(haul.activities) + sum(1 + len(task.history) for task in haul.tasks)
        self._work_done = 0

    def store(self) -> Tally:
        goals_by_depth = defaultdict(list)
        for task, quest in self._quests():
            if quest.type in GOAL_TYPES:
                goals_by_depth[depth_of(task)].append((task, quest))
            else:
                self._past(task, quest)
        self._activities()
        self._rewards()
        self.progress("Adding up", 0, 0)
        self.turn.settle()
        for depth in sorted(goals_by_depth, reverse=True):  # a goal's pay depends on its steps'
            for task, quest in goals_by_depth[depth]:
                self._past(task, quest)
            self.turn.settle()
        self.tally.unchanged += len(self._known - self.tally.updated)
        return self.tally

    def _quests(self) -> Iterator[tuple[Task, Quest]]:
        """Make or follow each task's quest. The tasks are let go one by one, to save memory."""
        matches, tasks = self.matcher.match_all(self.haul), self.haul.tasks
        goals = {id(task.parent) for task in tasks}
        histories: dict[Quest, Task] = {}  # days for the habits that another file brought
        tasks.reverse()
        while tasks:
            task = tasks.pop()
            quest_id, known = matches[id(task)]
            if not known and id(task) not in goals and (habit := self.matcher.habit_of(task)):
                # With the habit's id, so that these days say nothing of its pauses.
                days = histories.setdefault(habit, Task(task.where, task.title, grind_id=habit.id))
                days.schedule, when = habit.schedule, task.finished or When(self.turn.today)
                days.history.append(Done(when, task.due and task.due.day))
                continue
            short = known.short if known else self.matcher.short_for(quest_id)
            wanted = self._as_quest(task, quest_id, short, id(task) in goals, matches)
            if known:
                self._known.add(quest_id)
                yield task, self._follow(task, known, wanted)
            else:
                self.tally.count(quest := create(self.turn, wanted))
                yield task, quest
        for habit, days in histories.items():
            self._known.add(habit.id)
            yield days, habit

    def _as_quest(
        self, task: Task, own_id: str, short: str, has_steps: bool, matches: dict[int, Match]
    ) -> Quest:
        schedule, today = task.schedule, self.turn.today
        made = min(task.made or today, task.finished.day if task.finished else today, today)
        if task.history or task.amounts:
            made = min(made, *(done.when.day for done in task.history), *task.amounts)
        due = None if schedule else task.due
        goal = task.type if task.type in GOAL_TYPES else "epic" if has_steps else None
        return Quest(
            own_id,
            short,
            task.title,
            made,
            type=schedule.quest_type if schedule else goal or "bounty",
            difficulty=task.difficulty,
            skills=tuple(task.skills),
            note=task.notes[0],
            due=due and due.day,
            due_at=due and due.moment,
            eras=(Era(min(schedule.start, today), schedule),) if schedule else (),
            target=task.target if schedule else None,
            parent=matches[id(task.parent)][0] if task.parent else None,
            after=tuple([matches[id(other)][0] for other in task.after]),
            abandoned=task.abandoned,
        )

    def _follow(self, task: Task, known: Quest, wanted: Quest) -> Quest:
        """Take what changed in the other app, unless the player has changed it here too."""
        before = self.matcher.as_last_imported(task, known)
        if not before or known.deleted:
            return known
        changes: dict[str, Any] = {}
        for name in _FOLLOWED:
            was, there, here = (getattr(quest, name) for quest in (before, wanted, known))
            floats = name.startswith("due") and (task.due_floats or known.eras)
            if there in (was, here) or floats or (name == "target" and not known.eras):
                continue
            if here == was:
                changes[name] = there
            else:
                self.haul.remark(task, f"its {name} has changed in both places; Grind's is kept")
        if wanted.type == "epic" and known.type == before.type == "bounty":
            changes["type"] = "epic"
        if changes:
            self.turn.record(facts.QUEST_EDITED, known.id, changes)
        if wanted.abandoned and not before.abandoned and known.status == "open":
            changes["abandoned"] = wanted.abandoned
            self.turn.record(facts.QUEST_ABANDONED, known.id, {"abandoned": wanted.abandoned})
        if changes:
            self.tally.updated.add(known.id)
        self._remark_on_the_rest(task, known, before, wanted)
        return known._replace(**changes)

    def _remark_on_the_rest(self, task: Task, known: Quest, before: Quest, wanted: Quest) -> None:
        was, there, here = (
            describe(quest.schedule) if quest.schedule else "none"
            for quest in (before, wanted, known)
        )
        if there not in (was, here):
            cure = f'`grind quest edit {known.short} --repeat "{there}"`'
            self.haul.remark(task, f"its schedule is now another. To follow it: {cure}")
        is_open_there = known.finished and not task.is_done
        if is_open_there and imported_facts(self.turn, known.id, facts.COMPLETED):
            self.haul.remark(task, "open in this file, but an earlier import finished it")

    def _past(self, task: Task, quest: Quest) -> None:
        turn, before = self.turn, self.turn.recorded
        is_known, is_open = quest.id in self._known, quest.status == "open"
        if is_open and (task.pause or is_known):
            record_pause(turn, task, quest)
        if not quest.deleted and (task.history or task.amounts or task.skips):
            self.tally.completions += record_past(turn, self.haul, task, quest)
        if task.is_done and is_open and not quest.eras:
            when = task.finished or When(turn.today)
            pay_once(turn, quest, when.day, at=when.moment)
            self.tally.completions += 1
        if is_known and turn.recorded > before:
            self.tally.updated.add(quest.id)
        self._advance(1 + len(task.history))

    def _activities(self) -> None:
        tracked, logged = TrackedTime(self.turn, self.haul.activities), set()
        for activity in self.haul.activities:
            key, where, title, when, seconds, tags = activity
            subject = digest(self.matcher.format, key).hex()
            if when.day > self.turn.today:
                self.haul.report(where, f"left out: {when.day} is still to come")
            elif clash := tracked.clash_with(activity):
                self.haul.report(where, clash)
            elif subject in logged or entries.of_subject(self.turn.db, subject):
                self.tally.unchanged += 1
            else:
                name, skills = fitted_title(title), fitted_skills(self.haul, where, tags)
                record_log(
                    self.turn, name, seconds, skills, when.day, at=when.moment, subject=subject
                )
                logged.add(subject)
                self.tally.activities += 1
            self._advance(1)

    def _rewards(self) -> None:
        for key, where, title, cost in self.haul.rewards:
            subject, name = digest(self.matcher.format, key).hex(), fitted_title(title)
            price = min(max(cost, 1), DEAREST)
            if not name:
                self.haul.report(where, "left out: it has no title")
            elif ledger.standing(self.turn.db, subject, facts.REWARD_KINDS):
                self.tally.unchanged += 1
            else:
                if price != cost:
                    self.haul.report(where, f'"{name}" costs {price:,} gold here, not {cost:,}')
                self.turn.record(facts.REWARD_DEFINED, subject, {"title": name, "cost": price})
                self.turn.store()
                self.tally.rewards += 1

    def _advance(self, work: int) -> None:
        self._work_done += work
        self.progress("Importing", self._work_done, self._work)
