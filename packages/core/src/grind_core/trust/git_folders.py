"""The places from which git would run code the next time the user calls it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grind_core.trust.workspace import is_there, is_too_wide, real

CONTROLS = ("config", "config.worktree", "commondir", "hooks")
_POINTER = re.compile(
    r'(?:^|\])\s*(hookspath|path|(?:excludes|attributes)file|template(?:dir)?)\s*=\s*"?([^"\n;#]+)',
    re.IGNORECASE | re.MULTILINE,
)
_WORKTREE = re.compile(r"^\s*worktree = ([^\n\0]+)", re.MULTILINE)
_SHARED = ("/tmp", "/var/tmp", "/private/tmp")
_DEEPEST_INCLUDE = 4


def is_git_folder(lower: list[str]) -> bool:
    """Git goes by what a folder holds, whatever it is called. The names are in lower case."""
    return "head" in lower and ("commondir" in lower or {"objects", "refs"} <= {*lower})


def pointed_at(entry: Path) -> Path:
    """Where a `.git` or a `commondir` leads, be it a folder, a link or a file with a path in it."""
    if not entry.is_file():
        return real(entry)
    target = small_text(entry).removeprefix("gitdir: ").rstrip("\r\n").partition("\0")[0]
    return real(entry.parent / target)


def common_folder(folder: Path) -> Path:
    """The git folder that holds the history, which a linked worktree shares with the main one."""
    return pointed_at(folder / "commondir") if (folder / "commondir").is_file() else folder


def repository_around(workspace: Path) -> tuple[Path, Path] | None:
    """The top of the checkout that the workspace is part of, and the folder with its history."""
    top = next((at for at in (workspace, *workspace.parents) if is_there(at / ".git")), None)
    if not top or is_too_wide(top) or top in map(Path, _SHARED):
        return None
    entry = top / ".git"
    folder = pointed_at(entry)
    common = common_folder(folder)
    # Anyone can write a `.git` that points at some repository, so that one must point back.
    if common != folder:
        back = small_text(folder / "gitdir").rstrip("\n").partition("\0")[0]
        is_ours = folder.parent == common / "worktrees" and real(folder / back) == entry
    else:
        named = _WORKTREE.findall(small_text(folder / "config"))
        is_ours = folder == entry or any(real(folder / back) == top for back in named)
    return (top, common) if is_ours and (common / "HEAD").is_file() else None


def git_code(folder: Path) -> Iterator[str]:
    """For a git folder: its settings and hooks, and whatever those point to."""
    yield from (f"{folder}/{name}" for name in CONTROLS)
    yield from links_in(folder / "hooks")
    for config in (folder / "config", folder / "config.worktree"):
        yield from _named_in(config, folder.parent)


def worktree_code(worktree: Path) -> Iterator[str]:
    """The same for a folder that holds a `.git`, whose hooks may lie among its own files."""
    entry = worktree / ".git"
    folder = pointed_at(entry)
    if folder != entry:
        yield str(entry)
    common = common_folder(folder)
    for each in {folder, common}:
        yield from git_code(each)
    for config in (common / "config", *_users_configs()):
        yield from _named_in(config, worktree)


def hook_folders(worktree: Path) -> Iterator[str]:
    common = common_folder(pointed_at(worktree / ".git"))
    if (common / "HEAD").is_file():
        yield f"{common}/hooks"
        for config in (common / "config", *_users_configs()):
            yield from (str(to) for key, to in _pointers(config, worktree) if key == "hookspath")


def users_git_files(worktree: Path) -> Iterator[str]:
    for config in _users_configs():
        yield from files_named_by(config, worktree)


def files_named_by(config: Path, worktree: Path) -> Iterator[str]:
    """Such as more settings, or a list of files to ignore."""
    for key, to in _pointers(config, worktree):
        yield from (str(to), *(links_in(to) if key == "hookspath" else ()))


def links_in(folder: Path | str) -> Iterator[str]:
    if is_there(folder):
        with suppress(OSError), os.scandir(folder) as entries:
            yield from (entry.path for entry in entries if entry.is_symlink())


def _users_configs() -> tuple[Path, Path]:
    return Path.home() / ".gitconfig", Path.home() / ".config/git/config"


def _named_in(config: Path, worktree: Path) -> Iterator[str]:
    for key, to in _pointers(config, worktree):
        if key == "hookspath":
            # Husky's hooks in `_` only hand over to the scripts one folder up.
            yield str(to.parent if to.name == "_" else to)
            yield from links_in(to)
        elif key == "path":
            yield str(to)


def _pointers(config: Path, worktree: Path, depth: int = 0) -> Iterator[tuple[str, Path]]:
    for key, value in _POINTER.findall(small_text(config)):
        named = os.path.expanduser(value.strip().partition("\0")[0])
        if key.lower() != "path":
            yield key.lower(), worktree / named
        elif depth < _DEEPEST_INCLUDE:
            yield "path", config.parent / named
            yield from _pointers(config.parent / named, worktree, depth + 1)


def small_text(file: Path | str) -> str:
    if is_there(file) and os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as opened:
            return os.fsdecode(opened.read(1_000_000))
    return ""
