"""Running a quest's check."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from grind_core.errors import GrindError
from grind_core.game.quests import Quest
from grind_core.tools.approval import Approve
from grind_core.tools.stored_commands import ending_of, run_stored
from grind_core.tools.tool import ToolContext, ToolResult
from grind_core.trust.levels import SOVEREIGN
from grind_core.vault import Vault
from grind_core.vault.checks import checks

if TYPE_CHECKING:
    from grind_core.settings import Settings


class CheckFailed(GrindError):
    def __init__(self, quest: Quest, result: ToolResult) -> None:
        self.ran = result.details is not None
        self.verdict = (
            f'"{quest.title}" stays open: its check {"failed" if self.ran else "did not run"}.'
        )
        super().__init__(f"{self.verdict}\n{ending_of(result)}")


async def pass_check(
    db: Vault,
    settings: "Settings",
    quest: Quest,
    *,
    approve: Approve | None = None,
    on_output: Callable[[str], object] = len,
    actor: str = "user",
    ceiling: int = SOVEREIGN,
) -> None:
    """Return only if the check passed. Then complete the quest with `checked`."""
    result = await _run(db, settings, quest.id, actor, ceiling, approve, on_output)
    if result.is_error:
        raise CheckFailed(quest, result)


async def failure_for(context: ToolContext, quest: str) -> ToolResult | None:
    """Run the check for a tool, with no more trust than that has. None if it passed."""
    db, level = context.db, context.policy.level
    result = await _run(db, context.settings, quest, context.actor, level, None, context.stream)
    output = f"Not completed: the quest's check did not pass.\n{ending_of(result, 60)}"
    return replace(result, output=output) if result.is_error else None


async def _run(
    db: Vault,
    settings: "Settings",
    quest: str,
    actor: str,
    ceiling: int,
    approve: Approve | None,
    on_output: Callable[[str], object],
) -> ToolResult:
    check = checks.first(db, quest=quest)
    if not check:
        return ToolResult("The check was just removed. Try again.", is_error=True)
    return await run_stored(
        db, settings, check.command, check.workspace, approved=check.approved, actor=actor,
        ceiling=ceiling, approve=approve, on_output=on_output,
    )  # fmt: skip
