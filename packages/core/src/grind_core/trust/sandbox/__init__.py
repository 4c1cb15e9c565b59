"""Running a command so that the operating system holds it to the workspace."""

import sys
from typing import NamedTuple

from grind_core.trust.sandbox import bubblewrap, seatbelt


class SandboxReport(NamedTuple):
    kind: str
    in_force: bool
    detail: str


def sandbox_report() -> SandboxReport:
    """Found by starting the sandbox, since an installed one may be forbidden to run."""
    if sys.platform == "darwin":
        kind, problem = "sandbox-exec", seatbelt.problem()
    else:
        kind, problem = "bubblewrap", bubblewrap.problem()
    if problem:
        return SandboxReport("none", False, f"Commands have no sandbox: {problem}")
    return SandboxReport(kind, True, f"Commands run in a {kind} sandbox.")
