"""A quest's check."""

from grind_core.display.lines import Line
from grind_core.vault.checks import Check


def check_lines(check: Check) -> list[Line]:
    """The command is never cut, since it is what will run."""
    command: list[Line] = [[(f"  {line}", "")] for line in check.command.split("\n")]
    return [[], [("Must pass", "strong")], *command, [(f"  in {check.workspace}", "dim")]]


def check_data(check: Check) -> dict[str, str]:
    return {"command": check.command, "workspace": check.workspace}
