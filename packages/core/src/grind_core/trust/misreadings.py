"""Where tree-sitter-bash is not bash: text that bash would act on, and the parser passes over."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from grind_core.trust.words import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

DECLARATIONS = ("variable_assignment", "declaration_command", "unset_command", "test_command")
# A construct that is neither here nor checked below is not trusted.
_PLAIN = re.compile(
    "program|pipeline|list|subshell|negated_command|do_group|(if|for|while|case)_statement"
    "|(elif|else)_clause|case_item|command|command_name|variable_assignments|redirected_statement"
    "|(file|herestring)_redirect|heredoc_(start|body|content|end)|concatenation|string|array"
    "|(unary|binary|brace)_expression|simple_expansion|raw_string|number|(special_)?variable_name"
    "|file_descriptor|test_operator"
)
_TAME_EXPANSION = re.compile(r"\$\{#?\w+(:?[-+?][\w./ -]*|[#%]{1,2}[\w./*-]*)?\}")
_CONTROLS = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|[^ \t]\\\n")
_BLANK = re.compile(rb"(?:[ \t\n]|\\\n)*")


def misreads_script(root: Node, source: bytes) -> bool:
    ends = (source[: root.start_byte], source[root.end_byte :])
    return bool(_CONTROLS.search(source)) or not all(map(_BLANK.fullmatch, ends))


def misreads(node: Node, source: bytes) -> bool:
    """This node alone, whatever is within its children."""
    return _skips_text(node, source) or not _means_the_same(node, source)


def _skips_text(node: Node, source: bytes) -> bool:
    if node.type == "string":
        starts = [node.start_byte, *(child.end_byte for child in node.children)]
        gaps = (source[at : c.start_byte] for at, c in zip(starts, node.children, strict=False))
        return any(re.search(rb"[`$]", gap) for gap in gaps)
    gaps = (source[left.end_byte : right.start_byte] for left, right in pairwise(node.children))
    return node.type != "heredoc_body" and not all(map(_BLANK.fullmatch, gaps))


def _means_the_same(node: Node, source: bytes) -> object:
    match kind := node.type:
        case "comment":
            return source[max(node.start_byte - 1, 0) : node.start_byte] in b" \t\n;"
        case "word" | "extglob_pattern" | "string_content":
            special = r"`|\$[({\[]" if kind == "string_content" else r"[`;&|<>()\s'\"]|\$[({\[]"
            return not re.search(special, re.sub(r"(?s)\\.", "", text_of(node)), re.ASCII)
        case "expansion":
            return _TAME_EXPANSION.fullmatch(text_of(node))
        case "command_substitution" | "process_substitution":
            return not re.match(r"(?s)\s*\$?`(.*[\\`#'\"\n].*`|.*[^`])$", text_of(node))
        case "test_command":
            return not re.search(r"\[\[|[<>;&|\n]|-v", text_of(node))
        case "ansi_c_string":
            return "\\'" not in text_of(node)
        case "compound_statement":
            return re.match(r"\{[ \t\n]", text_of(node))
        case "heredoc_redirect":
            return _is_plain_heredoc(node, source)
    return kind in DECLARATIONS or _PLAIN.fullmatch(kind) or not node.is_named


def _is_plain_heredoc(node: Node, source: bytes) -> bool:
    found = {child.type: child for child in node.children}
    if not {"heredoc_start", "heredoc_body", "heredoc_end"} <= found.keys():
        return False
    start, end = found["heredoc_start"], found["heredoc_end"]
    marker = re.fullmatch(r"(['\"]?)(\w+)\1", text_of(start))
    lines = source[start.end_byte : node.end_byte].decode("utf-8", "replace").split("\n")[1:]
    # Bash ends the text at the first line that is the marker and nothing else.
    ends = [line.lstrip("\t") if "<<-" in found else line for line in lines]
    if not marker or ends[-1:] != [marker[2]] or marker[2] in ends[:-1]:
        return False
    expands = not marker[1] and re.search(r"[`\\]|\$[({\[]", "\n".join(lines))
    return not expands and source[end.end_byte : end.end_byte + 1] in b"\n"
