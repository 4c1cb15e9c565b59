"""What a sandboxed command sees, whichever sandbox enforces it."""

import glob
import hashlib
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from grind_core.errors import GrindError
from grind_core.home import private_dir
from grind_core.trust.decision import Policy, decide
from grind_core.trust.git_folders import (
    git_code,
    hook_folders,
    pointed_at,
    repository_around,
    worktree_code,
)
from grind_core.trust.levels import SOVEREIGN
from grind_core.trust.needs import FileNeed
from grind_core.trust.places import SECRET_INITIALS, is_env_file, is_key_file
from grind_core.trust.protected import Protections, sandbox_folders
from grind_core.trust.rules import Rule
from grind_core.trust.sandbox import mentions, software
from grind_core.trust.sandbox.git_use import GitUse
from grind_core.trust.sandbox.sight import Lookout, Sight
from grind_core.trust.sandbox.survey import Effort, Finding, Survey
from grind_core.trust.workspace import is_there, is_within, real

_FILE_TOOLS = ("read_file", "edit_file", "write_file")
_CHOOSING = threading.Lock()


@dataclass(frozen=True)
class Layout:
    roots: list[str]  # writable: the workspace, its added folders and its repository's history
    checkouts: list[str]  # the top of each one that is within the roots or around the workspace
    scratch: str  # the workspace's own temporary and cache folder
    sight: Sight  # what else there is to read
    hidden: list[str]
    read_only: list[str]
    pinned: list[str]  # folders that stay writable but cannot be renamed
    # Protected names within the roots that are missing or links, which no mount can hold in place.
    watched: dict[str, str | None]
    repositories: set[Finding]
    pointers: dict[Path, str]  # where each `.git` and `commondir` leads
    survey: Survey


def outermost(paths: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: f"{path}/"):
        if not is_within(path, kept[-1:]):
            kept.append(path)
    return kept


def pointer_of(finding: Finding) -> Path | None:
    name = {"worktree": ".git", "git": "commondir"}.get(finding.kind)
    return Path(finding.path, name) if name and os.path.lexists(f"{finding.path}/{name}") else None


def survey_ahead(policy: Policy, protections: Protections) -> None:
    """The searching that a first command would wait for. It changes nothing on disk."""
    roots, survey = _roots(policy), _survey_for(policy)
    for _ in range(2):  # a tree that is found unchanged once is not walked again until it changes
        inside = [found for root in roots for found in survey.beyond(root, frozenset(), Effort())]
        _look_out(policy, protections, roots, inside)


def lay_out(policy: Policy, protections: Protections, git: GitUse, command: str = "") -> Layout:
    workspace, resolve = policy.roots[0], protections.resolve
    if why := protections.why_unreadable(workspace):
        raise GrindError(f"The workspace {workspace} is {why}. Start Grind in another folder.")
    roots, survey = _roots(policy), _survey_for(policy)
    top, history = repository_around(workspace) or (None, None)
    around = [str(top)] if top else []
    # A commit from a subfolder or a linked worktree writes to a git folder that lies elsewhere.
    # A checkout or a merge that could write only some of its files would stop half way.
    is_safe = git.runs and (is_within(str(top), roots) or not git.rewrites)
    if history and is_safe and not protections.why_unreadable(history):
        roots = outermost([*roots, str(history)])
    inside = [finding for root in roots for finding in survey.within(root)]
    lookout = _look_out(policy, protections, roots, inside)
    lookout.add_named(mentions.in_command(command, workspace))

    code = [*protections.read_only, *(path for kind, path in inside if kind == "read-only")]
    above = [folder for root in roots for folder in Path(root).parents]
    worktrees = [Path(path) for kind, path in inside if kind == "worktree"]
    for worktree in worktrees + [folder for folder in above if is_there(f"{folder}/.git")]:
        code += worktree_code(worktree)
        _make_missing(map(resolve, hook_folders(worktree)), roots)
    code += [place for kind, path in inside if kind == "git" for place in git_code(Path(path))]

    closed = [*protections.closed, *_denied_elsewhere(_file_rules(policy), workspace)]
    by_name = [path for kind, path in inside + lookout.findings if kind == "hidden"]
    # A file hidden for its name stays so wherever it moves. A link, or a path in a rule, does not.
    closed += [path for path in by_name if os.path.islink(path) or not _named_as_secret(path)]
    existing = {path for path in map(resolve, [*closed, *by_name]) if os.access(path, os.F_OK)}
    hidden = sorted(path for path in existing if not is_within(str(workspace), [path]))
    frozen = {path for path in map(resolve, code) if os.access(path, os.F_OK)}
    read_only = outermost(
        [path for path in frozen if is_within(path, roots)]
        + [root for root in roots if is_within(root, frozen)]
    )
    # A place that no link leads to, outside the roots, has no step within them.
    near = [p for p in {*code, *closed} if resolve(p) != p or is_within(p, roots)]
    steps = _steps(near, protections, roots)
    links = {step: os.readlink(step) for step in steps if os.path.islink(step)}
    ends = [path for path in map(resolve, near) if is_within(path, roots)]
    missing = dict.fromkeys(path for path in ends if not os.path.lexists(path))
    pinned = [step for step in steps - links.keys() if os.path.isdir(step)]
    pinned += [str(root) for root in policy.roots if str(root) not in roots and real(root) == root]
    return Layout(
        roots,
        sorted({*around, *map(str, worktrees)}),
        str(_scratch(workspace)),
        lookout.sight,
        hidden,
        read_only,
        sorted({p for p in pinned if os.path.isdir(p) and not is_within(p, [*read_only, *hidden])}),
        missing | links,
        {finding for finding in inside if finding.kind in ("git", "worktree")},
        {pointer: str(pointed_at(pointer)) for pointer in map(pointer_of, inside) if pointer},
        survey,
    )


def _roots(policy: Policy) -> list[str]:
    # An added folder that has since become a link no longer is what the user added.
    return outermost(str(root) for root in policy.roots if root.is_dir() and real(root) == root)


def _file_rules(policy: Policy) -> tuple[Rule, ...]:
    return tuple(r for r in policy.rules if r.pattern and not r.standing and r.is_for(*_FILE_TOOLS))


def _look_out(
    policy: Policy, protections: Protections, roots: list[str], inside: list[Finding]
) -> Lookout:
    lookout = Lookout(roots, _survey_for(policy), protections)
    # Git would take the unseen part of a checkout for deleted.
    repositories = list(filter(None, map(repository_around, policy.roots)))
    lookout.require(str(folder) for repository in repositories for folder in repository)
    lookout.add_software()
    lookout.require(["/etc", "/etc/resolv.conf"])
    wanted = [path for root in policy.roots for path in mentions.by_project(root)]
    wanted += [path for one in repositories for path in mentions.by_repository(*one)]
    lookout.expect([*wanted, *mentions.by_user(_file_rules(policy), policy.roots[0])])
    lookout.expect(path for kind, path in inside + lookout.findings if kind == "link")
    return lookout


def _make_missing(folders: Iterable[str], roots: list[str]) -> None:
    """Only a folder that exists can be mounted read-only, and git does not notice an empty one."""
    for folder in folders:
        if is_within(folder, roots) and not os.path.lexists(folder):
            with suppress(OSError):
                os.makedirs(folder)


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


def _survey_for(policy: Policy) -> Survey:
    with _CHOOSING:  # or a command and the search ahead of it could each start their own
        return _survey(policy.roots, _file_rules(policy))


@lru_cache(maxsize=4)
def _survey(roots: tuple[Path, ...], rules: tuple[Rule, ...]) -> Survey:
    ours = (*roots, *(repository_around(roots[0]) or ()))
    policy, system = Policy(SOVEREIGN, ours, rules), (*software.SYSTEM, "/etc")
    denials = any(rule.verdict == "deny" for rule in rules)

    def classify(place: str) -> str | None:
        name = os.path.basename(place)
        if is_key_file(name):
            return "hidden"
        is_env = is_env_file(name) and not os.path.isdir(place)
        # A rule against `*.pem` is not meant for the system's certificates.
        if is_env or (denials and (not is_within(place, system) or policy.holds(Path(place)))):
            path = Path(place)
            need = FileNeed("read_file", False, path, path, None, is_env)
            if decide([need], policy).verdict == "deny":
                return "hidden"
            need = FileNeed("edit_file", True, path, path, None, is_env)
            if decide([need], policy).verdict == "deny":
                return "read-only"
        return "read-only" if name in (".grind", ".mcp.json") else None

    return Survey(classify, None if denials else SECRET_INITIALS, (*map(str, ours), *system))
