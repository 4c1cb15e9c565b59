"""The question that the gate puts to the user, and the answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from grind_core.text import printable
from grind_core.tools.tool import Call, Intent, Preview, ToolContext
from grind_core.trust import secrets
from grind_core.trust.decision import Decision
from grind_core.trust.needs import FileNeed

Choice = Literal["once", "conversation", "always", "no"]


@dataclass(frozen=True)
class ApprovalRequest:
    """Each text is masked, and has its control characters spelt out. Show all of it."""

    id: str  # the call's
    key: str
    tool: str
    input: dict[str, Any]
    actor: str
    subject: str  # the real path, the command or the URL
    reason: str
    kind: Literal["text", "diff", "command"]
    body: str  # the whole diff, command or input
    notes: tuple[str, ...]  # the folder, the sandbox, what would be lost
    rules: tuple[str, ...]  # what "conversation" or "always" would allow; empty if not on offer
    offers_all_edits: bool


@dataclass(frozen=True)
class Answer:
    choice: Choice
    reason: str = ""  # for "no"; the model is told
    all_edits: bool = False  # widen "conversation" or "always" to each edit in the workspace


Approve = Callable[[ApprovalRequest], Awaitable[Answer | bool]]


def as_answer(given: object) -> Answer:
    """Anything but a clear yes is a no."""
    if isinstance(given, Answer) and given.choice in ("once", "conversation", "always", "no"):
        return given
    return Answer("once" if given is True else "no")


def request_for(
    call: Call, context: ToolContext, intent: Intent, asked: Decision, preview: Preview
) -> ApprovalRequest:
    def shown(text: str) -> str:
        return printable(secrets.mask(text))

    edits_workspace = bool(asked.remedy and intent.needs) and all(
        isinstance(need, FileNeed) and need.writes and context.policy.holds(need.path)
        for need in intent.needs
    )
    return ApprovalRequest(
        call.id, call.key, call.name, secrets.mask_within(call.input), context.caller,
        shown(intent.subject), shown(asked.reason), preview.kind, shown(preview.body),
        tuple(map(shown, preview.notes)), tuple(map(shown, asked.remedy)), edits_workspace,
    )  # fmt: skip
