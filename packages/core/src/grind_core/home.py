"""Where Grind keeps things."""

import os
from pathlib import Path

from grind_core.errors import GrindError


def data_dir() -> Path:
    """Holds the vault, backups and logs."""
    return _chosen_home() or _platform_dir("user_data_path")


def config_dir() -> Path:
    """Holds config.toml and whatever else the user writes by hand."""
    return _chosen_home() or _platform_dir("user_config_path")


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


def _platform_dir(kind: str) -> Path:
    import platformdirs

    path: Path = getattr(platformdirs, kind)("grind", appauthor=False)
    return path
