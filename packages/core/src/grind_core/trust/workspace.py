"""Which folder the companion works in."""

import os
from pathlib import Path


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def is_too_wide(folder: Path) -> bool:
    """The home folder and anything above it hold far more than a project."""
    return real(Path.home()).is_relative_to(folder)


def workspace_at(start: Path | str | None = None) -> Path:
    """The workspace for Grind started in this folder. `~/Grind` may not exist yet."""
    folder = real(os.path.expanduser(start or "."))
    return real(Path.home() / "Grind") if is_too_wide(folder) else folder
