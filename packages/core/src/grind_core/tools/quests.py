"""The tools that play the game. None takes an amount of XP or a proof."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict

from grind_core.actions import (
    activities,
    adding,
    completing,
    dropping,
    editing,
    resting,
    rewards,
    timer,
    undoing,
)
from grind_core.display.lines import Line
from grind_core.errors import GrindError
from grind_core.tools import checks, insights
from grind_core.tools.playing import acting, looking, receipted, told
from grind_core.tools.tool import ToolContext, ToolResult, tool

Difficulty = Literal["easy", "medium", "hard", "epic"]
QuestType = Literal["bounty", "daily", "weekly", "ritual", "epic", "chain"]
Which = Annotated[str, "id or title words"]


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    title: str
    after: list[str] | None = None


@tool(level=1)
def create_quest(
    context: ToolContext,
    title: Annotated[str, "may end with a date or schedule, #skill/sub, !easy|hard|epic"],
    type: Annotated[QuestType | None, "epic: steps in any order; chain: one at a time"] = None,
    difficulty: Difficulty | None = None,
    skills: list[str] | None = None,
    due: Annotated[str | None, 'a phrase: "friday 5pm"'] = None,
    repeat: Annotated[
        str | None, '"daily", "3x a week", "every mon, thu", "7 days after done"'
    ] = None,
    target: Annotated[str | None, 'a day: "20 pages", "30 min"'] = None,
    note: str = "",
    parent: str | None = None,
    steps: Annotated[list[str | Step] | None, "titles; after: numbers of earlier steps"] = None,
    literal: Annotated[bool, "keep the title as it is"] = False,
) -> ToolResult:
    """Add a task, a habit, or a goal with all its steps."""
    listed = [Step(title=step) if isinstance(step, str) else step for step in steps or ()]
    inner = [
        adding.NewQuest(step.title, after=step.after or (), literal=literal) for step in listed
    ]
    new = adding.NewQuest(
        title, type, difficulty, skills or (), due, repeat, target, note, parent, (), inner, literal
    )
    with acting(context) as turn:
        return receipted(adding.add_quest(turn, new))


@tool(level=1)
async def complete_quest(
    context: ToolContext,
    quest: Which,
    on: Annotated[str | None, 'past day(s): "yesterday", "mon..wed"'] = None,
    amount: Annotated[str | None, "part of its target"] = None,
) -> ToolResult:
    """Mark a quest done."""
    try:
        with acting(context) as turn:
            return receipted(completing.complete_quest(turn, quest, on=on, amount=amount))
    except completing.CheckNeeded as needed:
        quest = needed.quest.id
    if failure := await checks.failure_for(context, quest):
        return failure
    with acting(context) as turn:
        done = completing.complete_quest(turn, quest, on=on, amount=amount, checked=True)
        return receipted(done)


@tool(level=1)
def update_quest(
    context: ToolContext,
    quest: Annotated[str, '"all" to pause or resume everything'],
    action: Literal["skip", "pause", "resume"] | None = None,
    on: Annotated[str | None, "the action's first day"] = None,
    until: str | None = None,
    title: str | None = None,
    type: str | None = None,
    difficulty: str | None = None,
    skills: list[str] | None = None,
    due: str | None = None,
    repeat: str | None = None,
    target: str | None = None,
    note: str | None = None,
    parent: str | None = None,
    after: list[str] | None = None,
) -> ToolResult:
    """Edit a quest ("none" clears a field), or skip, pause or resume it."""
    edit = editing.QuestEdit(
        title, type, difficulty, skills, due, repeat, target, note, parent, after
    )
    if action and edit != editing.QuestEdit():
        raise GrindError("Give either an action or fields to edit, in separate calls.")
    which = None if quest.strip().lower() == "all" else quest
    with acting(context) as turn:
        if action == "skip":
            return receipted(resting.skip_quest(turn, quest, on=on))
        if action == "pause":
            return receipted(resting.pause_quest(turn, which, until=until, since=on))
        if action == "resume":
            return receipted(resting.resume_quest(turn, which, since=on))
        return receipted(editing.edit_quest(turn, quest, edit))


@tool(level=1)
def abandon_quest(context: ToolContext, quest: str, delete: bool = False) -> ToolResult:
    """Give a quest up, or delete one made by mistake."""
    drop = dropping.delete_quest if delete else dropping.abandon_quest
    with acting(context) as turn:
        return receipted(drop(turn, quest))


@tool(level=1)
def start_timer(context: ToolContext, quest: str) -> ToolResult:
    """Time a quest."""
    with acting(context) as turn:
        return receipted(timer.start_timer(turn, quest))


@tool(level=1)
def stop_timer(
    context: ToolContext,
    at: Annotated[str | None, "when the work ended"] = None,
    done: bool = False,
    discard: bool = False,
) -> ToolResult:
    """Stop the timer."""
    with acting(context) as turn:
        return receipted(timer.stop_timer(turn, at=at, done=done, discard=discard))


@tool(level=1)
def log_activity(
    context: ToolContext,
    title: str,
    duration: Annotated[str | None, '"45m"'] = None,
    skills: list[str] | None = None,
    on: str | None = None,
) -> ToolResult:
    """Record something done that has no quest."""
    with acting(context) as turn:
        return receipted(
            activities.log_activity(turn, title, duration=duration, skills=skills or (), on=on)
        )


@tool(level=1)
def undo(context: ToolContext) -> ToolResult:
    """Take back your last change to the game in this conversation."""
    with acting(context) as turn:
        return receipted(undoing.undo(turn, conversation=context.conversation or "none"))


@tool(level=1, name="rewards")
def shop(
    context: ToolContext,
    action: Literal["list", "add", "buy", "remove"] = "list",
    title: str = "",
    cost: int = 0,
) -> ToolResult:
    """The player's own rewards, bought with gold."""
    if action == "list":
        with looking(context) as seen:
            lines: list[Line] = [
                [(f"{r.title}: {r.cost} gold", "")] for r in rewards.list_rewards(seen)
            ]
        return told(lines or [[("No rewards yet.", "")]])
    with acting(context) as turn:
        if action == "add":
            return receipted(rewards.define_reward(turn, title, cost))
        return receipted(
            (rewards.buy_reward if action == "buy" else rewards.remove_reward)(turn, title)
        )


QUEST_TOOLS = (
    create_quest,
    complete_quest,
    update_quest,
    abandon_quest,
    start_timer,
    stop_timer,
    log_activity,
    undo,
    shop,
    insights.list_quests,
    insights.get_status,
    insights.analyze_patterns,
    insights.suggest_quest,
)
