"""What a sandboxed command sees, whichever sandbox enforces it."""

import glob
import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from grind_core.errors import GrindError
from grind_core.home import private_dir
from grind_core.trust.decision import Policy, decide
from grind_core.trust.git_folders import git_code, pointed_at, repository_around, worktree_code
from grind_core.trust.levels import SOVEREIGN
from grind_core.trust.needs import FileNeed
from grind_core.trust.places import SECRET_INITIALS, is_env_file, is_key_file
from grind_core.trust.protected import Protections, sandbox_folders
from grind_core.trust.rules import Rule
from grind_core.trust.sandbox.git_use import GitUse
from grind_core.trust.sandbox.survey import Finding, Survey
from grind_core.trust.workspace import real

_FILE_TOOLS = ("read_file", "edit_file", "write_file")


@dataclass(frozen=True)
class Layout:
    roots: list[str]  # writable: the workspace, its added folders and its repository's history
    checkouts: list[str]  # the top of each one that is within the roots or around the workspace
    scratch: str  # the workspace's own temporary and cache folder
    hidden: list[str]
    read_only: list[str]
    pinned: list[str]  # folders that stay writable but cannot be renamed
    # Protected names within the roots that are missing or links, which no mount can hold in place.
    watched: dict[str, str | None]
    repositories: set[Finding]
    pointers: dict[Path, str]  # where each `.git` and `commondir` leads
    survey: Survey


def is_within(path: str, folders: Iterable[str]) -> bool:
    return f"{path}/".startswith(tuple([f"{folder}/" for folder in folders]))


def outermost(paths: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: f"{path}/"):
        if not is_within(path, kept[-1:]):
            kept.append(path)
    return kept


def pointer_of(finding: Finding) -> Path | None:
    name = {"worktree": ".git", "git": "commondir"}.get(finding.kind)
    return Path(finding.path, name) if name and os.path.lexists(f"{finding.path}/{name}") else None


def lay_out(policy: Policy, protections: Protections, git: GitUse) -> Layout:
    workspace, resolve = policy.roots[0], protections.resolve
    if why := protections.why_unreadable(workspace):
        raise GrindError(f"The workspace {workspace} is {why}. Start Grind in another folder.")
    # An added folder that has since become a link no longer is what the user added.
    roots = outermost(str(root) for root in policy.roots if root.is_dir() and real(root) == root)
    rules = tuple(
        r for r in policy.rules if r.pattern and not r.standing and r.is_for(*_FILE_TOOLS)
    )
    top, history = repository_around(workspace) or (None, None)
    around = [str(top)] if top else []
    survey = _survey((*policy.roots, history) if history else policy.roots, rules)
    # A commit from a subfolder or a linked worktree writes to a git folder that lies elsewhere.
    # A checkout or a merge that could write only some of its files would stop half way.
    is_safe = git.runs and (is_within(str(top), roots) or not git.rewrites)
    if history and is_safe and not protections.why_unreadable(history):
        roots = outermost([*roots, str(history)])
    inside = [finding for root in roots for finding in survey.within(root)]
    home = str(real(Path.home()))
    nearby = survey.around([home], roots) + survey.around(around, roots)
    nearby += survey.around([str(workspace.parent)], roots, depth=1)

    code = [*protections.read_only, *(path for kind, path in inside if kind == "read-only")]
    above = [folder for root in roots for folder in Path(root).parents]
    worktrees = [Path(path) for kind, path in inside if kind == "worktree"]
    for worktree in worktrees + [folder for folder in above if os.path.lexists(folder / ".git")]:
        code += worktree_code(worktree)
    code += [place for kind, path in inside if kind == "git" for place in git_code(Path(path))]

    closed = [*protections.closed, *_denied_elsewhere(rules, workspace)]
    by_name = [path for kind, path in inside + nearby if kind == "hidden"]
    # A file hidden for its name stays so wherever it moves. A link, or a path in a rule, does not.
    closed += [path for path in by_name if os.path.islink(path) or not _named_as_secret(path)]
    existing = {path for path in map(resolve, [*closed, *by_name]) if os.access(path, os.F_OK)}
    hidden = sorted(path for path in existing if not workspace.is_relative_to(path))
    frozen = {path for path in map(resolve, code) if os.access(path, os.F_OK)}
    read_only = outermost(
        [path for path in frozen if is_within(path, roots)]
        + [root for root in roots if is_within(root, frozen)]
    )
    steps = _steps([*code, *closed], protections, roots)
    links = {step: os.readlink(step) for step in steps if os.path.islink(step)}
    ends = [path for path in map(resolve, [*code, *closed]) if is_within(path, roots)]
    missing = dict.fromkeys(path for path in ends if not os.path.lexists(path))
    pinned = [step for step in steps - links.keys() if os.path.isdir(step)]
    pinned += [str(root) for root in policy.roots if str(root) not in roots and real(root) == root]
    return Layout(
        roots,
        sorted({*around, *map(str, worktrees)}),
        str(_scratch(workspace)),
        hidden,
        read_only,
        sorted({p for p in pinned if os.path.isdir(p) and not is_within(p, [*read_only, *hidden])}),
        missing | links,
        {finding for finding in inside if finding.kind in ("git", "worktree")},
        {pointer: str(pointed_at(pointer)) for pointer in map(pointer_of, inside) if pointer},
        survey,
    )


def _named_as_secret(path: str) -> bool:
    name = os.path.basename(path)
    return is_key_file(name) or is_env_file(name)


def _steps(places: list[str], protections: Protections, roots: list[str]) -> set[str]:
    """Each name within the roots that the way to one of the places passes through."""
    passed: set[str] = set()
    for path in {*places, *map(protections.resolve, places)}:
        while path and path not in passed:
            passed.add(path)
            path = path.rpartition("/")[0]
    ends = (path.rpartition("/") for path in passed)
    steps = (f"{protections.resolve(at)}/{name}" for at, _, name in ends if at and name.strip("."))
    return {step for step in steps if step not in roots and is_within(step, roots)}


def _denied_elsewhere(rules: tuple[Rule, ...], workspace: Path) -> Iterator[str]:
    for rule in rules:
        pattern = rule.path_pattern(workspace).removesuffix("/**")
        if rule.verdict == "deny" and rule.is_for("read_file") and "**" not in pattern:
            yield from glob.glob(pattern, include_hidden=True)


def _scratch(workspace: Path) -> Path:
    name = hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16]
    return real(private_dir(private_dir(sandbox_folders()) / name))


@lru_cache(maxsize=4)
def _survey(roots: tuple[Path, ...], rules: tuple[Rule, ...]) -> Survey:
    policy = Policy(SOVEREIGN, roots, rules)
    denials = any(rule.verdict == "deny" for rule in rules)

    def classify(entry: os.DirEntry[str]) -> str | None:
        if is_key_file(entry.name):
            return "hidden"
        is_env = is_env_file(entry.name) and not os.path.isdir(entry.path)
        if is_env or denials:
            path = Path(entry.path)
            for kind, tool in (("hidden", "read_file"), ("read-only", "edit_file")):
                need = FileNeed(tool, tool == "edit_file", path, path, None, is_env)
                if decide([need], policy).verdict == "deny":
                    return kind
        return "read-only" if entry.name in (".grind", ".mcp.json") else None

    return Survey(classify, None if denials else SECRET_INITIALS)
