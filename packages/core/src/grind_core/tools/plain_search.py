"""Stands in for ripgrep where it is not installed: the options that we pass, the same output."""

import argparse
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

LONGEST_LINE = 1 << 20
Ignores = list[tuple[Path, GitIgnoreSpec]]


def main() -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--files", action="store_true")
    parser.add_argument("--regexp", default="")
    parser.add_argument("--context", type=int, default=0)
    parser.add_argument("--max-count", type=int, default=0)
    options, target = parser.parse_known_args(sys.argv[1:-1])[0], sys.argv[-1]
    try:
        pattern = re.compile(options.regexp)
    except re.error as error:
        print(f"regex parse error: {error}", file=sys.stderr)
        return 2
    for name in [target] if os.path.isfile(target) else _files(".", _ignores_above()):
        start = os.fsencode(name) + b"\0"
        with suppress(OSError):
            if options.files:
                sys.stdout.buffer.write(start)
                continue
            for line in _matches(name, pattern, options.context, options.max_count):
                sys.stdout.buffer.write(start + line.encode() + b"\n")
            sys.stdout.buffer.flush()
    return 0


def _ignores_in(folder: Path) -> Ignores:
    files = [
        file for name in (".git/info/exclude", ".gitignore") if (file := folder / name).is_file()
    ]
    lines = [line for file in files for line in file.read_text("utf-8-sig", "replace").splitlines()]
    with suppress(ValueError):
        return [(folder, GitIgnoreSpec.from_lines(lines))] if lines else []
    return []


def _ignores_above() -> Ignores:
    found: Ignores = []
    for below, folder in zip([Path.cwd(), *Path.cwd().parents], Path.cwd().parents, strict=False):
        if (below / ".git").exists():
            break
        found[:0] = _ignores_in(folder)
    return found


def _files(folder: str, ignores: Ignores) -> Iterator[str]:
    with suppress(OSError):
        here = Path(folder).absolute()
        ignores = ignores + _ignores_in(here)
        nearest_first = [(f"{here}/"[len(f"{at}/") :], spec) for at, spec in reversed(ignores)]
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            is_folder = entry.is_dir(follow_symlinks=False)
            name = entry.name + "/" * is_folder
            verdicts = (spec.check_file(above + name).include for above, spec in nearest_first)
            ignored = next((verdict for verdict in verdicts if verdict is not None), False)
            if ignored or entry.name == ".git" or "\n" in name:
                continue
            if is_folder:
                yield from _files(entry.path, ignores)
            elif entry.is_file(follow_symlinks=False):
                yield entry.path


def _matches(name: str, pattern: re.Pattern[str], around: int, most: int) -> Iterator[str]:
    before: deque[str] = deque(maxlen=around)
    number = after = 0
    with open(name, encoding="utf-8-sig", errors="replace", newline="\n") as file:
        ended = True
        while (line := file.readline(LONGEST_LINE)) and "\0" not in line:
            number, ended = number + ended, line.endswith("\n")
            text = line.rstrip("\r\n")
            if pattern.search(text):
                yield from before
                yield f"{number}:{text[:2000]}"
                before.clear()
                after = around
                if most:
                    return
            elif after:
                after -= 1
                yield f"{number}-{text[:2000]}"
            elif around:
                before.append(f"{number}-{text[:2000]}")


if __name__ == "__main__":
    sys.exit(main())
