"""Finding files by name and by content. A child process does the work, so it can be stopped."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import Field

from grind_core.errors import GrindError
from grind_core.text import shorten
from grind_core.tools.files import admitted_path, file_need
from grind_core.tools.tool import Intent, Json, ToolContext, ToolResult, tool
from grind_core.trust import secrets
from grind_core.trust.decision import decide
from grind_core.trust.levels import SOVEREIGN
from grind_core.trust.wildcards import path_matches
from grind_core.trust.workspace import system_program

SECONDS, MOST_RESULTS, MOST_CHARACTERS, LONGEST_LINE = 20.0, 200, 20_000, 300
_RIPGREP = [
    "--no-config",
    "--hidden",
    "--no-require-git",
    "--no-messages",
    "--null",
    "--glob=!.git",
]
_LINES = [
    "--crlf",
    "--line-number",
    "--with-filename",
    "--no-heading",
    "--max-columns=2000",
    "--max-columns-preview",
]
_LINE = re.compile(rb"([^\0]*)\0(\d+)([:-])(.*)", re.DOTALL)


@dataclass(frozen=True)
class Found:
    pattern: str
    folder: Path
    count: int
    has_more: bool
    kind: str = "found"


def _split(given: Json) -> tuple[str, str]:
    """A pattern such as `../lib/*.py` says where to look as well as for what."""
    parts = given["pattern"].split("/")
    plain = next((n for n, part in enumerate(parts) if re.search(r"[*?\[{]", part)), len(parts) - 1)
    if parts[0] not in ("", "~", "..") or not plain:
        return given["path"], given["pattern"]
    folder = os.path.expanduser("/".join(parts[:plain]) or "/")
    return os.path.join(given["path"], folder), "./" + "/".join(parts[plain:])


def _listing(context: ToolContext, given: Json) -> Intent:
    need = file_need(context, "glob", _split(given)[0])
    return Intent(str(need.path), [need])


def _searching(context: ToolContext, given: Json) -> Intent:
    need = file_need(context, "grep", given["path"])
    return Intent(str(need.path), [need])


@tool(level=2, changes=False, outside=True, intent=_listing)
async def glob(
    context: ToolContext, pattern: Annotated[str, "Such as *.py or src/**/*.ts"], path: str = ""
) -> ToolResult:
    """List files by name, leaving out what .gitignore does."""
    wanted = _split({"pattern": pattern, "path": path})[1]
    search = _Search(context, "glob", wanted)
    async with aclosing(search.records(["--files"], b"\0")) as records:
        names = sorted([raw async for raw in records])
    found = list(
        islice(
            filter(search.may_read, filter(search.wants, map(os.fsdecode, names))), MOST_RESULTS + 1
        )
    )
    return search.result(pattern, [search.shown(name) for name in found])


@tool(level=2, changes=False, outside=True, intent=_searching)
async def grep(
    context: ToolContext,
    pattern: Annotated[str, "A regular expression; (?i) ignores case"],
    path: str = "",
    glob: Annotated[str, "Only these files"] = "",
    around: Annotated[int, "Lines of context", Field(ge=0, le=20)] = 0,
    files_only: bool = False,
) -> ToolResult:
    """Search the text of files, leaving out what .gitignore does."""
    search = _Search(context, "grep", glob)
    extent = ["--max-count=1"] if files_only else [f"--context={around}", "--no-context-separator"]
    found: list[tuple[str, int, str]] = []
    async with aclosing(
        search.records([*_LINES, *extent, f"--regexp={pattern}"], b"\n")
    ) as records:
        async for record in records:
            line = _LINE.fullmatch(record)
            if line and search.wants(name := os.fsdecode(line[1])) and search.may_read(name):
                text = shorten(
                    secrets.mask(line[4].decode("utf-8", "replace")).rstrip(), LONGEST_LINE
                )
                mark = line[3].decode()
                found.append(
                    (name, int(line[2]), "" if files_only else f"{mark}{int(line[2])}{mark}{text}")
                )
                if len(found) > MOST_RESULTS:
                    break
    return search.result(pattern, [search.shown(name) + rest for name, _, rest in sorted(found)])


class _Search:
    def __init__(self, context: ToolContext, name: str, names: str) -> None:
        self.context, self.name, self.names = context, name, names
        self.target = admitted_path(context)
        self.folder = self.target.parent if self.target.is_file() else self.target
        self.protections = context.protections()
        self.wants, self.may_read = _matcher(names), cache(self._may_read)
        self.timed_out = False

    def _may_read(self, name: str) -> bool:
        """The folder was let through. What is left is whether this file is closed or ruled out."""
        path = self.folder / name
        try:
            need = self.protections.need(self.name, path, writes=False)
        except GrindError:
            return False
        verdict = decide([need], replace(self.context.policy, level=SOVEREIGN)).verdict
        # A name with a newline in it reaches us in pieces, and must not pass for another file.
        allowed = verdict == "allow" or (verdict == "ask" and self.context.approved)
        return allowed and name.startswith("./") and path.is_file()

    def shown(self, name: str) -> str:
        return str(self.folder / name).removeprefix(f"{self.context.workspace}/")

    async def records(self, options: list[str], separator: bytes) -> AsyncGenerator[bytes, None]:
        if not self.target.exists():
            if self.target == self.context.workspace:
                return
            raise GrindError(f"{self.target} does not exist.")
        if any("\0" in option for option in [*options, self.names]):
            raise GrindError("A pattern cannot hold a NUL character.")
        ripgrep = system_program("rg", self.context.policy.roots)
        program = (
            [ripgrep] if ripgrep else [sys.executable, "-P", "-m", f"{__package__}.plain_search"]
        )
        # Unlike --glob, a type narrows the search without overriding .gitignore.
        if re.fullmatch(r"[\w*?.-]+", last := self.names.rpartition("/")[2]) and "**" not in last:
            options = [f"--type-add=wanted:{last}", "--type=wanted", *options]
        starting = asyncio.create_subprocess_exec(
            *program, *_RIPGREP, "--glob=!*\n*", *options,
            "./" if self.target == self.folder else f"./{self.target.name}",
            cwd=self.folder, stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE,
        )  # fmt: skip
        process = await asyncio.shield(starting)  # cancelled in here, asyncio can hang
        assert process.stdout and process.stderr

        def stop(timed_out: bool = False) -> None:
            self.timed_out |= timed_out
            # Not process.kill(), whose poll() can reap the child from under the event loop.
            with suppress(ProcessLookupError):
                if process.returncode is None:
                    os.kill(process.pid, 9)

        timer = asyncio.get_running_loop().call_later(SECONDS, stop, True)
        complaint = asyncio.create_task(process.stderr.read())
        try:
            held = b""
            while chunk := await process.stdout.read(1 << 16):
                *records, held = (held + chunk).split(separator)
                for record in records:
                    yield record
            await process.wait()
        finally:
            timer.cancel()
            stop()
            await process.stdout.read()
            problem = (await complaint).decode("utf-8", "replace").strip()
            await process.wait()
        if process.returncode == 2 and re.search("regex|pattern|literal", problem):
            raise GrindError(f"The pattern is not valid: {shorten(problem, 500)}")

    def result(self, pattern: str, lines: list[str]) -> ToolResult:
        kept, room = [], MOST_CHARACTERS
        for line in lines[:MOST_RESULTS]:
            if (room := room - len(line) - 1) > 0:
                kept.append(line)
        details = Found(pattern, self.target, len(kept), len(kept) < len(lines) or self.timed_out)
        if self.timed_out:
            kept.append(f"[Stopped after {SECONDS:g} s. Search a smaller folder.]")
        elif details.has_more:
            kept.append("[There are more. Narrow the pattern or the path.]")
        return ToolResult("\n".join(kept) or "No matches.", details=details)


def _matcher(pattern: str) -> Callable[[str], bool]:
    """A bare name matches at any depth."""
    choices = [pattern or "*"]
    while braces := next(filter(None, (re.search(r"\{([^{}]*)\}", c) for c in choices)), None):
        choices.remove(whole := braces.string)
        choices += [
            whole[: braces.start()] + x + whole[braces.end() :] for x in braces[1].split(",")
        ]
        if len(choices) > 100:
            raise GrindError("The pattern has over 100 alternatives.")
    split = [
        [part for part in f"{choice}{'**' * choice.endswith('/')}".split("/") if part != "."]
        if "/" in choice
        else ["**", choice]
        for choice in choices
    ]
    return cache(lambda name: any(path_matches(parts, name.split("/")[1:]) for parts in split))
