"""Reading config.toml. Game commands stop here, since pydantic costs more than they may."""

import re
from collections.abc import Callable
from datetime import time, tzinfo
from typing import Any, TypeVar

from grind_core.errors import GrindError
from grind_core.home import config_path

T = TypeVar("T")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
BACKUP_DAYS = 14
CALENDAR_KEYS = ("timezone", "day_start", "week_start")


def read_config() -> dict[str, Any]:
    path = config_path()
    if not path.exists():
        return {}
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        problem = f"is not valid TOML: {error}"
    except UnicodeDecodeError:
        problem = "is not UTF-8 text: save it as UTF-8"
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    raise GrindError(f"{path} {problem}. Mend it with `grind config edit`.")


def config_error(key: str, problem: str) -> GrindError:
    """An error that names the file, the line of the dotted `key` and the cure."""
    path, name = config_path(), re.escape(key.rpartition(".")[2])
    lines = path.read_text("utf-8-sig").splitlines() if path.exists() else []
    found = (n for n, line in enumerate(lines, 1) if re.match(rf"\s*[\[\"']*{name}\b", line))
    place = next((f", line {number}" for number in found), "")
    return GrindError(f"{path}{place}: {key}: {problem}. Mend it with `grind config edit`.")


def read_calendar_settings() -> tuple[tzinfo | None, time, int]:
    """The zone (None for the system's), the start of the day and the first day of the week."""
    if config := read_config():
        _refuse_misplaced_calendar_keys(config)

    def setting(key: str, parse: Callable[[Any], T], default: T) -> T:
        try:
            return parse(config[key]) if key in config else default
        except ValueError as error:
            raise config_error(key, str(error)) from None

    return (
        setting("timezone", parse_zone, None),
        setting("day_start", parse_time_of_day, time()),
        setting("week_start", parse_weekday, 0),
    )


def parse_zone(name: object) -> tzinfo:
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        wanted = str(name).strip().replace(" ", "_").lower()
        for known in zoneinfo.available_timezones():
            if known.lower() == wanted:
                return zoneinfo.ZoneInfo(known)
    raise ValueError(f'"{name}" is not a time zone; use a name such as "Europe/Berlin"')


def parse_time_of_day(value: object) -> time:
    if isinstance(value, time):
        return value
    found = re.fullmatch(r"(\d\d?)(?:[:.]([0-5]\d)(?::00)?)? ?([ap]m)?", str(value).strip().lower())
    if not found or int(found[1]) not in (range(1, 13) if found[3] else range(24)):
        raise ValueError(f'"{value}" is not a time of day; write it like "04:00"')
    hour = int(found[1]) % 12 + 12 * (found[3] == "pm") if found[3] else int(found[1])
    return time(hour, int(found[2] or 0))


def parse_weekday(value: object) -> int:
    wanted = str(value).strip().lower()
    for number, name in enumerate(WEEKDAYS):
        if len(wanted) >= 2 and name.startswith(wanted):
            return number
    raise ValueError(f'"{value}" is not a weekday; write it like "monday"')


def _refuse_misplaced_calendar_keys(config: dict[str, Any]) -> None:
    """A mistyped key would otherwise put completions on the wrong day without a word."""
    from difflib import get_close_matches

    for key, value in config.items():
        meant = get_close_matches(key.lower(), CALENDAR_KEYS, 1, 0.8)
        if meant and key not in CALENDAR_KEYS:
            raise config_error(key, f"no such setting; did you mean {meant[0]}?")
        for inner in CALENDAR_KEYS:
            if isinstance(value, dict) and inner in value:
                raise config_error(f"{key}.{inner}", "move this line above the first [section]")
