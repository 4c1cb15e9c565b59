"""Commands that are kept to be run later. Keeping one and running it both pass the gate."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from grind_core.errors import GrindError
from grind_core.tools.approval import ApprovalRequest, Approve
from grind_core.tools.executor import Gate
from grind_core.tools.shell import bash, command_intent
from grind_core.tools.tool import Call, Intent, Json, Preview, Tool, ToolContext, ToolResult
from grind_core.trust.decision import Policy
from grind_core.trust.levels import AGENT, SOVEREIGN
from grind_core.trust.rules import parse_rule
from grind_core.trust.secrets import mask
from grind_core.trust.wildcards import literal
from grind_core.trust.workspace import workspace_at
from grind_core.vault import Vault
from grind_core.vault.trust import trust_level

if TYPE_CHECKING:
    from grind_core.settings import Settings

LONGEST_RUN = 1800  # seconds


class _StoredGate(Gate):
    """An approval given when the command was kept counts as a standing answer for just that."""

    approved_command: str | None = None

    def policy(self) -> Policy:
        policy = super().policy()
        if self.approved_command is None:
            return policy
        exactly = parse_rule("allow", f"bash({literal(self.approved_command.strip())})", True)
        return replace(policy, rules=(*policy.rules, exactly), network=True)


def storing_intent(context: ToolContext, command: str, when: str) -> Intent:
    """What `bash` would need, with a word to the user on when it will run."""
    if mask(command) != command:
        raise GrindError("That command holds a secret, which the vault must not. Use a variable.")
    intent = command_intent(context, command)
    note = f"It is not run now, but kept to run {when}, without asking again."

    def preview() -> Preview:
        shown = intent.preview()
        return shown._replace(notes=(note, *shown.notes))

    return Intent(intent.subject, intent.needs, preview)


async def admit_typed(
    db: Vault,
    settings: "Settings",
    command: str,
    workspace: Path,
    refused: str = "The command was not kept",
) -> None:
    """Refuse a command that the user typed, if the gate would. Typing it is the approval."""

    async def keep(context: ToolContext, given: Json) -> ToolResult:
        return ToolResult("")

    async def typed(request: ApprovalRequest) -> bool:
        return True

    def intent(context: ToolContext, given: Json) -> Intent:
        return storing_intent(context, command, "later")

    keeper = Tool("bash", "", {}, keep, level=AGENT, intent=intent)
    gate = Gate(db, settings, [keeper], workspace=workspace, approve=typed, actor="user")
    result = await gate.run(Call("", "bash", {}, ""))
    if result.is_error and (level := trust_level(db)) < AGENT:
        raise GrindError(
            f"{refused}: any command that Grind runs, even your own, needs trust level {AGENT}, "
            f"and the level is {level}.\nRun `grind trust {AGENT}`, then this again. The companion "
            "can then also read files and the web, and asks before it edits or runs anything."
        )
    if result.is_error:
        raise GrindError(result.output.replace("Not run: ", f"{refused}: ", 1))


async def run_stored(
    db: Vault,
    settings: "Settings",
    command: str,
    workspace: str,
    *,
    approved: bool,
    actor: str,
    ceiling: int = SOVEREIGN,
    approve: Approve | None = None,
    on_start: Callable[[], object] = lambda: None,
    on_output: Callable[[str], object] = len,
) -> ToolResult:
    """What must be asked each time, such as a guardrail, goes to `approve` even if `approved`."""
    if not Path(workspace).is_dir() and Path(workspace) != workspace_at(Path.home()):
        return ToolResult(f"Not run: its folder {workspace} is gone.", is_error=True)

    def started(call: Call) -> None:
        on_start()

    def printed(call: Call, text: str) -> None:
        on_output(text)

    gate = _StoredGate(
        db, settings, [bash], workspace=workspace, approve=approve, actor=actor, ceiling=ceiling
    )
    gate.approved_command = command if approved else None
    call = Call("stored", "bash", {"command": command, "timeout": LONGEST_RUN}, "")
    return await gate.run(call, on_start=started, on_output=printed)


def ending_of(result: ToolResult, lines: int = 15) -> str:
    """The end of a command's output, where it says what went wrong."""
    return "\n".join(result.output.splitlines()[-lines:])[-2000:]
