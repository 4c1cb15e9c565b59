"""What a command line needs."""

import re
from collections.abc import Iterator, Mapping

from grind_core.errors import GrindError
from grind_core.trust.decision import Policy
from grind_core.trust.guardrails import dangers
from grind_core.trust.invocations import invocations, part_of
from grind_core.trust.levels import SOVEREIGN
from grind_core.trust.needs import FileNeed, Run
from grind_core.trust.protected import Protections
from grind_core.trust.shell import Script, parse_script

# Linux takes no single argument over 128 KiB.
LONGEST_COMMAND = 100_000


def command_need(
    command: str,
    policy: Policy,
    protections: Protections,
    guardrails: Mapping[str, str],
    *,
    sandboxed: bool = True,
    leaves_sandbox: bool = False,
) -> Run:
    if not command.strip() or re.search("[\0\ud800-\udfff]", command):
        raise GrindError("The command is empty, or holds a NUL character or invalid Unicode.")
    if len(command.encode()) > LONGEST_COMMAND:
        raise GrindError(f"The command is over {LONGEST_COMMAND:,} bytes. Put it in a file.")
    script = parse_script(command, frozenset(policy.roots[:1]))
    found = [list(invocations(each)) for each in script.commands]
    files = list(_redirected(script, protections))
    if policy.level == SOVEREIGN and sandboxed and not leaves_sandbox:
        # Outside the workspace the sandbox decides, and its /tmp is not the system's.
        files = [file for file in files if file.protection or policy.holds(file.path)]
    return Run(
        command,
        tuple(map(part_of, script.commands, found)),
        tuple(files),
        dangers(command, [each for some in found for each in some], policy, guardrails),
        script.parsed,
        script.clear,
        sandboxed,
        leaves_sandbox,
    )


def _redirected(script: Script, protections: Protections) -> Iterator[FileNeed]:
    for target, writes, folders in script.redirections:
        for path in target.paths(folders) or ():
            yield protections.need("write_file" if writes else "read_file", path, writes=writes)
