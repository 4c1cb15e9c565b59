"""Handing a goal to the companion, and knowing where it stands. No model is loaded here."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grind_core.actions.finding import blockers, descendants, find_quest
from grind_core.actions.reminders import tell
from grind_core.actions.turn import Look, calendar_of
from grind_core.errors import GrindError
from grind_core.game.quests import Quest
from grind_core.text import counted, one_line, shorten
from grind_core.trust.workspace import workspace_at
from grind_core.vault import Vault, quests
from grind_core.vault.delegations import Assignment, Delegation, assignments, delegations
from grind_core.vault.inbox import is_waiting, withdraw
from grind_core.vault.trust import trust_level

if TYPE_CHECKING:
    from grind_core.settings import Settings

MOST_STEPS = 60


class StepProgress(NamedTuple):
    id: str
    title: str
    state: str  # to do, working, begun, needs approval, split, done, failed, yours, abandoned
    by: str  # companion or user
    result: str
    conversation: str | None


class Progress(NamedTuple):
    quest: str
    title: str
    status: str
    workspace: str
    cost: float
    budget: float
    requests: int
    most_requests: int
    report: str
    steps: list[StepProgress]


def delegate(
    db: Vault,
    settings: "Settings",
    typed: str,
    workspace: Path | str | None = None,
    budget: float | None = None,
) -> Progress:
    """Steps that the goal has are taken as they are. Again, it goes on with a fresh budget."""
    from grind_core.agent.choice import OFFLINE, chosen_model

    seen = Look(db, calendar_of(settings))
    with db.write():
        goal = _delegable(seen, typed)
        if chosen_model(settings) == OFFLINE:
            raise GrindError("Delegating needs a model. Connect one with `grind setup`.")
        fresh = Delegation(
            *(0, goal.id, str(workspace_at(workspace)), trust_level(db)),
            budget=settings.delegate_max_cost if budget is None else budget,
            most_requests=settings.delegate_max_requests,
        )
        if delegation := delegations.first(db, quest=goal.id):
            kept = ("id", "workspace")
            changes = {name: value for name, value in fresh._asdict().items() if name not in kept}
            delegation = delegations.update(db, delegation, **changes)
            for failed in assignments.all(db, delegation=delegation.id, stage="failed"):
                assignments.update(db, failed, stage="work", failures=0, writes=None)
        else:
            delegation = delegations.add(db, fresh)
            _assign(seen, delegation, goal)
        return progress_of(seen, delegation)


def stop_delegation(seen: Look, typed: str) -> Progress:
    db = seen.db
    with db.write():
        delegation = find_delegation(seen, typed)
        if delegation.status != "working":
            raise GrindError(f"That delegation is already {delegation.status}.")
        return progress_of(seen, _close(db, delegation, "stopped", "You stopped it."))


def find_delegation(seen: Look, typed: str) -> Delegation:
    quest = find_quest(seen, typed, lambda one: bool(delegations.first(seen.db, quest=one.id)))
    if found := delegations.first(seen.db, quest=quest.id):
        return found
    raise GrindError(f'"{quest.title}" was never delegated.')


def progress(seen: Look, most: int = 10) -> list[Progress]:
    """Those at work, and the latest of the rest."""
    found = delegations.all(seen.db)
    return [progress_of(seen, d) for d in found if d.status == "working" or d in found[-most:]]


def progress_of(seen: Look, delegation: Delegation) -> Progress:
    goal = quests.get(seen.db, delegation.quest)
    parts = {part.quest: part for part in assignments.all(seen.db, delegation=delegation.id)}
    family = descendants(seen, goal) if goal else []
    steps = [_step_progress(seen.db, delegation, step, parts.get(step.id)) for step in family]
    short, title = (goal.short, goal.title) if goal else ("", "a removed quest")
    figures = {n: getattr(delegation, n) for n in Progress._fields[2:-1]}
    return Progress(short, title, **figures, steps=steps)


def ready(seen: Look, delegation: Delegation) -> list[tuple[Assignment, Quest]]:
    """What could be taken up now: nothing it waits for is open, and no question is."""
    db = seen.db
    return [
        (part, quest)
        for part, quest in _unfinished(db, delegation)
        if part.stage != "failed"
        and not any(quests.open_steps_of(db, quest.id))
        and not blockers(seen, quest)
        and not is_waiting(db, part.owner)
    ]


def conclude(seen: Look, delegation: Delegation) -> None:
    """With nothing ready and nothing running: report, if it is over or it is the user's turn."""
    db, goal = seen.db, quests.get(seen.db, delegation.quest)
    left = _unfinished(db, delegation)
    if not goal or goal.status != "open":
        status = goal.status if goal else "gone"
        ending = ("done", "") if status == "completed" else ("stopped", f"The goal is {status}.")
        end(seen, delegation, *ending)
    elif any(is_waiting(db, part.owner) for part, _ in left):
        return
    elif failed := [f'"{q.title}": {part.result}' for part, q in left if part.stage == "failed"]:
        end(seen, delegation, "failed", " ".join(failed))
    elif not left:
        why = "The companion's part is over, and the goal is open again."
        end(seen, delegation, "stopped", why)
    else:
        theirs = {part.quest for part, _ in left}
        yours = (q for q in descendants(seen, goal) if q.status == "open" and q.id not in theirs)
        for step in (step for step in yours if not blockers(seen, step)):
            text = f'"{goal.title}" waits for you: {step.title}'
            tell(db, "report", text, key=f"yours {step.id}", quest=step.short)


def end(seen: Look, delegation: Delegation, status: str, why: str) -> None:
    db = seen.db
    with db.write():
        current = delegations.get(db, delegation.id)
        if not current or current.status != "working":
            return
        state = progress_of(seen, current)
        done = [step for step in state.steps if step.state == "done" and step.by == "companion"]
        cost = f" for ${state.cost:.2f}" if state.cost else ""
        lines = [
            f'"{state.title}" {"is done" if status == "done" else "has stopped"}. '
            f"The companion did {counted(len(done), 'step')}{cost}.",
            shorten(one_line(why), 600),
            *(f"✓ {step.title}: {shorten(one_line(step.result), 120)}" for step in done[-10:]),
            f"`grind delegate {state.quest}` goes on from here." if status == "failed" else "",
        ]
        report = "\n".join(filter(None, lines))
        _close(db, current, status, report)
        tell(db, "report", report, quest=state.quest)


def _close(db: Vault, delegation: Delegation, status: str, report: str) -> Delegation:
    for part in assignments.all(db, delegation=delegation.id):
        withdraw(db, part.owner)
    return delegations.update(db, delegation, status=status, report=report)


def _unfinished(db: Vault, delegation: Delegation) -> list[tuple[Assignment, Quest]]:
    parts = (p for p in assignments.all(db, delegation=delegation.id) if p.stage != "done")
    paired = ((part, quests.get(db, part.quest)) for part in parts)
    return [(part, quest) for part, quest in paired if quest and quest.status == "open"]


def _delegable(seen: Look, typed: str) -> Quest:
    goal = find_quest(seen, typed)
    if goal.status != "open":
        raise GrindError(f'"{goal.title}" is {goal.status}, so it cannot be delegated.')
    if goal.eras:
        raise GrindError(f'"{goal.title}" repeats. For that, add a rule: `grind forge add --ask`.')
    family = [goal, *descendants(seen, goal)]
    if len(family) > MOST_STEPS + 1:
        raise GrindError(f"Delegate at most {MOST_STEPS} steps at a time: pick one of its steps.")
    for other in delegations.all(seen.db, status="working"):
        theirs = {part.quest for part in assignments.all(seen.db, delegation=other.id)}
        if taken := next((quest for quest in family if quest.id in theirs), None):
            raise GrindError(
                f'"{taken.title}" is already delegated. `grind delegate` shows how far.'
            )
    return goal


def _assign(seen: Look, delegation: Delegation, goal: Quest) -> None:
    for quest in (q for q in (goal, *descendants(seen, goal)) if q.status == "open"):
        has_steps = any(quests.open_steps_of(seen.db, quest.id))
        stage = "split" if has_steps else "plan" if quest == goal else "work"
        assignments.add(seen.db, Assignment(0, delegation.id, quest.id, stage))


def _step_progress(
    db: Vault, delegation: Delegation, step: Quest, part: Assignment | None
) -> StepProgress:
    if not part or (step.status == "completed" and part.stage not in ("done", "split")):
        state = {"open": "yours", "completed": "done"}.get(step.status, step.status)
        return StepProgress(step.short, step.title, state, "user", "", None)
    if step.status != "open":
        state = "done" if step.status == "completed" else step.status
    elif is_waiting(db, part.owner):
        state = "needs approval"
    else:
        under_way = "working" if delegation.status == "working" else "begun"
        begun = under_way if part.conversation else "to do"
        state = {"split": "split", "failed": "failed", "done": "yours"}.get(part.stage, begun)
    return StepProgress(step.short, step.title, state, "companion", part.result, part.conversation)
