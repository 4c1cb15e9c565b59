"""Reading the commits that the user made in a git repository, from its reflogs."""

import os
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.trust.system_programs import Said, run_system_program
from grind_core.trust.workspace import workspace_at

MOST_ENTRIES = 2_000
# Not a pull, a rebase, an amendment, or a command that Grind ran, which sets GIT_REFLOG_ACTION.
_NEW_WORK = ("commit", "commit (initial)", "commit (merge)")


class Commit(NamedTuple):
    id: str
    at: int  # seconds since 1970
    subject: str


def git_folder(repository: Path) -> Path:
    """Where the history is kept, which all of a repository's worktrees share."""
    if not repository.is_dir():
        raise GrindError(f"The folder {repository} does not exist.")
    found = _git(repository, "rev-parse", "--git-common-dir")
    if found.failure:
        raise GrindError(f"{repository} is not a git repository. git says: {found.failure}")
    if _git(repository, "config", "--bool", "core.logAllRefUpdates").out == "false":
        raise GrindError(f"{repository} keeps no reflog. Unset its core.logAllRefUpdates.")
    return repository / found.out


def reflog_stamp(folder: Path) -> list[tuple[int, int]]:
    """Differs after each commit, and costs no process."""
    trees = [folder, *folder.glob("worktrees/*")]
    files = (tree / name for tree in trees for name in ("logs/HEAD", "reftable/tables.list"))
    return [(file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.exists()]


def own_commits(repository: Path) -> list[Commit]:
    """The latest that were made here under the user's own address, oldest first."""
    log = _git(
        repository,
        *("log", "--walk-reflogs", "--all", f"--max-count={MOST_ENTRIES}", "--no-show-signature"),
        *("--date=unix", "--format=%H%x00%gd%x00%ae%x00%ge%x00%gs"),
    )
    if log.failure:
        raise GrindError(f"git cannot read the repository {repository}: {log.failure}")
    user, commits = _git(repository, "config", "user.email").out, {}
    for line in reversed(log.out.split("\n") if log.out else []):
        id, entry, author, maker, message = line.split("\0", 4)
        how, _, subject = message.partition(": ")
        if how in _NEW_WORK and author.lower() == (user or maker).lower():
            commits[id] = Commit(id, int(entry.rpartition("{")[2].rstrip("}")), subject)
    return list(commits.values())


def _git(repository: Path, *words: str) -> Said:
    # Run from a git hook, these would point at another repository.
    placed = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
    kept = {name: value for name, value in os.environ.items() if name not in placed}
    line = ["-C", str(repository), *words]
    return run_system_program("git", line, [workspace_at(repository)], environment=kept)
