"""Markdown as finished lines. While a reply grows, only its last block is drawn again."""

from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments.token import Token as Lexeme  # type: ignore[import-untyped]
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from grind_core.text import printable
from grind_tui.ink import Ink, safe
from grind_tui.widgets.transcript.pen import Pen

LONGEST_PARAGRAPH = 10_000
MOST_HIGHLIGHTED = 30_000  # characters of one code block; a longer one is drawn plain
# HTML stays as it was typed: `List<String>` is no tag.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_CODE_TONES = {
    Lexeme.Comment: "thought",
    Lexeme.Keyword: "violet",
    Lexeme.Operator.Word: "violet",
    Lexeme.Name.Builtin: "cool",
    Lexeme.Name.Function: "cool",
    Lexeme.Name.Tag: "cool",
    Lexeme.Name.Class: "warn",
    Lexeme.Name.Decorator: "warn",
    Lexeme.Name.Attribute: "warn",
    Lexeme.String: "good",
    Lexeme.Number: "fire",
    Lexeme.Generic.Inserted: "good",
    Lexeme.Generic.Deleted: "bad",
    Lexeme.Generic.Subheading: "cool",
}
_MARKDOWN_TONES = {
    **dict.fromkeys(("h1", "h2", "table.header"), "key"),
    **dict.fromkeys(("h3", "h4", "h5", "h6"), "strong"),
    **dict.fromkeys(("item.bullet", "item.number", "list"), "fire"),
    **dict.fromkeys(("hr", "table.border"), "faint"),
    **dict.fromkeys(("code", "link"), "cool"),
    "block_quote": "thought",
    "link_url": "dim",
    "code_block": "",
}


def code_blocks(text: str) -> list[str]:
    tokens = _PARSER.parse(text)
    return [token.content for token in tokens if token.type in ("fence", "code_block")]


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(markdown.CodeBlock):
    ink: Ink
    number: int

    @classmethod
    def create(cls, document: markdown.Markdown, token: Token) -> "_Code":
        assert isinstance(document, _Document)
        code = cls(printable(token.info).partition(" ")[0][:30], "")
        code.ink, code.number = document.ink, token.meta["number"]
        return code

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        ink, code = self.ink, str(self.text).rstrip()
        theme = ANSISyntaxTheme({kind: ink[tone] for kind, tone in _CODE_TONES.items()})
        language = self.lexer_name if len(code) < MOST_HIGHLIGHTED else "text"
        body = Syntax(code, language or "text", theme=theme).highlight(code)
        body.rstrip()
        body.no_wrap, body.overflow = False, "fold"
        heading = ink.line([(self.lexer_name, "dim")], options.max_width - 2, [("copy", "dim")])
        heading.stylize(Style(meta={"code": self.number}), -4)
        card = Table.grid(padding=(0, 1), pad_edge=True, expand=True)
        card.add_column(overflow="fold")
        card.add_row(heading, style=ink["raised"])
        card.add_row(body if code else Text(), style=ink["card"])
        yield card


class _Document(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, tokens: list[Token], ink: Ink) -> None:
        # Rich's own constructor would parse again. A link shows its address, so it cannot lie.
        self.parsed, self.ink, self.hyperlinks = tokens, ink, False
        self.style, self.justify, self.code_theme = "none", None, ""
        self.inline_code_lexer, self.inline_code_theme = None, ""


class MarkdownLines:
    """The lines of one text, which only ever grows, for one pen."""

    def __init__(self, pen: Pen, indent: int) -> None:
        self.pen, self._indent = pen, indent
        self._theme = Theme({f"markdown.{k}": pen.ink[v] for k, v in _MARKDOWN_TONES.items()})
        self._settled: list[Strip] = []
        self._settled_lines = self._settled_code = 0

    def of(self, text: str) -> list[Strip]:
        lines = text.split("\n")[self._settled_lines :]
        # A lone carriage return is spelt out, so the parser counts lines as we do.
        tokens = _PARSER.parse(safe("\n".join(lines), LONGEST_PARAGRAPH))
        self._prepare(tokens)
        # The last line is unfinished, and may yet turn out to belong to the block before it.
        starts = [
            (place, token.map[0])
            for place, token in enumerate(tokens)
            if not token.level and token.map and token.map[0] < len(lines) - 1
        ]
        if len(starts) > 1:
            cut, line = starts[-1]
            self._settled += self._draw(tokens[:cut])
            self._settled_lines += line
            self._settled_code += sum("number" in token.meta for token in tokens[:cut])
            tokens = tokens[cut:]
        return (self._settled + self._draw(tokens))[1:]

    def _prepare(self, tokens: list[Token]) -> None:
        codes = (token for token in tokens if token.type in ("fence", "code_block"))
        for number, token in enumerate(codes, self._settled_code):
            token.meta["number"] = number
        for child in (child for token in tokens for child in token.children or ()):
            child.content = printable(child.content)  # an entity can spell a control character
            if child.type == "softbreak":
                child.type = "hardbreak"
            elif child.type == "image":
                child.content = f"[image: {child.content}] ({child.attrs.get('src')})"
                child.type, child.tag, child.children = "text", "", None

    def _draw(self, tokens: list[Token]) -> list[Strip]:
        """Block by block, each after a blank line, so it is the same however the text arrived."""
        strips: list[Strip] = []
        start = 0
        with self.pen.console.use_theme(self._theme):
            for end, token in enumerate(tokens, 1):
                if not token.level and token.nesting <= 0:
                    block = self.pen.render(
                        _Document(tokens[start:end], self.pen.ink), self._indent
                    )
                    strips += [Strip([]), *_trimmed(block)]
                    start = end
        return strips


def _trimmed(strips: list[Strip]) -> list[Strip]:
    def is_blank(strip: Strip) -> bool:
        return not strip.text.strip() and not any(s.style and s.style.bgcolor for s in strip)

    kept = [place for place, strip in enumerate(strips) if not is_blank(strip)]
    return strips[kept[0] : kept[-1] + 1] if kept else []
