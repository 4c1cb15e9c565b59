"""Where Grind keeps things."""

import os
import sys
from pathlib import Path

from grind_core.errors import GrindError


def data_dir() -> Path:
    """Holds the vault, backups and logs."""
    return _chosen_home() or _platform_dir("data", ".local/share")


def config_dir() -> Path:
    """Holds config.toml and whatever else the user writes by hand."""
    return _chosen_home() or _platform_dir("config", ".config")


def vault_path() -> Path:
    return data_dir() / "vault.db"


def config_path() -> Path:
    return config_dir() / "config.toml"


def private_dir(folder: Path) -> Path:
    """Make the folder, for its owner only, if it is not there yet."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise GrindError(
            f"Cannot make the folder {folder}: {error.strerror}. "
            "Set GRIND_HOME to a folder you can write to."
        ) from None
    return folder


def _chosen_home() -> Path | None:
    chosen = os.environ.get("GRIND_HOME")
    return Path(chosen).expanduser().absolute() if chosen else None


def _platform_dir(kind: str, under_home: str) -> Path:
    # Importing platformdirs is a sixth of `grind prompt`, so the commonest case goes without it.
    chosen = os.environ.get(f"XDG_{kind.upper()}_HOME")
    folder = Path(chosen) if chosen else Path(os.environ.get("HOME", ""), under_home)
    if sys.platform == "linux" and folder.is_absolute():
        return folder / "grind"
    import platformdirs

    path: Path = getattr(platformdirs, f"user_{kind}_path")("grind", appauthor=False)
    return path
