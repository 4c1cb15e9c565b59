"""The tools that set something up for later: reminders, rules and checks."""

from dataclasses import replace
from typing import Annotated, Literal

from grind_core.actions import checks, reminders, rules
from grind_core.actions.timetables import in_words
from grind_core.actions.watched_files import split_pattern
from grind_core.display.agenda import moment_name
from grind_core.display.lines import plain
from grind_core.display.rules import rule_lines
from grind_core.errors import GrindError
from grind_core.tools.stored_commands import storing_intent
from grind_core.tools.tool import Intent, Json, Preview, ToolContext, ToolResult, tool
from grind_core.trust.levels import AGENT, SCRIBE
from grind_core.trust.needs import Need, Use
from grind_core.vault.agenda import has_check

UNATTENDED = ("rule", "delegate")  # actors that set up nothing, or their work would never end


@tool(level=1)
def remind(context: ToolContext, text: str, at: str) -> ToolResult:
    """Notify the user at a time or on a schedule."""
    seen = context.look()
    reminder = reminders.set_reminder(seen, text, at, key=context.call_key or None)
    when = moment_name(reminder.due, seen)
    repeat = f", then {in_words(reminder.repeat)}" if reminder.repeat else ""
    quiet = reminders.quiet_until(context.settings.quiet_span(), reminder.due, seen.calendar)
    held = f" Quiet hours hold it until {quiet:%H:%M}." if quiet else ""
    details = {"kind": "reminder", "id": reminder.id, "text": reminder.text, "when": when}
    return ToolResult(f"Reminder {reminder.id} set for {when}{repeat}.{held}", details=details)


def _rule_intent(context: ToolContext, given: Json) -> Intent:
    _require_attended(context)
    trigger, needs = given["trigger"], list[Need]()
    if trigger in ("commit", "file"):
        root, _ = split_pattern(str(rules.watched_path(given["watch"], context.workspace)))
        needs.append(context.protections().need("read_file", root, writes=False))
    elif trigger == "process":
        needs.append(Use("watching a process", SCRIBE, False, judged=True))
    when = f"on each {trigger} trigger ({given['watch']})"
    if given["action"] == "run":
        intent = storing_intent(context, given["task"], when)
        return replace(intent, needs=[*intent.needs, *needs])
    body = f"A rule: {when}, {given['action']} {given['task']}"
    return Intent(given["watch"] if needs else "", needs, lambda: Preview(body=body))


@tool(level=1, intent=_rule_intent)
def draft_rule(
    context: ToolContext,
    trigger: Literal["schedule", "commit", "file", "process", "event"],
    watch: Annotated[
        str,
        '"every weekday at 7am" or cron; a repository; a path or glob; a program\'s name; or '
        + ", ".join(rules.EVENTS),
    ],
    action: Literal["complete", "log", "add", "notify", "run", "ask"],
    task: Annotated[str, "the quest, text, command, or prompt for the companion"],
    matching: Annotated[str, "words in the commit's subject or the event's title"] = "",
    lasting: Annotated[str, 'how long the process must run: "20m"'] = "",
) -> str:
    """Automate: when a schedule, git commit, changed file, process or game event fires, act."""
    seen = context.look()
    rule = rules.understood(
        seen,
        rules.NewRule(trigger, watch, action, task, matching, lasting),
        context.workspace,
        author="companion",
        ceiling=context.policy.level,
        approved=context.approved and action == "run",
    )
    if action == "ask":
        # It would spend money, and give orders to a later companion, with nobody watching.
        rule = rule._replace(status="paused", why="a draft", next_at=None)
    rule = rules.save_rule(context.db, rule)
    draft = f"\nIt is off until the user runs `grind forge resume {rule.id}`." * (action == "ask")
    return f"Rule {plain(rule_lines(rule, seen))}{draft}"


def _check_intent(context: ToolContext, given: Json) -> Intent:
    _require_attended(context)
    quest = checks.checkable(context.look(), given["quest"])
    if has_check(context.db, quest.id):
        raise GrindError("It has a check, which only the user can change: `grind quest check`.")
    context.memo["quest"] = quest
    return storing_intent(context, given["command"], f'as the check of "{quest.title}"')


@tool(level=AGENT, intent=_check_intent)
async def attach_check(context: ToolContext, quest: str, command: str) -> str:
    """Make a quest verified: from now on only this command passing, such as tests, completes it."""
    found = context.memo["quest"]
    checks.attach_check(context.look(), found, command, context.workspace, context.approved)
    return f'"{found.title}" is now completed by passing `{command}`.'


def _require_attended(context: ToolContext) -> None:
    if context.actor in UNATTENDED:
        raise GrindError("Background work cannot set up rules or checks. Suggest it to the user.")


FORGE_TOOLS = (remind, draft_rule, attach_check)
