"""What a folder of extensions holds, spelt out for someone who must decide whether to trust it."""

import shlex
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.extensions.bundles import Bundle, Source
from grind_core.extensions.catalog import Catalog
from grind_core.extensions.programs import Surroundings, is_secret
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


def missing_for(catalog: Catalog) -> Iterator[str]:
    """The programs, secrets and variables that servers and tools name in vain. Starts nothing."""
    named: list[tuple[str, McpServer | DeclaredTool, Source, str]] = [
        *((n, s, at, s.command) for n, (s, at) in catalog.servers.items() if not s.disabled),
        *((n, t, at, "".join(t.command[:1])) for n, (t, at) in catalog.tools.items()),
    ]
    for name, program, source, command in named:
        around = Surroundings(source, catalog.workspace)
        try:
            around.fill_values(program.headers | {"url": program.url})
            path, word = around.environment(program.env)["PATH"], around.word(command)
            file = around.folder(program.cwd) / word if "/" in word else word
            if word and not shutil.which(file, path=path):
                yield f"{name}: there is no program {word} to run."
        except GrindError as error:
            yield f"{name}: {error}"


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
