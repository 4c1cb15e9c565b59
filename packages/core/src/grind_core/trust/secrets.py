"""Secrets: kept in the environment or the system keyring, and masked everywhere else."""

import dataclasses
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from grind_core.errors import GrindError
from grind_core.home import data_dir, private_dir

T = TypeVar("T")
SERVICE = "grind"
# Masking a value as short as "true" would garble ordinary text, and give the value away.
SHORTEST_MASKED = 8
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_REFERENCE = re.compile(r"\$\{secret:([^}]*)\}")
_SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|TOKEN(_|$)|_PWD$"
    r"|(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK)(_|$)",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/@:\s]*:([^/@\s]+)@")

_masks: dict[str, str] = {}
_read_from_keyring: dict[tuple[Path, str], str] = {}


def secret_names() -> list[str]:
    """A keyring cannot be listed, so each name is also an empty file."""
    return sorted(os.listdir(_names_folder())) if _names_folder().is_dir() else []


def set_secret(name: str, value: str) -> None:
    if not _NAME.fullmatch(name):
        raise GrindError("A secret's name is letters, digits and _, such as NTFY_TOKEN.")
    if not value:
        raise GrindError(f"The value for {name} is empty. Nothing was stored.")
    with _keyring(name) as keyring:
        keyring.set_password(SERVICE, name, value)
    private_dir(data_dir())
    (private_dir(_names_folder()) / name).touch()
    _read_from_keyring[data_dir(), name] = value
    conceal(name, value)


def remove_secret(name: str) -> None:
    if name not in secret_names():
        raise GrindError(f"No secret is named {name}. `grind secret list` shows them.")
    with _keyring(name) as keyring:
        if keyring.get_password(SERVICE, name) is not None:
            keyring.delete_password(SERVICE, name)
    (_names_folder() / name).unlink()
    _read_from_keyring.pop((data_dir(), name), None)


def find_secret(name: str) -> str | None:
    """From the environment, else the keyring, which is opened only if it holds the name."""
    value = os.environ.get(name) or (_stored(name) if name in secret_names() else None)
    if value:
        conceal(name, value)
    return value or None


def fill_secrets(text: str) -> str:
    """Replace each `${secret:NAME}` in a setting. Never call this on a model's text."""

    def value(reference: re.Match[str]) -> str:
        name = reference[1]
        if found := find_secret(name):
            return found
        raise GrindError(f"The secret {name} is not set. Run `grind secret set {name}`.")

    return _REFERENCE.sub(value, text)


def is_secret_variable(name: str, value: str) -> bool:
    named = _SECRET_NAME.search(name) and not name.startswith("GIT_CONFIG_KEY_")
    return bool(named or _URL_PASSWORD.search(value))


def conceal(name: str, value: str) -> None:
    """Mask this value from now on."""
    global _masks
    spellings = {value, quote(value, safe="", errors="replace"), *value.splitlines()}
    new = {s: f"[secret {name}]" for s in spellings if len(s) >= SHORTEST_MASKED}
    if not new.keys() <= _masks.keys():
        # Longest first, since one secret may contain another.
        _masks = dict(sorted((_masks | new).items(), key=lambda mask: -len(mask[0])))


def conceal_environment() -> None:
    for name, value in os.environ.items():
        if password := _URL_PASSWORD.search(value):
            conceal(name, password[0][3:-1])
        elif is_secret_variable(name, value) and not os.path.exists(value):
            conceal(name, value)


def conceal_keyring() -> None:
    for name in secret_names():
        # A locked keyring must not stop tools that have nothing to do with it.
        with suppress(GrindError):
            conceal(name, _stored(name))


def mask(text: str) -> str:
    for value, label in _masks.items():
        text = text.replace(value, label)
    return text


def mask_within(value: T) -> T:
    """The same records, lists and mappings, with each string in them masked."""
    return _masked(value) if _masks else value


def _masked(value: Any) -> Any:
    if type(value) is str:
        return mask(value)
    if isinstance(value, dict):
        return {_masked(key): _masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(map(_masked, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
        masked = _masked(fields)
        return value if masked == fields else dataclasses.replace(value, **masked)
    return value


def _names_folder() -> Path:
    return data_dir() / "secret-names"


def _stored(name: str) -> str:
    key = data_dir(), name
    if key not in _read_from_keyring:
        with _keyring(name) as keyring:
            _read_from_keyring[key] = keyring.get_password(SERVICE, name) or ""
    return _read_from_keyring[key]


@contextmanager
def _keyring(name: str) -> Iterator[Any]:
    import keyring
    from keyring.errors import NoKeyringError

    try:
        yield keyring
    except Exception as error:  # each backend has errors of its own
        missing = isinstance(error, NoKeyringError)
        problem = "This system has no keyring" if missing else f"The keyring failed ({error})"
        raise GrindError(f"{problem}. Set the environment variable {name} instead.") from None
