"""What the user configured. Flags beat the environment, which beats config.toml."""

from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from grind_core.config import config_error, read_config
from grind_core.errors import GrindError
from grind_core.settings.agent import AgentSettings, from_environment
from grind_core.settings.backup import BackupSettings
from grind_core.settings.extensions import ExtensionSettings
from grind_core.settings.forge import ForgeSettings
from grind_core.settings.game import GameSettings
from grind_core.settings.screen import ScreenSettings
from grind_core.settings.trust import TrustSettings

__all__ = ["Settings", "load_settings", "validate_settings"]


class Settings(
    GameSettings,
    AgentSettings,
    TrustSettings,
    ScreenSettings,
    BackupSettings,
    ExtensionSettings,
    ForgeSettings,
):
    """Every key of config.toml. Frozen: change one with `model_copy(update=...)`."""


def load_settings(**overrides: Any) -> Settings:
    """Read config.toml and the environment. An override of None is ignored."""
    given = from_environment() | {k: v for k, v in overrides.items() if v is not None}
    return validate_settings(read_config(), given)


def validate_settings(config: dict[str, Any], given: dict[str, Any]) -> Settings:
    """Check the file's values with those given elsewhere on top, blaming the right source."""
    try:
        return Settings.model_validate(config | given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    problem = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] == "extra_forbidden":
        meant = get_close_matches(key.lower(), Settings.model_fields, 1)
        problem = "no such setting" + (f"; did you mean {meant[0]}?" if meant else "")
    if key.partition(".")[0] in given:
        raise GrindError(f"{key}: {problem}.")
    raise config_error(key, problem)
