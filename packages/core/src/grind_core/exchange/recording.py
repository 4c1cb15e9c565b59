"""Recording a habit's past from another app. The game prices each day."""

from datetime import date

from grind_core.actions.activities import record_log
from grind_core.actions.paying import pay_habit
from grind_core.errors import GrindError
from grind_core.exchange.bulk import BulkTurn
from grind_core.exchange.haul import Done, Haul, Task
from grind_core.exchange.matching import digest, imported_facts
from grind_core.game import facts
from grind_core.game.days import DAY
from grind_core.game.phrases.when import When
from grind_core.game.quests import Quest
from grind_core.game.schedules import Schedule, occurrence_before, occurrences
from grind_core.text import counted
from grind_core.vault import entries


def record_past(turn: BulkTurn, haul: Haul, task: Task, quest: Quest) -> int:
    """Record the days that the quest lacks, and count the completions among them."""
    turn.store()
    past = entries.of_subject(turn.db, quest.id)
    known = {(entry.kind, entry.day) for entry in past}
    for day in sorted(set(task.skips)):
        if (facts.SKIPPED, day) not in known:
            turn.record(facts.SKIPPED, quest.id, {"until": day}, day)
    so_far: dict[date, float] = {}
    for entry in past:
        if entry.kind == facts.PROGRESSED:
            so_far[entry.day] = so_far.get(entry.day, 0) + entry.amount
    for day, amount in sorted(task.amounts.items()):
        if (more := round(amount - so_far.get(day, 0), 6)) > 0:
            # The key makes one import on two devices count once.
            payload = {"amount": more, "occurrence": f"{day}+{round(amount * 1000)}"}
            turn.record(facts.PROGRESSED, quest.id, payload, day)
    days = {
        (when := _counts_on(task.schedule, done, turn.today)).day: when for done in task.history
    }
    new = [
        days[day]
        for day in sorted(days)
        if (facts.COMPLETED, day) not in known
        and not entries.of_subject(turn.db, _spare(quest, day))
    ]
    spare = _pay(turn, quest, new) if quest.eras and new else new
    for when in spare:
        subject = _spare(quest, when.day)
        record_log(turn, quest.title, 0, quest.skills, when.day, at=when.moment, subject=subject)
    if spare:
        days_named = f"{counted(len(spare), 'completion')} from {spare[0].day} on"
        haul.remark(task, f"{days_named} met no open occurrence, and went into the log instead")
    return len(new)


def record_pause(turn: BulkTurn, task: Task, quest: Quest) -> None:
    """Follow the other app when it sets, moves or lifts a wait. The player's own pauses stay."""
    earlier = imported_facts(turn, quest.id, facts.PAUSED, facts.RESUMED)
    was = earlier[-1].payload["until"] if earlier and earlier[-1].kind == facts.PAUSED else ""
    if was == (str(task.pause[1]) if task.pause else "") or (task.grind_id and not task.pause):
        return
    if was >= str(turn.today):
        turn.record(facts.RESUMED, quest.id, {"until": was})
    own = () if earlier else entries.of_subject(turn.db, quest.id)
    if task.pause and task.pause[1] not in (e.until for e in own if e.kind == facts.PAUSED):
        turn.record(facts.PAUSED, quest.id, {"until": task.pause[1]}, task.pause[0])


def _pay(turn: BulkTurn, quest: Quest, days: list[When]) -> list[When]:
    """Returns those that the schedule has no room for."""
    turn.store()
    habit, refused = turn.habit(quest, days[0].day), []
    for when in days:
        try:
            pay_habit(turn, habit, when.day, at=when.moment)
        except GrindError:
            refused.append(when)
    return refused


def _counts_on(schedule: Schedule | None, done: Done, today: date) -> When:
    """The day it was done, unless Grind would then give it to another occurrence than its own."""
    day, due = done.when.day, done.due
    if (
        not due
        or due == day
        or due > today
        or not schedule
        or schedule.kind not in ("daily", "rule")
    ):
        return done.when
    if schedule.kind == "rule":
        late = day > due
        rival = (
            next(occurrences(schedule, due + DAY), None)
            if late
            else occurrence_before(schedule, due)
        )
        if not rival or (day - due <= rival - day if late else due - day < day - rival):
            return done.when
    return When(due)


def _spare(quest: Quest, day: date) -> str:
    return digest(quest.id, day).hex()
