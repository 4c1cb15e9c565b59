"""Agent skills: instructions for the companion, loaded on demand. Not the player's skills."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated

import platformdirs

from grind_core.errors import GrindError
from grind_core.extensions.bundles import SHIPPED, USER, files_under
from grind_core.extensions.plugins import copy_folder
from grind_core.extensions.sheets import Sheet, read_text
from grind_core.home import config_dir, private_dir
from grind_core.text import shorten
from grind_core.tools.tool import Tool, ToolContext, ToolResult, tool
from grind_core.trust.levels import AGENT
from grind_core.trust.places import is_env_file, is_key_file
from grind_core.trust.workspace import real

LONGEST_INDEX = 2000  # bytes
MOST_FILES_NAMED, MOST_FOUND = 40, 8
_HOW = "To load one: use_tool agent_skill {name}"


def for_the_model(skills: Mapping[str, Sheet]) -> dict[str, Sheet]:
    return {
        name: skill
        for name, skill in skills.items()
        if skill.origin == SHIPPED or not skill.flag("disable-model-invocation")
    }


def index(skills: Mapping[str, Sheet]) -> str:
    """As much of each description as fits. The names of the shipped ones say enough."""
    added = {name: skill.description for name, skill in skills.items() if skill.origin != SHIPPED}
    shipped = ", ".join(name for name, skill in skills.items() if skill.origin == SHIPPED)
    for width in (300, 150, 80, 50, 30):
        lines = [f"{name}: {shorten(about, width)}" for name, about in added.items()]
        text = "\n".join(filter(None, [_HOW, shipped, *lines]))
        if len(text.encode(errors="replace")) <= LONGEST_INDEX:
            return text if skills else ""
    names = ", ".join(skills).encode(errors="replace")
    shown = names[: LONGEST_INDEX - 100].decode(errors="ignore")
    if len(names) > LONGEST_INDEX - 100:
        shown = f"{shown.rpartition(', ')[0]} and more"
    return f"{_HOW}; keywords in place of a name search them\n{shown}"


def loader(skills: Mapping[str, Sheet]) -> Tool:
    @tool(level=1, changes=False)
    def agent_skill(
        context: ToolContext,
        name: Annotated[str, "or keywords, to search"],
        file: Annotated[str, "one of its files"] = "",
    ) -> ToolResult:
        """Load instructions from <agent_skills>, and then follow them."""
        skill = skills.get(name.strip().lower())
        if not skill:
            return ToolResult(_search(skills, name), outside=True)
        level = context.policy.level
        text = _file_of(skill, file) if file else instructions(skill, level, skill.body)
        return ToolResult(text, outside=skill.origin not in (SHIPPED, USER))

    return agent_skill


def instructions(skill: Sheet, level: int, body: str) -> str:
    folder = real(skill.path.parent)
    others = (path for path in files_under(folder) if path.name != skill.path.name)
    files = [str(path.relative_to(folder)) for path in islice(others, MOST_FILES_NAMED)]
    if not files:
        return body
    how = f'use_tool agent_skill {{"name": "{skill.name}", "file": …}}'
    where = f" For bash, they are in {_within_reach(folder)}" if level >= AGENT else ""
    return f"{body}\n\nIts files, to read with {how}: {', '.join(files)}.{where}"


def _search(skills: Mapping[str, Sheet], query: str) -> str:
    words = set(re.findall(r"[^\W_]+", query.lower()))

    def score(skill: Sheet) -> int:
        return sum(3 * (word in skill.name) + (word in skill.description.lower()) for word in words)

    found = sorted(filter(score, skills.values()), key=score, reverse=True)[:MOST_FOUND]
    if not found:
        raise GrindError(f"No agent skill matches. {index(skills)}")
    lines = (f"{skill.name}: {shorten(skill.description, 1000)}" for skill in found)
    return "\n".join(["None has that name. The closest:", *lines])


def _file_of(skill: Sheet, name: str) -> str:
    folder = real(skill.path.parent)
    path = real(folder / name.replace("\0", ""))
    is_secret = is_env_file(path.name) or any(map(is_key_file, path.parts))
    if is_secret or not path.is_relative_to(folder) or not os.path.isfile(path):
        raise GrindError(f"{skill.name} has no file {shorten(name, 200)}.")
    return read_text(path)


def _within_reach(folder: Path) -> Path:
    """The sandbox hides Grind's own folders, so commands are shown a copy they cannot change."""
    if not folder.is_relative_to(real(config_dir())):
        return folder
    stamps = [(path, path.lstat().st_ctime_ns) for path in files_under(folder)]
    cache = private_dir(platformdirs.user_cache_path("grind-agent-skills", appauthor=False))
    copy = cache / hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]
    if not copy.exists():
        draft = copy.with_suffix(f".{os.getpid()}")
        try:
            copy_folder(folder, draft)
            draft.rename(copy)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return copy
