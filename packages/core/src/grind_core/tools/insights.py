"""The tools that look at the game and change nothing."""

from typing import Annotated, Literal

from grind_core.actions import history, insights, looking_back, player, today, views
from grind_core.display import player as shown
from grind_core.display.history import history_lines
from grind_core.display.lines import Line
from grind_core.display.quests import full_lines, list_lines
from grind_core.display.review import review_lines
from grind_core.display.stats import suggestion_lines
from grind_core.display.today import today_lines
from grind_core.tools.playing import looking, told
from grind_core.tools.tool import ToolContext, ToolResult, tool

MOST_QUESTS = 40
Topic = Literal["today", "skills", "achievements", "history", "day review", "week review"]


@tool(level=1, changes=False)
def list_quests(
    context: ToolContext,
    text: Annotated[str, "title words; one match is shown in full"] = "",
    type: str | None = None,
    skill: str | None = None,
    status: Literal["open", "paused", "completed", "abandoned", "all"] | None = None,
) -> ToolResult:
    """List quests, by default the open ones."""
    with looking(context) as seen:
        found = views.list_quests(
            seen, text, type=type, skill=skill, status=status, limit=MOST_QUESTS + 1
        )
        if text and len(found) == 1:
            return told(full_lines(*views.show_quest(seen, found[0].id), seen.today))
    lines = list_lines(found[:MOST_QUESTS], seen.today) or [[("No quests match.", "")]]
    more: list[Line] = [[("More match: narrow the search.", "")]] if found[MOST_QUESTS:] else []
    return told(lines + more)


@tool(level=1, changes=False)
def get_status(context: ToolContext, topic: Topic | None = None) -> ToolResult:
    """Level, XP, gold and timer, or one topic."""
    with looking(context) as seen:
        if topic == "today":
            return told(today_lines(today.today(seen)))
        if topic == "skills":
            return told(shown.skill_lines(player.skills(seen)) or [[("No skills yet.", "")]])
        if topic == "achievements":
            return told(shown.achievement_lines(player.achievements(seen)))
        if topic == "history":
            return told(history_lines(history.history(seen, limit=15), seen.today))
        if topic:
            return told(
                review_lines(looking_back.review(seen, week=topic == "week review"), seen.today)
            )
        status = player.status(seen)
    return told(shown.status_lines(status), status)


@tool(level=1, changes=False)
def analyze_patterns(context: ToolContext) -> ToolResult:
    """Computed findings on rhythm, streaks, skills and load."""
    with looking(context) as seen:
        found = insights.findings(seen)
    return told([[(finding.text, "")] for finding in found], {"findings": found})


@tool(level=1, changes=False)
def suggest_quest(context: ToolContext) -> ToolResult:
    """What to do next, and why. Create nothing until the player accepts."""
    with looking(context) as seen:
        found = insights.suggestions(seen)
    return told(suggestion_lines(found), {"findings": found})
