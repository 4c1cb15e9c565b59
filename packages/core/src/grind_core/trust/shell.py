"""A command line taken apart into simple commands and redirections.

Where the parser may have misread it, or a part is only known once it runs, the script is marked
unclear, which no wildcard rule can allow.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grind_core.trust.misreadings import DECLARATIONS, misreads, misreads_script
from grind_core.trust.words import Word, text_of, word_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

DEEPEST = 150
_MOST_FOLDERS = 8
# Where a command may run, given each `cd` before it. None is a folder that cannot be known.
Folders = frozenset[Path | None]
_STREAMS = re.compile(r"/dev/(null|zero|u?random|std(in|out|err)|fd/[012])")


@dataclass
class Command:
    words: list[Word]
    folders: Folders
    variables: list[str] = field(default_factory=list)  # those set in front of it
    piped: bool = False
    substituted: bool = False


class Redirection(NamedTuple):
    target: Word
    writes: bool
    folders: Folders


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    parsed: bool = True
    clear: bool = True


class _After(NamedTuple):
    on_success: Folders
    in_any_case: Folders


def parse_script(text: str, folders: Folders) -> Script:
    from tree_sitter import Parser

    source = text.encode("utf-8", "replace")
    root = Parser(_bash()).parse(source).root_node
    reader = _Reader(source)
    reader.script.parsed = not root.has_error
    reader.script.clear = not misreads_script(root, source)
    reader.visit(root, folders)
    return reader.script


@cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source, self.script = source, Script()
        self.path: list[Node] = []
        self.last: Command | None = None

    def require(self, holds: object) -> None:
        self.script.clear = self.script.clear and bool(holds)

    def visit(self, node: Node, folders: Folders) -> _After:
        if len(self.path) > DEEPEST:
            self.script.parsed = False
            return _After(folders, folders)
        self.path.append(node)
        try:
            self.require(not misreads(node, self.source))
            return self.read(node, folders)
        finally:
            self.path.pop()

    def read(self, node: Node, folders: Folders) -> _After:
        kind = node.type
        if kind == "command":
            return self.command(node, folders)
        if kind == "list" and len(node.named_children) == 2:
            left = self.visit(node.named_children[0], folders)
            both = any(child.type == "&&" for child in node.children)
            right = self.visit(
                node.named_children[1], left.on_success if both else left.in_any_case
            )
            succeeded = right.on_success if both else left.on_success | right.on_success
            return _After(succeeded, left.in_any_case | right.in_any_case)
        if kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            return self.redirected(node, body, folders)
        if kind == "file_redirect":
            self.redirection(node, folders)
        elif kind in DECLARATIONS and self.path[-2].type not in ("command", *DECLARATIONS):
            self.script.commands.append(Command([Word(text_of(node), text_of(node))], folders))
        elif kind == "for_statement" and (variable := node.child_by_field_name("variable")):
            self.require(text_of(variable).islower())  # PATH and its like change what runs
        repeats = kind.startswith(("for_", "c_style_for", "while_", "function_"))
        if repeats and re.search(r"\b(cd|pushd|popd)\b", text_of(node)):
            folders |= {None}
        after = folders
        for child in node.named_children:
            after = self.visit(child, after).in_any_case
        own_shell = kind in ("subshell", "command_substitution", "process_substitution")
        return _After(folders, folders) if own_shell else _After(after, after)

    def command(self, node: Node, folders: Folders) -> _After:
        name = node.child_by_field_name("name")
        nodes = [*(name.children if name else ()), *node.children_by_field_name("argument")]
        variables = [
            text_of(child) for child in node.children if child.type == "variable_assignment"
        ]
        above = {ancestor.type for ancestor in self.path}
        command = Command(
            list(map(word_of, nodes)),
            folders,
            variables,
            piped="pipeline" in above,
            substituted=bool(above & {"command_substitution", "process_substitution"}),
        )
        for left, right in pairwise(nodes):
            between = self.source[left.end_byte : right.start_byte].replace(b"\\\n", b"")
            self.require(between and b"\n" not in between)
        self.script.commands.append(command)
        for child in node.named_children:
            self.visit(child, folders)
        self.last = command
        values = [word.value for word in command.words]
        self.require(values and values[0] and not command.words[0].is_pattern)
        self.require(values[:1] not in (["printf"], ["test"]) or "-v" not in values)
        if {"cd", "pushd", "popd"}.isdisjoint(values[:2]):
            return _After(folders, folders)
        moved = _moved(folders, command.words)
        return _After(moved, moved | folders)

    def redirected(self, node: Node, body: Node, folders: Folders) -> _After:
        """The parser hangs a redirection on a whole list; bash gives it to the last command."""
        self.last = None
        after = self.visit(body, folders)
        last: Command | None = self.last
        for redirect in node.named_children:
            if redirect == body:
                continue
            for each in (redirect, *redirect.children_by_field_name("redirect")):
                late = each.children_by_field_name("destination")[1:]
                late += each.children_by_field_name("argument")
                self.require(not late)
                if last:
                    last.words += map(word_of, late)
            where = last.folders if last and body.type in ("list", "pipeline") else folders
            self.visit(redirect, where)
        return after

    def redirection(self, node: Node, folders: Folders) -> None:
        operator = next((text_of(child) for child in node.children if not child.is_named), "")
        for destination in node.children_by_field_name("destination")[:1]:
            target = word_of(destination)
            copies_stream = operator.endswith("&") and re.fullmatch(r"\d+|-", target.raw)
            if copies_stream or _STREAMS.fullmatch(target.value or ""):
                continue
            if destination.type != "process_substitution":
                self.require(target.value and not target.is_pattern and None not in folders)
                self.script.redirections.append(Redirection(target, ">" in operator, folders))


def _moved(folders: Folders, words: list[Word]) -> Folders:
    target = words[1].value if len(words) == 2 else str(Path.home())
    plain = words[0].value == "cd" and len(words) <= 2 and not words[-1].is_pattern
    if not plain or not target or target.startswith("-") or len(folders) > _MOST_FOLDERS:
        return frozenset([None])
    starts = [Path("/")] if os.path.isabs(target) else folders
    return frozenset(start and Path(os.path.normpath(start / target)) for start in starts)
