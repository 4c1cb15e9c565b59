"""Working through a delegated goal. All that it knows is in the vault, so it can stop anywhere."""

import asyncio
from contextlib import suppress
from pathlib import Path

from grind_core.actions.completing import complete_quest
from grind_core.actions.finding import ancestors
from grind_core.actions.turn import LEFT_TO_THE_COMPANION, Look, begin, calendar_of
from grind_core.agent.events import Event
from grind_core.agent.history import clip
from grind_core.errors import GrindError
from grind_core.forge import step_tools
from grind_core.forge.delegation import conclude, end, ready
from grind_core.forge.inbox import Desk, Parked
from grind_core.forge.journal import note
from grind_core.forge.shifts import on_shift
from grind_core.forge.turns import conversation_for, unattended_turn
from grind_core.game.quests import Quest
from grind_core.models.messages import Document, UserMessage
from grind_core.settings import Settings
from grind_core.tools.checks import pass_check
from grind_core.vault import Vault, quests
from grind_core.vault.agenda import has_check
from grind_core.vault.delegations import Assignment, Delegation, assignments, charge, delegations

AT_ONCE, TRIES, MOST_REPLANS = 3, 2, 2
LOOK_EVERY = 0.5  # seconds, for an answer or a stop
LONGEST_RESULTS = 16_000
_PLAN = (
    "The user is away and has handed you the attached task. Look around if you need to, then call "
    "plan_steps with as few steps as will do. Each is done by a companion that sees only its own "
    "step and the results before it. Do none of the work yet."
)
_REPLAN = " An attempt at it has failed: plan another way, and repeat nothing that was done."
_WORK = (
    "The user is away. Do the attached step of a larger goal and nothing else, then call "
    "finish_step. A call that needs approval waits for the user by itself."
)
_GO_ON = (
    "Go on from where you stopped. Repeat nothing that was done, and check first where an outcome "
    "is unknown. End by calling {}."
)


async def carry_on(db: Vault, settings: Settings, id: int, job: str) -> None:
    """Until it is over, or all that is left waits for the user. The caller holds the job's lock."""
    if delegation := delegations.get(db, id):
        with on_shift(db, job, delegation.workspace):
            await _Work(db, settings, delegation).run()


class _Work:
    def __init__(self, db: Vault, settings: Settings, delegation: Delegation) -> None:
        self.db, self.settings, self.delegation = db, settings, delegation
        self.calendar = calendar_of(settings)
        self.running: dict[asyncio.Task[None], Assignment] = {}

    async def run(self) -> None:
        try:
            while self._may_go_on():
                self._start_what_fits()
                if not self.running:
                    return conclude(self._look(), self.delegation)
                done, _ = await asyncio.wait(
                    self.running, timeout=LOOK_EVERY, return_when=asyncio.FIRST_COMPLETED
                )
                for task in done:
                    del self.running[task]
                    task.result()
        finally:
            for task in self.running:
                task.cancel()
            await asyncio.gather(*self.running, return_exceptions=True)
        return None

    def _look(self) -> Look:
        return Look(self.db, self.calendar)

    def _may_go_on(self) -> bool:
        self.delegation = delegations.get(self.db, self.delegation.id) or self.delegation
        goal = quests.get(self.db, self.delegation.quest)
        if not goal or goal.status != "open":
            conclude(self._look(), self.delegation)
            return False
        return self.delegation.status == "working"

    def _overspent(self) -> str | None:
        now = delegations.get(self.db, self.delegation.id) or self.delegation
        if 0 < now.budget <= now.cost:
            return f"It has spent its budget of ${now.budget:.2f}."
        if now.requests >= now.most_requests:
            return f"It has made its {now.most_requests} requests."
        return None

    def _start_what_fits(self) -> None:
        for part, quest in ready(self._look(), self.delegation):
            others = list(self.running.values())
            if part.stage == "plan":
                part = part._replace(writes=())
            elif has_check(self.db, quest.id):
                part = part._replace(writes=None)
            if len(others) < AT_ONCE and not any(
                other.id == part.id or step_tools.collide(part.writes, other.writes)
                for other in others
            ):
                self.running[asyncio.create_task(self._take_up(part, quest))] = part

    async def _take_up(self, part: Assignment, quest: Quest) -> None:
        has_ended = part.stage in ("reported", "split")
        if not has_ended and (why := self._overspent()):
            return end(self._look(), self.delegation, "failed", why)
        desk = Desk(self.db, part.owner, f'The delegated step "{quest.title}"')
        with suppress(Parked):
            await (self._complete if has_ended else self._converse)(part, quest, desk)
        return None

    async def _converse(self, part: Assignment, quest: Quest, desk: Desk) -> None:
        db, given_up, planning = self.db, list[str](), part.stage == "plan"
        title = f"{'Planning' if planning else 'Delegated'}: {quest.title}"
        conversation, begun = conversation_for(db, part.conversation, LEFT_TO_THE_COMPANION, title)
        assignments.update(db, part, conversation=conversation)
        tool = (
            step_tools.planning_tool(part)
            if planning
            else step_tools.finishing_tool(part, given_up)
        )

        def enough(event: Event) -> bool:
            if event.type == "usage":
                charge(db, part.delegation, event.cost_usd or 0)
            # A reply that was paid for has its calls run. The budget stops the next request.
            return event.type == "tool-result" and (
                (event.name == tool.name and not event.is_error) or bool(self._overspent())
            )

        ending = await unattended_turn(
            db, self.settings, self._message(part, quest, begun, tool.name), desk, enough,
            conversation=conversation, workspace=self.delegation.workspace, tools=[tool],
            hooks=None if planning else step_tools.fences(part, Path(self.delegation.workspace)),
            plan=planning, actor=LEFT_TO_THE_COMPANION, ceiling=self.delegation.ceiling,
        )  # fmt: skip
        moved_on = not assignments.first(db, id=part.id, stage=part.stage)
        if desk.parked or moved_on or (self._overspent() and not given_up):
            return
        silent = f"The turn ended without {tool.name}. {ending.said}"
        why = given_up[0] if given_up else ending.problem or silent
        self._failed(part, why, of_the_model=bool(ending.problem))

    async def _complete(self, part: Assignment, quest: Quest, desk: Desk) -> None:
        db, actor = self.db, LEFT_TO_THE_COMPANION
        try:
            if checked := has_check(db, quest.id):
                ceiling = self.delegation.ceiling
                await pass_check(
                    db, self.settings, quest, approve=desk, actor=actor, ceiling=ceiling
                )
            with begin(db, self.calendar, actor=actor) as turn:
                complete_quest(turn, quest.id, checked=checked)
                assignments.update(db, part, stage="done")
        except GrindError as error:
            # A goal whose steps are done, and whose check fails, is a step in its own right.
            assignments.update(
                db, part, conversation=None if part.stage == "split" else part.conversation
            )
            self._failed(part._replace(stage="work"), str(error))

    def _failed(self, part: Assignment, why: str, *, of_the_model: bool = False) -> None:
        """Try again, alone; then break the step down anew; then give it up."""
        db, failures = self.db, part.failures + 1
        note(db, f"Delegation {part.delegation}: {part.owner} failed, try {failures}")
        with db.write():
            current = delegations.get(db, part.delegation) or self.delegation
            why = why[: step_tools.LONGEST_RESULT]
            assignments.update(
                db, part, stage=part.stage, result=why, failures=failures, writes=None
            )
            if failures < TRIES:
                return
            if of_the_model or (part.stage == "plan" and part.quest == current.quest):
                assignments.update(db, part, failures=0)
                end(self._look(), current, "failed", why)  # no other plan would fare better
            elif part.stage == "work" and current.replans < MOST_REPLANS:
                delegations.update(db, current, replans=current.replans + 1)
                assignments.update(db, part, stage="plan", failures=0, conversation=None)
            else:
                assignments.update(db, part, stage="failed")

    def _message(self, part: Assignment, quest: Quest, begun: bool, tool: str) -> UserMessage:
        """What a model wrote goes as an attachment, so its links do not pass for the user's."""
        failure = (Document("why the last attempt failed", part.result),) if part.result else ()
        if begun:
            return UserMessage(_GO_ON.format(tool), failure)
        goals = "\n\n".join(map(_described, reversed(list(ancestors(self._look(), quest)))))
        papers = {
            "the goal it belongs to": goals,
            "results of earlier steps": self._results(),
            "the task" if part.stage == "plan" else "the step": _described(quest),
        }
        attached = (*(Document(name, text) for name, text in papers.items() if text), *failure)
        orders = _PLAN + _REPLAN * bool(failure) if part.stage == "plan" else _WORK
        return UserMessage(orders, attached)

    def _results(self) -> str:
        done = assignments.all(self.db, delegation=self.delegation.id, stage="done")
        told = [(quests.get(self.db, part.quest), part.result) for part in done if part.result]
        room = LONGEST_RESULTS // max(len(told), 1)
        return "\n\n".join(f"{quest.title}: {clip(said, room)}" for quest, said in told if quest)


def _described(quest: Quest) -> str:
    return f"{quest.title}\n{clip(quest.note, 8000)}".strip()
