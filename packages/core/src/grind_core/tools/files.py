"""Reading, writing and editing files."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field

from grind_core.actions.file_undo import LARGEST_FILE, change_file, content_of, digest, open_file
from grind_core.errors import GrindError
from grind_core.text import counted, shorten
from grind_core.tools.edits import diff, edited, rewritten
from grind_core.tools.tool import Intent, Json, Preview, ToolContext, ToolResult, tool
from grind_core.trust import secrets
from grind_core.trust.needs import FileNeed
from grind_core.vault import trust

MOST_CHARACTERS, LONGEST_LINE, LONGEST_KEPT_DIFF = 24_000, 2_000, 50_000
_CHUNK = 1 << 20
Rewrite = Callable[[bytes | None, Json], bytes]


@dataclass(frozen=True)
class FileRead:
    path: Path
    first_line: int
    last_line: int
    has_more: bool
    kind: str = "file-read"


@dataclass(frozen=True)
class FileEdit:
    path: Path
    change: int  # for `undo_file_change`
    created: bool
    added: int
    removed: int
    diff: str
    kind: str = "file-edit"


def file_need(context: ToolContext, name: str, path: str, *, writes: bool = False) -> FileNeed:
    given = context.workspace / (os.path.expanduser(path) if "\0" not in path else path)
    return context.protections().need(name, given, writes=writes)


def admitted_path(context: ToolContext) -> Path:
    """The resolved path that the gate decided on. Tools never resolve it a second time."""
    assert context.intent
    return Path(context.intent.subject)


def _sight(context: ToolContext, path: Path) -> str:
    """A sub-agent shares its parent's conversation, but not what it has seen of a file."""
    return f"{context.subagent}{path}"


def _reading(context: ToolContext, given: Json) -> Intent:
    need = file_need(context, "read_file", given["path"])
    return Intent(str(need.path), [need])


@tool(level=2, changes=False, outside=True, intent=_reading)
def read_file(
    context: ToolContext,
    path: str,
    offset: Annotated[int, "First line", Field(ge=0)] = 0,
    limit: Annotated[int, "Most lines", Field(ge=1)] = 2000,
) -> ToolResult:
    """Read a text file, with line numbers."""
    real, first = admitted_path(context), max(offset, 1)
    file: BinaryIO
    with open_file(real) as file:
        if os.fstat(file.fileno()).st_size <= LARGEST_FILE:
            content = file.read()
            trust.note_sighting(
                context.db, context.conversation, _sight(context, real), digest(content)
            )
            file = io.BytesIO(content)
        if b"\0" in file.read(8192):
            raise GrindError(f"{real} is not UTF-8 text: it is binary, or UTF-16.")
        skipped = _skip_lines(file, first - 1)
        lines, has_more = _numbered_lines(file, first, limit)
    if not lines and first > 1:
        raise GrindError(
            f"{real} ends before line {first}: it has about {counted(skipped, 'line')}."
        )
    last = first + len(lines) - 1
    if has_more:
        lines.append(f"[More follows. Continue with offset={last + 1}.]")
    return ToolResult(
        "\n".join(lines) or "(empty file)", details=FileRead(real, first, last, has_more)
    )


def _skip_lines(file: BinaryIO, count: int) -> int:
    file.seek(0)
    left = count
    while left and (chunk := file.read(_CHUNK)):
        found = chunk.count(b"\n")
        if found >= left:
            file.seek(-len(chunk.split(b"\n", left)[-1]), os.SEEK_CUR)
        left -= min(found, left)
    return count - left


def _numbered_lines(file: BinaryIO, first: int, limit: int) -> tuple[list[str], bool]:
    lines: list[str] = []
    room = MOST_CHARACTERS
    while len(lines) < limit and room > 0 and (raw := file.readline(LONGEST_LINE * 8)):
        text = secrets.mask(raw.decode("utf-8-sig", "replace").rstrip("\r\n"))
        if len(text) > LONGEST_LINE:
            text = f"{text[:LONGEST_LINE]}[line cut]"
        while raw and not raw.endswith(b"\n"):
            raw = file.readline(_CHUNK)
        lines.append(f"{first + len(lines)}\t{text}")
        room -= len(lines[-1]) + 1
    return lines, bool(file.read(1))


def _changing(name: str, rewrite: Rewrite, context: ToolContext, given: Json) -> Intent:
    need = file_need(context, name, given["path"], writes=True)

    def preview() -> Preview:
        before, after = context.memo["shown"] = _planned(context, need.path, rewrite, given)
        notes = [f"{need.as_given} is a link to it."] if need.as_given != need.path else []
        notes += ["It is a new file."] if before is None else []
        return Preview("diff", diff(need.path, before, after).text, tuple(notes))

    # Whether an edit matches tells what a file holds, so a ban on reading covers it too.
    unreadable = [r for r in context.policy.rules if r.verdict == "deny" and r.is_for("read_file")]
    if any(rule.covers_path(need.path, context.workspace) for rule in unreadable):
        return Intent(str(need.path), [need, file_need(context, "read_file", given["path"])])
    return Intent(str(need.path), [need], preview)


def _whole(before: bytes | None, given: Json) -> bytes:
    return rewritten(before or b"", given["content"])


def _in_part(before: bytes | None, given: Json) -> bytes:
    if before is None:
        raise GrindError(f"{given['path']} does not exist. Make it with write_file.")
    return edited(before, given["old_text"], given["new_text"], given["replace_all"])


@tool(level=3, intent=partial(_changing, "write_file", _whole))
def write_file(context: ToolContext, path: str, content: str) -> ToolResult:
    """Create a file, or replace all of it."""
    return _apply(context, "write_file", _whole, {"content": content})


@tool(level=3, intent=partial(_changing, "edit_file", _in_part))
def edit_file(
    context: ToolContext, path: str, old_text: str, new_text: str, replace_all: bool = False
) -> ToolResult:
    """Replace old_text, which must match exactly and only once unless replace_all."""
    given = {"path": path, "old_text": old_text, "new_text": new_text, "replace_all": replace_all}
    return _apply(context, "edit_file", _in_part, given)


def _planned(
    context: ToolContext, path: Path, rewrite: Rewrite, given: Json
) -> tuple[bytes | None, bytes]:
    before = content_of(path)
    if before is not None:
        seen = trust.sighting(context.db, context.conversation, _sight(context, path))
        if seen and seen != digest(before):
            raise GrindError(f"{path} has changed since you last read it. Read it again first.")
        if not path.stat().st_mode & 0o222:
            raise GrindError(f"{path} is read-only.")
    after = rewrite(before, given)
    if len(after) > LARGEST_FILE:
        raise GrindError(f"The file would be over {LARGEST_FILE // 10**6} MB, which is too large.")
    if before and after.count(b"[secret ") > before.count(b"[secret "):
        text = before.decode("utf-8", "replace")
        if secrets.mask(text) != text:
            raise GrindError("That would write a secret's mask over it. Edit around the secret.")
    return before, after


def _apply(context: ToolContext, name: str, rewrite: Rewrite, given: Json) -> ToolResult:
    path = admitted_path(context)
    before, after = _planned(context, path, rewrite, given)
    if context.memo.get("shown", (before, after)) != (before, after):
        raise GrindError(f"{path} changed while the user was being asked. Read it again first.")
    if before == after:
        return ToolResult(f"{path} already holds that. Nothing changed.")
    change = change_file(context.db, path, before, after, name, context.conversation)
    trust.note_sighting(context.db, context.conversation, _sight(context, path), digest(after))
    text, added, removed = diff(path, before, after)
    kept = shorten(secrets.mask(text), LONGEST_KEPT_DIFF)
    return ToolResult(
        f"{'Created' if before is None else 'Changed'} {path} (+{added} -{removed} lines).",
        details=FileEdit(path, change, before is None, added, removed, kept),
    )
