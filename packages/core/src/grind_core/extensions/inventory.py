"""What a folder of extensions holds, spelt out for someone who must decide whether to trust it."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from grind_core.extensions.bundles import Bundle
from grind_core.extensions.programs import is_secret
from grind_core.settings.extensions import DeclaredTool, McpServer
from grind_core.text import shorten


class Part(NamedTuple):
    kind: str
    name: str
    origin: str
    detail: str  # whole, for anything that runs


def parts_of(bundle: Bundle) -> Iterator[Part]:
    origin = bundle.source.origin
    for name, server in bundle.servers.items():
        yield Part("MCP server", name, origin, what_runs(server))
    for name, tool in bundle.tools.items():
        yield Part("tool", name, origin, what_runs(tool))
    for hook in bundle.hooks:
        yield Part("hook", hook.on, origin, " ".join([*_pairs(hook.env), hook.run]))
    sheets = {
        "agent skill": bundle.agent_skills,
        "command": bundle.commands,
        "sub-agent": bundle.subagents,
    }
    for kind, named in sheets.items():
        for name, sheet in named.items():
            model = f" (on {sheet.field('model')})" if ":" in sheet.field("model") else ""
            yield Part(kind, name, origin, shorten(sheet.description, 100) + model)


def what_runs(program: McpServer | DeclaredTool) -> str:
    if program.url:
        return " ".join([program.url, *_pairs(program.headers)])
    words = [program.command, *program.args] if isinstance(program, McpServer) else program.command
    where = [f"(in {program.cwd})"] if program.cwd else []
    return " ".join([*_pairs(program.env), shlex.join(words), *where])


def _pairs(settings: dict[str, str]) -> Iterator[str]:
    """A variable can change what a command does, so only a secret that is written out is hidden."""
    for name, value in settings.items():
        yield f"{name}={'…' if '${' not in value and is_secret(name, value) else value}"
