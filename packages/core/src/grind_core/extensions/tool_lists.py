"""Lists of tools, by name, wildcard or preset. A list only ever takes tools away."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from grind_core.tools.quests import QUEST_TOOLS
from grind_core.tools.tool import Tool

_READING = ("read_file", "glob", "grep")
PRESETS: dict[str, tuple[str, ...]] = {
    "game": (*(tool.name for tool in QUEST_TOOLS), "remind"),
    "memory": ("remember", "recall"),
    "reading": _READING,
    "web": ("fetch_url", "web_search"),
    "coding": (*_READING, "write_file", "edit_file", "bash", "checklist"),
    "mcp": ("mcp__*",),
    "none": (),
}
# They only reach other tools and results, so an allow list need not name them.
PLUMBING = frozenset({"find_tools", "use_tool", "read_more"})
_CLAUDE_CODE = {
    "read": "read_file",
    "write": "write_file",
    "edit": "edit_file",
    "multiedit": "edit_file",
    "ls": "glob",
    "webfetch": "fetch_url",
    "websearch": "web_search",
    "todowrite": "checklist",
    "skill": "agent_skill",
    "agent": "task",
}


def names_listed(written: str) -> list[str]:
    """From a field such as `Read, Bash(git diff:*)`. What is in brackets is left to the rules."""
    return re.findall(r"[\w*.-]+", re.sub(r"\([^)]*\)", " ", written))


def is_listed(tool: str, names: Iterable[str]) -> bool:
    patterns = (
        pattern
        for name in map(str.lower, names)
        for pattern in (name, *PRESETS.get(name, [_CLAUDE_CODE.get(name, f"{name}__*")]))
    )
    name = tool.lower()
    # Whoever may start a sub-agent may also ask after it.
    return any(fnmatchcase(name, p) or (name, p) == ("task_status", "task") for p in patterns)


def slips(names: Iterable[str], tools: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each name that lists no tool but is nearly one that would, with that one."""
    for name in names:
        if name.lower() not in PRESETS and not any(is_listed(tool, [name]) for tool in tools):
            for meant in get_close_matches(name.lower(), [*tools, *PRESETS], 1, 0.75):
                yield name, meant


def narrow(tools: Iterable[Tool], allowed: Sequence[str], denied: Sequence[str] = ()) -> list[Tool]:
    """An empty `allowed` allows all."""
    return [
        tool
        for tool in tools
        if (not allowed or tool.name in PLUMBING or is_listed(tool.name, allowed))
        and not (denied and is_listed(tool.name, denied))
    ]
