"""Replacing text in a file without disturbing any other byte, and showing the difference."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grind_core.actions.file_undo import LARGEST_FILE
from grind_core.errors import GrindError
from grind_core.text import one_line, shorten, valid_unicode
from grind_core.trust.secrets import mask

CONTEXT = 3
# Matching lines can take quadratic time, so a larger block is shown as replaced whole.
_MOST_COMPARED = 3000
Change = tuple[int, int, int, int]


class Diff(NamedTuple):
    text: str
    added: int
    removed: int


def edited(content: bytes, old: str, new: str, everywhere: bool) -> bytes:
    """A newline in `old` matches either kind, as models never see which a file has."""
    if not old:
        raise GrindError("old_text is empty. Give the text to replace, or use write_file.")
    if b"\0" in content:
        raise GrindError("The file is binary, or UTF-16, and was left untouched.")
    text = content.decode("utf-8", "surrogateescape")
    if not new.isascii() and valid_unicode(text) != text:
        raise GrindError("The file is not UTF-8, so only ASCII can be put in it. It is untouched.")
    old_lines, new_lines = (re.split(r"\r?\n", valid_unicode(each)) for each in (old, new))
    pattern = re.compile(r"\r?\n".join(map(re.escape, old_lines)))
    first = pattern.search(text)
    if not first:
        raise GrindError(f"old_text is not in the file. {_near_miss(text, old_lines)}")
    if not everywhere and pattern.search(text, first.start() + 1 + first[0].startswith("\r\n")):
        places = [text.count("\n", 0, m.start()) + 1 for m in islice(pattern.finditer(text), 8)]
        raise GrindError(
            f"old_text matches more than once (lines {', '.join(map(str, places))}). "
            "Add surrounding text to single one out, or set replace_all."
        )
    if len(pattern.findall(text)) * (len(new) - len(old)) > LARGEST_FILE:
        raise GrindError(f"The file would grow by over {LARGEST_FILE // 10**6} MB.")
    sources = _sources(old_lines, new_lines)
    line_end, last_line_end = -1, text.rfind("\n")

    def replacement(match: re.Match[str]) -> str:
        nonlocal line_end  # or each match in one long line would search the rest of it
        if len(new_lines) == 1:
            return new_lines[0]
        if match.end() > last_line_end:
            line_end = last_line_end
        elif match.end() > line_end:
            line_end = text.find("\n", match.end())
        endings = re.findall(r"\r?\n", match[0])
        endings.append("\r\n" if line_end > 0 and text[line_end - 1] == "\r" else "\n")
        ended = (line + endings[at] for line, at in zip(new_lines[:-1], sources, strict=False))
        return "".join(ended) + new_lines[-1]

    return pattern.sub(replacement, text).encode("utf-8", "surrogateescape")


def rewritten(content: bytes, new: str) -> bytes:
    """Models see neither a file's line endings nor its BOM, so a new text takes them over."""
    text = content.decode("utf-8", "surrogateescape")
    if "\ufffd" in new and valid_unicode(text) != text:
        raise GrindError(
            "The file is not UTF-8, and this would lose the characters that read_file could not "
            "show. It is untouched. Use edit_file around them."
        )
    if "\r" not in new and 0 < text.count("\r\n") == text.count("\n"):
        new = new.replace("\n", "\r\n")
    if new and text.startswith("\ufeff"):
        new = "\ufeff" + new.removeprefix("\ufeff")
    return valid_unicode(new).encode()


def _sources(old: list[str], new: list[str]) -> list[int]:
    """For each new line, the old line whose ending it takes."""
    sources: list[int] = []
    at = 0
    for start, end, new_start, new_end in [*_changes(old, new), (len(old), 0, 0, 0)]:
        sources += range(at, start)
        last = end - 1 if end > start else max(start - 1, 0)
        sources += (min(start + n, last) for n in range(new_end - new_start))
        at = end
    return sources


def _near_miss(text: str, old_lines: list[str]) -> str:
    lines = mask(valid_unicode(text)).replace("\r\n", "\n").split("\n")
    if all(re.match(r"\d+\t", line) for line in old_lines if line):
        return "Leave out the line numbers that read_file puts in front."
    squeezed, wanted = (
        [one_line(line)[:200] for line in lines],
        [one_line(x)[:200] for x in old_lines],
    )
    longest = max(wanted, key=len)
    words = set(longest.split())
    likely = nlargest(2000, squeezed, key=lambda line: len(words.intersection(line.split())))
    close = [longest] if longest in squeezed else get_close_matches(longest, likely, 1)
    if not longest or not close:
        return "Nothing there is close to it. Read the file again."
    starts = [max(at - wanted.index(longest), 0) for at, x in enumerate(squeezed) if x == close[0]]
    start = max(starts[:200], key=lambda at: len({*squeezed[at : at + len(wanted)]} & {*wanted}))
    found = lines[start : start + min(len(wanted), 30)]
    spacing = squeezed[start : start + len(wanted)] == wanted
    shown = "\n".join(f"{start + n}\t{shorten(line, 300)}" for n, line in enumerate(found, 1))
    return f"{'Only the spacing differs from' if spacing else 'The closest text is'}:\n{shown}"


def diff(path: Path, before: bytes | None, after: bytes) -> Diff:
    old, new = (
        re.findall(r"[^\n]*\n|[^\n]+", content.decode("utf-8", "replace"))
        for content in (before or b"", after)
    )
    changes = _changes(old, new)
    lines = [f"--- {'/dev/null' if before is None else path}\n", f"+++ {path}\n"]
    for group in _grouped(changes):
        lines += _hunk(old, new, group)
    text = "".join(x if x.endswith("\n") else f"{x}\n\\ No newline at end of file\n" for x in lines)
    if all(line.endswith("\r\n") for line in [*old, *new] if line.endswith("\n")):
        text = text.replace("\r\n", "\n")
    return Diff(text, sum(d - c for _, _, c, d in changes), sum(b - a for a, b, _, _ in changes))


def _changes(old: list[str], new: list[str]) -> list[Change]:
    """Each stretch of old lines, and the stretch of new ones that takes its place."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    if max(old_end, new_end) - head <= _MOST_COMPARED:
        steps = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
        return [(a + head, b + head, c + head, d + head) for x, a, b, c, d in steps if x != "equal"]
    if len(old) == len(new):
        return [(n, n + 1, n, n + 1) for n in range(head, old_end) if old[n] != new[n]]
    return [(head, old_end, head, new_end)]


def _grouped(changes: list[Change]) -> Iterator[list[Change]]:
    group: list[Change] = []
    for change in changes:
        if group and change[0] - group[-1][1] > 2 * CONTEXT:
            yield group
            group = []
        group.append(change)
    if group:
        yield group


def _hunk(old: list[str], new: list[str], group: list[Change]) -> Iterator[str]:
    at, end = max(group[0][0] - CONTEXT, 0), min(group[-1][1] + CONTEXT, len(old))
    new_at, new_end = group[0][2] - (group[0][0] - at), group[-1][3] + (end - group[-1][1])
    yield f"@@ -{at + (end > at)},{end - at} +{new_at + (new_end > new_at)},{new_end - new_at} @@\n"
    for a, b, c, d in group:
        yield from (f" {line}" for line in old[at:a])
        yield from (f"-{line}" for line in old[a:b])
        yield from (f"+{line}" for line in new[c:d])
        at = b
    yield from (f" {line}" for line in old[at:end])
