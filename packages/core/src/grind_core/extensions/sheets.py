"""Markdown under a few lines of YAML: the form of an agent skill, a command and a sub-agent."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.text import one_line

LARGEST = 500_000  # bytes
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?:[ \t-].*|$))*)", re.MULTILINE)
_SWITCH = re.compile(r"""(?im)(?:^|[{,])\s*["']?([\w*.-]+)["']?[ \t]*:[ \t]*(true|false)\b""")


class Contents(NamedTuple):
    fields: dict[str, str]
    body: str


class Sheet(NamedTuple):
    """Nothing is read until it is needed."""

    name: str
    path: Path
    origin: str

    @property
    def body(self) -> str:
        return self._contents().body

    @property
    def description(self) -> str:
        return one_line(self.field("description") or self.body.partition("\n")[0].lstrip("# "))

    def field(self, name: str) -> str:
        return self._contents().fields.get(name, "")

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.field(name).lower()
        return value in ("true", "yes", "on") if value else default

    def _contents(self) -> Contents:
        try:
            return _read(self.path, self.path.stat().st_mtime_ns)
        except OSError as error:
            raise GrindError(f"{self.path} cannot be read: {error.strerror}.") from None


def read_text(path: Path) -> str:
    if not path.is_file():
        raise GrindError(f"There is no file {path}.")
    if path.stat().st_size > LARGEST:
        raise GrindError(f"{path} is too large: the most is {LARGEST // 1000} KB.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise GrindError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@lru_cache(maxsize=2048)
def _read(path: Path, changed: int) -> Contents:
    text = read_text(path)
    front = _FRONT.match(text)
    if not front:
        if re.match(r"\s*---\s*\n[\w-]+:", text):
            raise GrindError(f"{path} opens its fields with --- and never closes them.")
        return Contents({}, text.strip())
    lines = re.sub(r"(?m)^#.*", "", front[1].replace("\N{NO-BREAK SPACE}", " "))
    written = {
        re.sub(r"(?<=[a-z])(?=[A-Z])|_", "-", name).lower(): value
        for name, value in _FIELD.findall(lines)
    }
    fields = {name: _value(name, value) for name, value in written.items()}
    # Other agents' ways of taking tools away, which must not be read as giving them.
    if switches := _SWITCH.findall(written.get("tools", "")):
        off = [name for name, state in switches if state.lower() == "false"]
        off.append(fields.get("disallowed-tools", ""))
        fields |= {"tools": "", "disallowed-tools": ", ".join(filter(None, off))}
    if "readonly" in fields:
        fields.setdefault("read-only", fields["readonly"])
    return Contents(fields, text[front.end() :].strip())


def _value(name: str, written: str) -> str:
    """Each field is read alone, since people write `Use when: …` and `[a] [b]` unquoted."""
    if name == "argument-hint" and written.lstrip().startswith("["):
        return written.strip()
    if not re.search(r"""^\s*["'\[>|]|\n\s*-| #""", written):
        return one_line(written)
    import yaml

    try:
        value = yaml.load(f"value: {written}", yaml.BaseLoader)["value"]
    except (yaml.YAMLError, RecursionError):
        value = None
    if isinstance(value, list):
        return ", ".join(item for item in value if isinstance(item, str)) or "none"
    return value.strip() if isinstance(value, str) else one_line(written)
