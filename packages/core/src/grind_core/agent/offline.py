"""The companion when there is no model: plain commands become the same tool calls."""

import re
from itertools import takewhile

from grind_core.models.messages import Call, Json, Part, Text, ToolMessage, UserMessage
from grind_core.models.provider import ModelInfo, OnDelta, Reply, Request

HELP = """\
I'm offline, with no model, so I follow only plain commands:

- `add read daily`, `done read`, `abandon read`, `undo`
- `skip read`, `pause read until friday`, `resume read`
- `start essay`, `stop`, `log run for 30m`
- `remind me to stretch in 20 minutes`
- `what's due`, `list`, `status`, `stats`, `what next`
- `remember I train on Mondays`, `recall train`

To talk freely, connect a model with `grind setup`."""
NEEDS_A_MODEL = "`{}` needs a model, and I'm offline. Connect one with `grind setup`."

_WHEN = (
    r"(?:in (?:\d|an? (?:minute|hour|day|week)\b)|at (?:\d|noon|midnight)|every "
    r"|to(?:day|morrow|night)\b|(?:on |next )?(?:mon|tues|wednes|thurs|fri|satur|sun)day\b).*"
)
# Each named group is an argument of the tool. A question is never taken for a change.
_CHANGES = {
    "create_quest": r"add(?: quest)?:? (?P<title>.+)",
    "complete_quest": r"(?:done|complete):? "
    r"(?P<quest>.+?)(?: (?:on )?(?P<on>yesterday|(?<=on )\w+day))?",
    "abandon_quest": r"abandon (?P<quest>.+)",
    "update_quest": r"(?P<action>skip|pause|resume) (?P<quest>.+?)(?: until (?P<until>.+))?",
    "start_timer": r"start (?P<quest>.+)",
    "stop_timer": r"stop(?: the)?(?: timer)?",
    "log_activity": r"log (?P<title>.+?)(?: for (?P<duration>\d[\d.:]* ?[hm][a-z\d ]*))?",
    "undo": r"undo",
    "remind": rf"remind me (?:to )?(?P<text>.+?) (?P<at>{_WHEN})",
    "remember": r"remember(?: that|:)? (?P<text>.+)",
}
_QUESTIONS = {
    "get_status": r"status|how am i doing|(?:what(?:['’]?s| is) )?(?P<topic>due(?: today)?|today)",
    "list_quests": r"list(?: quests)?|quests",
    "analyze_patterns": r"stats|patterns",
    "suggest_quest": r"suggest|what(?:['’]?s)? next|what should i do",
    "recall": r"recall (?P<query>.+)",
}
_LONGEST_COMMAND = 1000


def read_command(text: str) -> tuple[str, Json] | None:
    line = text.strip()
    if "\n" in line or len(line) > _LONGEST_COMMAND:
        return None
    for name, pattern in (_QUESTIONS if line.endswith("?") else _QUESTIONS | _CHANGES).items():
        if found := re.fullmatch(pattern, " ".join(line.rstrip("?.!").split()), re.IGNORECASE):
            input = {key: value for key, value in found.groupdict().items() if value}
            if "action" in input:
                input["action"] = input["action"].lower()
                if "until" in input and input["action"] != "pause":
                    return None
            return name, {"topic": "today"} if "topic" in input else input
    return None


class Offline:
    name = "offline"

    def __init__(self) -> None:
        self.heard: list[UserMessage] = []  # what was typed in this turn, and no earlier one

    async def describe(self) -> ModelInfo:
        return ModelInfo()

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        slashed = [m.text.split()[0] for m in self.heard if "command" in m.context]
        commands = [read_command(m.text) for m in self.heard if "command" not in m.context]
        since = takewhile(
            lambda m: isinstance(m, ToolMessage | UserMessage), request.messages[::-1]
        )
        results = [message.output for message in since if isinstance(message, ToolMessage)]
        parts: list[Part] = [Call("", *command) for command in commands if command]
        self.heard = []
        text = HELP if None in commands else "" if commands else "\n\n".join(reversed(results))
        text = NEEDS_A_MODEL.format(slashed[0]) if slashed else text
        if text:
            on_delta("text", text)
            parts.insert(0, Text(text))
        return Reply(parts)
