"""What a destructive command would lose."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from grind_core.text import counted
from grind_core.trust.guardrails import discards_work, removed_by
from grind_core.trust.invocations import Invocation, git_subcommand, invocations
from grind_core.trust.shell import parse_script

MOST_COUNTED, MOST_NAMED = 20_000, 10
_QUIET_GIT = "git --no-optional-locks -c core.fsmonitor=false"


def losses(command: str, workspace: Path, inspect: Callable[[str], str]) -> Iterator[str]:
    """`inspect` runs one of our own read-only git commands and returns what it printed."""
    script = parse_script(command, frozenset([workspace]))
    for each in (found for part in script.commands for found in invocations(part)):
        yield from _deleted(each, workspace, inspect)
        yield from _discarded(each, inspect)
    for target, writes, folders in script.redirections:
        for path in (target.paths(folders) or ()) if writes else ():
            if os.path.isfile(path):
                size = counted(path.stat().st_size, "byte")
                yield f"Writes to {os.path.realpath(path)}, which holds {size}."


def _deleted(found: Invocation, workspace: Path, inspect: Callable[[str], str]) -> Iterator[str]:
    targets: list[Path] = []
    for word in removed_by(found):
        paths = word.paths(found.command.folders)
        if paths is None:
            yield f"Deletes {word.raw}, which is only known once the command runs."
        targets += [path for path in paths or () if os.path.lexists(path)]
    if not targets:
        return
    files = sorted(islice((file for target in targets for file in _files(target)), MOST_COUNTED))
    names = [name.removeprefix(f"{workspace}/") for name in map(os.path.normpath, files)]
    verb = "May delete any of" if found.program == "find" else "Deletes"
    at_least = "at least " * (len(files) == MOST_COUNTED)
    yield _listed(f"{verb} {at_least}{counted(len(files), 'file')}", names)
    inside = [str(target) for target in targets[:200] if target.is_relative_to(workspace)]
    if inside and (changed := inspect(f"{_QUIET_GIT} status --short -- {shlex.join(inside)}")):
        yield _listed("Of those, not committed", changed.splitlines())


def _files(target: Path) -> Iterator[str]:
    if target.is_symlink() or not target.is_dir():
        yield str(target)
    else:
        yield from (os.path.join(at, name) for at, _, names in os.walk(target) for name in names)


def _discarded(found: Invocation, inspect: Callable[[str], str]) -> Iterator[str]:
    git = git_subcommand(found)
    named = [word.value for word in git.operands if word.value]
    forced = git.has_option("f", "--force-with-lease") or any(n[0] == "+" for n in named)
    match discards_work(git):
        case "hard reset" | "discarding changes":
            questions = {"Uncommitted changes at risk": "status --short --untracked-files=no"}
            if git.program == "git reset" and named:
                span = shlex.quote(f"{named[0]}..HEAD")
                questions["Commits dropped from the branch"] = f"log --oneline {span} --"
        case "deleting untracked files":
            flags = "".join(f" -{letter}" for letter in "dxX" if git.has_option(letter))
            questions = {"Untracked files": f"clean --dry-run{flags} -- {shlex.join(named)}"}
        case "dropping a stash":
            questions = {"Stashes": "stash list"}
        case "deleting an unmerged branch":
            branches = shlex.join(f"refs/heads/{name}" for name in named)
            questions = {"Commits not on this branch": f"log --oneline {branches} --not HEAD --"}
        case _ if git.program == "git push" and forced:
            questions = {"Upstream commits lost, as last fetched": "log --oneline 'HEAD..@{u}'"}
        case _:
            return
    options = found.values[: len(found.arguments) - len(git.arguments)]
    moves = [options[at + 1] for at, option in enumerate(options) if option == "-C"]
    for folder in filter(None, found.command.folders):
        where = shlex.quote(str(folder.joinpath(*moves)))
        for heading, question in questions.items():
            if answer := inspect(f"{_QUIET_GIT} -C {where} {question}"):
                yield _listed(heading, answer.splitlines())


def _listed(heading: str, lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - MOST_NAMED:,} more"] if len(lines) > MOST_NAMED else []
    return "\n  ".join([f"{heading}:", *lines[:MOST_NAMED], *more])
