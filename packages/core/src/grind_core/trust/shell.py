"""A command line taken apart into simple commands and redirections.

tree-sitter-bash is not bash. Wherever the two are known to differ, and for each construct that is
not listed here, the script is marked unclear, which no wildcard rule can allow.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grind_core.trust.words import Word, word_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

DEEPEST = 150
_MOST_FOLDERS = 8
# Where a command may run, given each `cd` before it. None is a folder that cannot be known.
Folders = frozenset[Path | None]

_STRUCTURE = frozenset(
    [
        "program",
        "pipeline",
        "subshell",
        "compound_statement",
        "negated_command",
        "do_group",
        "if_statement",
        "elif_clause",
        "else_clause",
        "while_statement",
        "case_statement",
        "case_item",
        "command_name",
        "variable_assignments",
        "herestring_redirect",
        "heredoc_body",
        "concatenation",
        "string",
        "array",
        "unary_expression",
        "binary_expression",
        "simple_expansion",
        "brace_expression",
    ]
)
_TEXT = frozenset(
    [
        "raw_string",
        "ansi_c_string",
        "number",
        "comment",
        "variable_name",
        "special_variable_name",
        "file_descriptor",
        "heredoc_start",
        "heredoc_end",
        "heredoc_content",
        "test_operator",
    ]
)
_DECLARATIONS = ("variable_assignment", "declaration_command", "unset_command", "test_command")
_STREAMS = re.compile(r"/dev/(null|zero|u?random|std(in|out|err)|fd/[012])")
_TAME_EXPANSION = re.compile(r"\$\{#?\w+(:?[-+?][\w./ -]*|[#%]{1,2}[\w./*-]*)?\}")
_MISREAD = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|[^ \t]\\\n")
_BLANK = re.compile(rb"(?:[ \t\n]|\\\n)*")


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
    reader.script.clear = not _MISREAD.search(text)
    reader.require_blank(0, root.start_byte)
    reader.require_blank(root.end_byte, len(source))
    reader.visit(root, folders)
    return reader.script


@cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source, self.script = source, Script()
        self.path: list[Node] = []
        self.last: Command | None = None

    def require(self, holds: object) -> None:
        self.script.clear = self.script.clear and bool(holds)

    def require_blank(self, start: int, end: int) -> None:
        self.require(start >= end or _BLANK.fullmatch(self.source, start, end))

    def visit(self, node: Node, folders: Folders) -> _After:
        if len(self.path) > DEEPEST:
            self.script.parsed = False
            return _After(folders, folders)
        self.path.append(node)
        try:
            self.check(node)
            return self.read(node, folders)
        finally:
            self.path.pop()

    def check(self, node: Node) -> None:
        """Look for text that bash would act on and that the parser passed over."""
        kind = node.type
        if kind == "string":
            starts = [node.start_byte, *(child.end_byte for child in node.children)]
            for start, child in zip(starts, node.children, strict=False):
                self.require(not re.search(rb"[`$]", self.source[start : child.start_byte]))
        elif kind != "heredoc_body":
            for left, right in pairwise(node.children):
                self.require_blank(left.end_byte, right.start_byte)
        if kind == "comment":
            self.require(self.source[max(node.start_byte - 1, 0) : node.start_byte] in b" \t\n;")
        elif kind in ("word", "extglob_pattern", "string_content"):
            special = r"`|\$[({\[]" if kind == "string_content" else r"[`;&|<>()\s'\"]|\$[({\[]"
            self.require(not re.search(special, re.sub(r"(?s)\\.", "", _text(node)), re.ASCII))
        elif kind == "expansion":
            self.require(_TAME_EXPANSION.fullmatch(_text(node)))
        elif kind in ("command_substitution", "process_substitution"):
            self.require(not re.match(r"(?s)\s*\$?`(.*[\\`#'\"\n].*`|.*[^`])$", _text(node)))
        elif kind in _DECLARATIONS:
            self.require(kind != "test_command" or not re.search(r"\[\[|[<>;&|\n]|-v", _text(node)))
        elif kind == "ansi_c_string":
            self.require("\\'" not in _text(node))
        elif kind == "compound_statement":
            self.require(re.match(r"\{[ \t\n]", _text(node)))
        elif kind not in _STRUCTURE | _TEXT and node.is_named:
            known = "command list redirected_statement file_redirect heredoc_redirect for_statement"
            self.require(kind in known.split())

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
        elif kind == "heredoc_redirect":
            self.heredoc(node)
        elif kind in _DECLARATIONS and self.path[-2].type not in ("command", *_DECLARATIONS):
            self.script.commands.append(Command([Word(_text(node), _text(node))], folders))
        elif kind == "for_statement" and (variable := node.child_by_field_name("variable")):
            self.require(_text(variable).islower())  # PATH and its like change what runs
        repeats = kind.startswith(("for_", "c_style_for", "while_", "function_"))
        if repeats and re.search(r"\b(cd|pushd|popd)\b", _text(node)):
            folders |= {None}
        after = folders
        for child in node.named_children:
            after = self.visit(child, after).in_any_case
        own_shell = kind in ("subshell", "command_substitution", "process_substitution")
        return _After(folders, folders) if own_shell else _After(after, after)

    def command(self, node: Node, folders: Folders) -> _After:
        name = node.child_by_field_name("name")
        nodes = [*(name.children if name else ()), *node.children_by_field_name("argument")]
        variables = [_text(child) for child in node.children if child.type == "variable_assignment"]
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
        operator = next((_text(child) for child in node.children if not child.is_named), "")
        for destination in node.children_by_field_name("destination")[:1]:
            target = word_of(destination)
            copies_stream = operator.endswith("&") and re.fullmatch(r"\d+|-", target.raw)
            if copies_stream or _STREAMS.fullmatch(target.value or ""):
                continue
            if destination.type != "process_substitution":
                self.require(target.value and not target.is_pattern and None not in folders)
                self.script.redirections.append(Redirection(target, ">" in operator, folders))

    def heredoc(self, node: Node) -> None:
        found = {child.type: child for child in node.children}
        if not {"heredoc_start", "heredoc_body", "heredoc_end"} <= found.keys():
            return self.require(False)
        start, end = _text(found["heredoc_start"]), found["heredoc_end"]
        marker = re.fullmatch(r"(['\"]?)(\w+)\1", start)
        after_start = self.source[found["heredoc_start"].end_byte : node.end_byte]
        lines = after_start.decode("utf-8", "replace").split("\n")[1:]
        # Bash ends the text at the first line that is the marker and nothing else.
        ends = [line.lstrip("\t") if "<<-" in found else line for line in lines]
        self.require(marker and ends[-1:] == [marker[2]] and marker[2] not in ends[:-1])
        self.require(self.source[end.end_byte : end.end_byte + 1] in b"\n")
        if marker and not marker[1]:
            self.require(not re.search(r"[`\\]|\$[({\[]", "\n".join(lines)))
        return None


def _moved(folders: Folders, words: list[Word]) -> Folders:
    target = words[1].value if len(words) == 2 else str(Path.home())
    plain = words[0].value == "cd" and len(words) <= 2 and not words[-1].is_pattern
    if not plain or not target or target.startswith("-") or len(folders) > _MOST_FOLDERS:
        return frozenset([None])
    starts = [Path("/")] if os.path.isabs(target) else folders
    return frozenset(start and Path(os.path.normpath(start / target)) for start in starts)
