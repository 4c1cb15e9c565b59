"""Keeping other people's text as text."""

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0)]
_DIRECTION_OVERRIDES = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_VISIBLE = {code: f"\\x{code:02x}" for code in _CONTROLS if chr(code) not in "\n\t"} | {
    code: f"\\u{code:04x}" for code in _DIRECTION_OVERRIDES
}


def valid_unicode(text: str) -> str:
    """Replace lone surrogates, which neither SQLite nor a model API accepts."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey. Newlines and tabs stay."""
    return text if text.isprintable() else valid_unicode(text).translate(_VISIBLE)


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
