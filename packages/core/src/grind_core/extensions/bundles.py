"""A folder of extensions. The user's own, each plugin and a project all have the same layout."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from grind_core.errors import GrindError
from grind_core.extensions.sheets import Sheet, read_text
from grind_core.settings.extensions import Additions, DeclaredTool, HookCommand, McpServer

M = TypeVar("M", bound=BaseModel)
SHIPPED, USER, PROJECT = "shipped", "user", "project"
MOST_FILES, MOST_BYTES = 20_000, 200_000_000
_OTHER_SPELLINGS = {"serverUrl": "url", "httpUrl": "url", "transport": "type"}


class Source(NamedTuple):
    origin: str  # shipped, user, project or "plugin NAME"
    root: Path  # holds its files
    start: Path  # where its programs start


@dataclass
class Bundle:
    source: Source
    agent_skills: dict[str, Sheet] = field(default_factory=dict)
    commands: dict[str, Sheet] = field(default_factory=dict)
    subagents: dict[str, Sheet] = field(default_factory=dict)
    servers: dict[str, McpServer] = field(default_factory=dict)
    tools: dict[str, DeclaredTool] = field(default_factory=dict)
    hooks: list[HookCommand] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unread_hooks: str = ""  # the problem that hides which hooks it has

    def add(self, additions: Additions) -> None:
        self.servers |= additions.mcp_servers
        self.tools |= additions.tools
        self.hooks += additions.hooks

    def add_servers(self, file: Path) -> None:
        """One wrong entry does not take the others with it."""
        try:
            entries = server_entries(file) if os.path.exists(file) else {}
        except GrindError as error:
            return self.problems.append(str(error))
        for name, entry in entries.items():
            try:
                self.servers[name] = checked(McpServer, entry, f"{file}: {name}")
            except GrindError as error:
                self.problems.append(str(error))
        return None

    def add_agent_skills(self, folder: Path) -> None:
        for name in names_in(folder):
            files = (folder / name / spelling for spelling in ("SKILL.md", "skill.md"))
            if file := next(filter(os.path.isfile, files), None):
                self._keep(self.agent_skills, name, file)

    def add_sheets(self, sheets: dict[str, Sheet], folder: Path, prefix: str = "") -> None:
        for name in names_in(folder):
            if name.lower().endswith(".md") and name.lower() != "readme.md":
                self._keep(sheets, prefix + name[:-3], folder / name)
            elif not prefix:
                self.add_sheets(sheets, folder / name, f"{name}:")

    def _keep(self, sheets: dict[str, Sheet], name: str, file: Path) -> None:
        sheet = Sheet(_as_name(name), file, self.source.origin)
        try:
            if sheet.origin != SHIPPED and not sheet.body:
                raise GrindError(f"{file} holds no instructions.")
            if sheet.origin != SHIPPED and sheets is self.subagents:
                sheet = sheet._replace(name=_as_name(sheet.field("name")).strip("-") or sheet.name)
                if other := sheets.get(sheet.name):
                    raise GrindError(f"{file} is left out: {other.path} has the name {other.name}.")
            sheets[sheet.name] = sheet
        except GrindError as error:
            self.problems.append(str(error))


def _as_name(written: str) -> str:
    return re.sub(r"[^\w:.]+", "-", written.lower())


def read_bundle(source: Source) -> Bundle:
    bundle, root = Bundle(source), source.root
    bundle.add_agent_skills(root / "skills")
    bundle.add_sheets(bundle.commands, root / "commands")
    bundle.add_sheets(bundle.subagents, root / "agents")
    for name in (".mcp.json", "mcp.json"):
        bundle.add_servers(root / name)
    if os.path.lexists(file := root / "extensions.toml"):
        try:
            bundle.add(checked(Additions, tomllib.loads(read_text(file)), str(file)))
        except (tomllib.TOMLDecodeError, RecursionError, OSError) as error:
            bundle.unread_hooks = f"{file} cannot be read as TOML: {error}."
        except GrindError as error:
            bundle.unread_hooks = str(error)
        bundle.problems += filter(None, [bundle.unread_hooks])
    return bundle


def server_entries(file: Path) -> dict[str, Any]:
    """The usual `mcpServers` JSON, without the keys that mean something to other clients only."""
    try:
        data = json.loads(read_text(file).strip() or "{}")
    except (ValueError, RecursionError, OSError) as error:
        raise GrindError(f"{file} cannot be read as JSON: {error}.") from None
    found = data.get("mcpServers", data.get("servers", data)) if isinstance(data, dict) else None
    if not isinstance(found, dict) or not all(isinstance(e, dict) for e in found.values()):
        raise GrindError(f'{file} should look like {{"mcpServers": {{"NAME": {{…}}}}}}.')
    return {
        name: {
            ours: value
            for key, value in entry.items()
            if (ours := _OTHER_SPELLINGS.get(key, key)) in McpServer.model_fields
            and value is not None
        }
        | ({"disabled": True} if entry.get("enabled") is False else {})
        for name, entry in found.items()
    }


def checked(model: type[M], data: object, where: str) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    problem = error["msg"].removeprefix("Value error, ")
    problem = "no such setting" if error["type"] == "extra_forbidden" else problem
    key = ".".join(map(str, error["loc"]))
    raise GrindError(": ".join(filter(None, [where, key, problem])) + ".")


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        return []


def files_under(root: Path) -> Iterator[Path]:
    """Each file and link, in a fixed order. Links are not followed."""
    count = size = 0
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(name for name in inner if name != ".git")
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        for path in (Path(folder, name) for name in sorted([*names, *links])):
            count, size = count + 1, size + path.lstat().st_size
            if count > MOST_FILES or size > MOST_BYTES:
                most = f"{MOST_FILES:,} files or {MOST_BYTES // 10**6} MB"
                raise GrindError(f"{root} holds more than {most}, too much for extensions.")
            yield path
