"""The permission rules of a Claude Code settings file, as Grind's."""

import glob
import json
import re
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.settings.trust import RULE
from grind_core.trust.rules import VERDICTS, Verdict
from grind_core.trust.workspace import is_too_wide, real

LARGEST = 1_000_000
_TOOLS = {
    "bash": "bash",
    "read": "read_file",
    "glob": "glob",
    "grep": "grep",
    "write": "write_file",
    "edit": "edit_file",
    "multiedit": "edit_file",
    "notebookedit": "edit_file",
    "webfetch": "fetch_url",
    "websearch": "web_search",
}


class Skipped(NamedTuple):
    where: str
    why: str


class Translation(NamedTuple):
    project: Path | None  # the folder that the file is for, unless it is the user's own
    rules: list[tuple[Verdict, str]]
    skipped: list[Skipped]


def translate_settings(file: Path) -> Translation:
    permissions = _permissions(file)
    folder = real(file.absolute().parent)
    is_project = folder.name == ".claude" and not is_too_wide(folder.parent)
    found = Translation(folder.parent if is_project else None, [], [])
    for key, entries in permissions.items():
        verdict = next((verdict for verdict in VERDICTS if verdict == key), None)
        if not verdict:
            cure = "use `grind trust folder`" if key == "additionalDirectories" else "not a rule"
            found.skipped.append(Skipped(key, cure))
            continue
        if not isinstance(entries, list | None):
            raise GrindError(f"{file}: permissions.{key} must be a list of rules.")
        for entry in entries or ():
            rule = _translate(entry, found.project) if isinstance(entry, str) else None
            if not rule:
                found.skipped.append(Skipped(f"{key}: {entry}", "Grind has no such tool or form"))
            elif (verdict, rule) not in found.rules:
                found.rules.append((verdict, rule))
    return found


def _permissions(file: Path) -> dict[str, object]:
    with file.open("rb") as opened:
        content = opened.read(LARGEST + 1)
    if len(content) > LARGEST:
        raise GrindError(f"{file} is over 1 MB, so it is not a settings file.")
    try:
        settings = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise GrindError(f"{file} is not valid JSON: {error}.") from None
    permissions = settings.get("permissions") if isinstance(settings, dict) else None
    if not isinstance(permissions, dict):
        raise GrindError(f'{file} has no "permissions". Is it a Claude Code settings.json?')
    return permissions


def _translate(entry: str, project: Path | None) -> str | None:
    found = RULE.fullmatch(entry)
    if not found or re.search("[\ud800-\udfff]", entry):
        return None
    name, pattern = found[1], (found[2] or "").strip()
    if name.startswith("mcp__") and not pattern:
        return name if name.count("__") > 1 or name.endswith("*") else f"{name}__*"
    tool = _TOOLS.get(name.lower())
    if not tool or pattern in ("", "*", ":*"):
        return tool
    if tool == "bash":
        return f"bash({re.sub(r':[*]$', ' *', pattern)})"
    if tool in ("fetch_url", "web_search"):
        host = pattern.removeprefix("domain:").strip()
        return f"fetch_url({host})" if tool == "fetch_url" and host not in ("", pattern) else None
    if pattern.startswith("//"):
        return f"{tool}(/{pattern.lstrip('/')})"
    if pattern.startswith("/"):
        return f"{tool}({glob.escape(str(project)) if project else '.'}{pattern})"
    return f"{tool}({pattern})"
