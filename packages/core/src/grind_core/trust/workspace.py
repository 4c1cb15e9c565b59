"""Which folder the companion works in."""

import os
from collections.abc import Iterable
from pathlib import Path


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def is_there(path: Path | str) -> bool:
    """`lexists`, without the cost of an exception for each of the many names that are missing."""
    return os.access(path, os.F_OK, follow_symlinks=False)


def is_within(path: str, folders: Iterable[str]) -> bool:
    return f"{path}/".startswith(tuple([f"{folder}/" for folder in folders]))


def is_too_wide(folder: Path) -> bool:
    """The home folder and anything above it hold far more than a project."""
    return real(Path.home()).is_relative_to(folder)


def workspace_at(start: Path | str | None = None) -> Path:
    """The workspace for Grind started in this folder. `~/Grind` may not exist yet."""
    folder = real(os.path.expanduser(start or "."))
    return real(Path.home() / "Grind") if is_too_wide(folder) else folder


def system_program(name: str, roots: tuple[Path, ...]) -> str | None:
    """A program for Grind itself to run, so never one that a tool could have put on the PATH."""
    for folder in [*os.defpath.split(os.pathsep), *os.get_exec_path()]:
        program = os.path.join(folder, name)
        if os.path.isabs(folder) and os.path.isfile(program) and os.access(program, os.X_OK):
            places = (real(folder), real(program))
            if not any(place.is_relative_to(root) for place in places for root in roots):
                return str(places[0] / name)
    return None
