"""What a delegated turn has beyond the usual tools, and what it is kept from."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.rules import watched_path
from grind_core.errors import GrindError
from grind_core.forge.delegation import MOST_STEPS
from grind_core.tools.executor import GateHooks
from grind_core.tools.playing import acting
from grind_core.tools.tool import Call, Tool, ToolContext, tool
from grind_core.trust.secrets import mask
from grind_core.vault import quests
from grind_core.vault.delegations import Assignment, assignments

MOST_PLANNED = 12
LONGEST_RESULT = 4_000
_WRITING = ("write_file", "edit_file")
_LOOKING = (
    *("read_file", "glob", "grep", "fetch_url", "web_search", "read_more", "find_tools"),
    *("recall", "list_quests", "get_status", "finish_step", "checklist", "agent_skill"),
)
# The player's own quests, timer and XP are no part of a step.
_PLAYING = (
    *("complete_quest", "create_quest", "update_quest", "abandon_quest", "log_activity"),
    *("start_timer", "stop_timer", "undo", "rewards"),
)


class PlannedStep(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    details: str = Field("", description="all that its doer needs to know")
    after: list[int] = Field([], description="numbers, from 1, of earlier steps that it needs")
    writes: list[str] | None = Field(
        None,
        description="each file or folder it will write; [] for none. Leave out if it runs commands",
    )
    for_user: bool = Field(False, description="only a person can do it")


def planning_tool(part: Assignment) -> Tool:
    @tool(level=1, changes=False)  # the planner is in plan mode, and this is its answer
    def plan_steps(context: ToolContext, steps: list[PlannedStep]) -> str:
        """Give the plan. This ends your turn."""
        db, made = context.db, list[str]()
        room = min(MOST_PLANNED, MOST_STEPS - len(assignments.all(db, delegation=part.delegation)))
        if not 1 <= len(steps) <= room:
            raise GrindError(f"Give from 1 to {room} steps.")
        with acting(context) as turn:
            if not assignments.first(db, id=part.id, stage="plan"):
                raise GrindError("The plan was already given.")
            for number, step in enumerate(steps, 1):
                if not all(0 < earlier < number for earlier in step.after):
                    raise GrindError(f"Step {number} can come after only earlier steps, from 1.")
                after = [made[earlier - 1] for earlier in step.after]
                new = NewQuest(step.title, note=step.details, parent=part.quest, after=after)
                add_quest(turn, new._replace(literal=True))
                made.append(quests.steps_of(db, part.quest)[-1].id)
                if not step.for_user:
                    writes = _resolved(step.writes, context.workspace)
                    assignments.add(db, Assignment(0, part.delegation, made[-1], "work", writes))
            assignments.update(db, part, stage="split", failures=0)
        return "Planned."

    return plan_steps


def finishing_tool(part: Assignment, failures: list[str]) -> Tool:
    @tool(level=1)
    def finish_step(
        context: ToolContext,
        done: bool,
        result: Annotated[str, "what later steps need to know, or why it cannot be done"],
    ) -> str:
        """Report on this step. This ends your turn."""
        result = mask(result)[:LONGEST_RESULT]
        if done:
            assignments.update(context.db, part, stage="reported", result=result)
        else:
            failures.append(result or "It gave no reason.")
        return "Noted."

    return finish_step


def fences(part: Assignment, workspace: Path) -> GateHooks:
    """Hold a step to what it said it would write, on which running beside others rests."""

    async def before(call: Call) -> None:
        if call.name in _PLAYING:
            raise GrindError("Not run: a step leaves the game alone. End it with finish_step.")
        if part.writes is None or call.name in _LOOKING:
            return
        path = call.input.get("path") if call.name in _WRITING else None
        target = watched_path(path, workspace) if isinstance(path, str) else None
        if not target or not any(target.is_relative_to(place) for place in part.writes):
            raise GrindError(
                "Not run: other steps run beside this one, so it may only read, and write to "
                f"{', '.join(part.writes) or 'nothing'}. If it needs more, call finish_step "
                "with done=false, and it will be run alone."
            )

    return GateHooks(before=before)


def collide(these: tuple[str, ...] | None, those: tuple[str, ...] | None) -> bool:
    if these is None or those is None:
        return True
    pairs = ((Path(one.casefold()), Path(other.casefold())) for one in these for other in those)
    return any(one.is_relative_to(other) or other.is_relative_to(one) for one, other in pairs)


def _resolved(paths: list[str] | None, workspace: Path) -> tuple[str, ...] | None:
    if paths is None or any("*" in path for path in paths):
        return None
    return tuple(str(watched_path(path, workspace)) for path in paths)
