"""Changing config.toml without disturbing what the user wrote there."""

import fcntl
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Any

import tomlkit

from grind_core.config import read_config
from grind_core.errors import GrindError
from grind_core.home import config_path, private_dir
from grind_core.settings import Settings, validate_settings
from grind_core.text import valid_unicode


def get_setting(settings: Settings, key: str) -> Any:
    """As JSON data. A dotted key reaches into a table."""
    value: Any = settings.model_dump(mode="json")
    for name in _path(key):
        if not isinstance(value, dict) or name not in value:
            raise GrindError(f"{key} is not set. `grind config get` lists the settings.")
        value = value[name]
    return value


def set_setting(key: str, value: Any) -> None:
    """Check the value and write it, keeping comments. None returns it to its default."""
    *tables, name = path = _path(key)
    with _editing() as document:
        table: Any = document
        for inner in tables:
            if value is not None:
                table.setdefault(inner, tomlkit.table())
            table = table.get(inner, {})
            if not isinstance(table, dict):
                raise GrindError(f"{inner} is not a table, so it has no {name}.")
        if value is None:
            table.pop(name, None)
        else:
            table[name] = value
        # This key alone, so that two wrong values can be mended one after the other.
        changed = {k: v for k, v in document.unwrap().items() if k == path[0]}
        validate_settings({}, changed)


def set_typed(key: str, text: str) -> Any:
    """Write and return typed text: as TOML (`40`, `true`, `["a"]`) if that fits, else as it is."""
    text = valid_unicode(text)
    with suppress(tomllib.TOMLDecodeError, GrindError):
        value = tomllib.loads(f"value = {text}")["value"]
        set_setting(key, value)
        return value
    set_setting(key, text)
    return text


def dotted_key(typed: str) -> str:
    """A key as config.toml spells it: `Week-start` is `week_start`."""
    return ".".join(_path(typed))


def _path(key: str) -> list[str]:
    first, *rest = valid_unicode(key).strip().split(".")
    first = first.lower().replace("-", "_")
    if first not in Settings.model_fields:
        close = get_close_matches(first, Settings.model_fields, 1)
        cure = f"Did you mean {close[0]}?" if close else "`grind config get` lists them."
        raise GrindError(f"There is no setting {key}. {cure}")
    return [first, *rest]


@contextmanager
def _editing() -> Iterator[tomlkit.TOMLDocument]:
    folder = os.open(private_dir(config_path().parent), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        read_config()  # explains a file that cannot be read
        path = config_path().resolve()  # it may be a link into the user's dotfiles
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
        yield document
        draft = path.with_name(f".{path.name}.new")
        draft.touch(0o600)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.write_text(tomlkit.dumps(document), "utf-8")
        draft.replace(path)
    finally:
        os.close(folder)
