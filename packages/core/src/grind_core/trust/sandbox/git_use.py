"""What a command line does with git, as far as can be told before it runs."""

import re
from typing import NamedTuple

from grind_core.trust.invocations import Invocation, git_subcommand, invocations
from grind_core.trust.shell import parse_script

_LEAVES_FILES_ALONE = re.compile(
    "add|commit|status|diff|log|show|branch|tag|fetch|push|remote|config|rm|mv|blame|grep"
    "|rev-parse|rev-list|ls-files|describe|shortlog|check-ignore"
)


class GitUse(NamedTuple):
    runs: bool = False
    gathers: bool = False  # takes in untracked files
    rewrites: bool = False  # may change files anywhere in the checkout


def git_use(command: str) -> GitUse:
    commands = parse_script(command, frozenset()).commands if "git" in command else []
    found = (git_subcommand(each) for one in commands for each in invocations(one))
    calls = [call for call in found if call.program.startswith("git ")]
    gathers = any(call.program in ("git add", "git stash") for call in calls)
    return GitUse(bool(calls), gathers, any(map(_rewrites, calls)))


def _rewrites(call: Invocation) -> bool:
    name, values = call.program.removeprefix("git "), call.values
    if name in ("checkout", "switch"):
        return not (call.has_option("bc") and len(call.operands) == 1)
    if name == "restore":
        return "--staged" not in values or call.has_option("W", "--worktree")
    return not _LEAVES_FILES_ALONE.fullmatch(name)
