"""A project's own extensions, which do nothing until the user accepts them as they stand."""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from grind_core.errors import GrindError
from grind_core.extensions.bundles import PROJECT, Bundle, Source, files_under, read_bundle
from grind_core.home import config_dir
from grind_core.settings.extensions import GUARDS
from grind_core.trust.workspace import real
from grind_core.vault import Vault, trust

Standing = Literal["accepted", "changed", "new"]
_GUARDED = "guarded-"  # starts the digest of a project that has guard hooks
_WORD = re.compile(r"""[^\s"'`;|&<>()=]+""")
_WORKSPACE = re.compile(r"\$\{?(GRIND_WORKSPACE|workspace|workspaceFolder|PWD)\}?/")


class Project(NamedTuple):
    workspace: Path
    bundle: Bundle
    digest: str

    def standing(self, db: Vault) -> Standing:
        accepted = [grant.value for grant in _acceptances(db, self.workspace)]
        return "accepted" if self.digest in accepted else "changed" if accepted else "new"


def read_project(workspace: Path) -> Project | None:
    """Reads and runs nothing but the project's own files."""
    root, servers = workspace / ".grind", workspace / ".mcp.json"
    if not (os.path.isdir(root) or os.path.lexists(servers)) or real(root) == real(config_dir()):
        return None
    try:
        files = [*files_under(root), servers]
        # A link could show the model any file, and its target could change unseen.
        if link := next(filter(os.path.islink, [root, *files]), None):
            raise GrindError(f"{link} is a link, so this project's extensions are not used.")
        before = _digest(workspace, files)
        bundle = read_bundle(Source(PROJECT, root, workspace))
        bundle.add_servers(servers)
        scripts = _digest(workspace, sorted(set(_named_files(bundle, workspace))))
    except OSError as error:
        raise GrindError(f"{error.filename} cannot be read: {error.strerror}.") from None
    mark = _GUARDED if any(hook.on in GUARDS for hook in bundle.hooks) else ""
    digest = hashlib.sha256(f"{before}{scripts}".encode()).hexdigest()
    return Project(workspace, bundle, mark + digest)


def was_guarded(db: Vault, workspace: Path) -> bool:
    """Whether the project had guard hooks when the user accepted it."""
    return any(grant.value.startswith(_GUARDED) for grant in _acceptances(db, workspace))


def require_accepted(db: Vault, workspace: Path) -> None:
    """Call just before running anything of a project's: a tool may have edited its script."""
    project = read_project(workspace)
    if not project or project.standing(db) != "accepted":
        raise GrindError(waiting_note("changed"))


def waiting_note(standing: Standing) -> str:
    state = "have changed, and are off again" if standing == "changed" else "are off"
    return f"This project's extensions {state}. To see and accept them: `grind extensions accept`."


def accept(db: Vault, project: Project) -> None:
    with db.write():
        withdraw(db, project.workspace)
        trust.set_grant(db, trust.Grant(str(project.workspace), "project", project.digest), True)


def withdraw(db: Vault, workspace: Path) -> bool:
    grants = _acceptances(db, workspace)
    for grant in grants:
        trust.set_grant(db, grant, False)
    return bool(grants)


def _acceptances(db: Vault, workspace: Path) -> list[trust.Grant]:
    return [grant for grant in trust.grants(db, workspace) if grant.kind == "project"]


def _named_files(bundle: Bundle, workspace: Path) -> Iterator[Path]:
    """The scripts that its commands name, which are as much its settings as the commands are."""
    commands = [("", [hook.run]) for hook in bundle.hooks]
    commands += [(s.cwd, [s.command, *s.args]) for s in bundle.servers.values()]
    commands += [(tool.cwd, list(tool.command)) for tool in bundle.tools.values()]
    for cwd, words in commands:
        folder = workspace / _WORKSPACE.sub("", f"{cwd}/" if cwd else "")
        words = [_WORKSPACE.sub(lambda _: f"{workspace}/", word) for word in words]
        # A file that a command writes its output to is no script.
        read = re.sub(r">+\s*\S+", "", " ".join(words))
        for word in {*words, *_WORD.findall(read), *re.findall(r"""["']([^"']+)["']""", read)}:
            if (path := folder / word).is_relative_to(workspace) and os.path.isfile(path):
                yield path


def _digest(workspace: Path, files: list[Path]) -> str:
    whole = hashlib.sha256()
    for path in filter(os.path.isfile, files):
        stat = path.stat()
        content = _content(path, stat.st_ino, stat.st_size, stat.st_ctime_ns)
        whole.update(os.fsencode(path.relative_to(workspace)) + b"\0" + content)
    return whole.hexdigest()


def _content(path: Path, *stamp: int) -> bytes:
    # A small file is always read, since two writes within one tick get the same stamp.
    return _hashed(path, stamp) if stamp[1] > 100_000 else _hashed.__wrapped__(path, stamp)


@lru_cache(maxsize=256)
def _hashed(path: Path, stamp: tuple[int, ...]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
