"""Which programs a command may come down to, and how widely an approval of it may be kept."""

# ruff: noqa: SIM905

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from grind_core.trust.needs import Part
from grind_core.trust.shell import Command, parse_script
from grind_core.trust.words import Word

SHELLS = re.compile(r"(ba|z|da|k|c|tc|fi|a)?sh|eval|source|\.|trap|su|pwsh")
INTERPRETERS = re.compile(
    r"(python|pypy|ipython|node|nodejs|deno|bun|ruby|perl|php|lua|luajit|R|Rscript|julia|java"
    r"|osascript|tclsh|tsx|ts-node|[gmn]?awk|g?sed)[\d.]*"
)
# Each runs the command that follows its own options.
_WRAPPERS = frozenset(
    """
    sudo doas env command builtin exec time timeout nice ionice nohup setsid stdbuf xargs watch
    parallel find fd busybox flock chroot unshare strace caffeinate coproc ssh uv uvx npx bunx
    pipx poetry pipenv pdm hatch conda mamba micromamba bundle mise direnv
    """.split()
)
# Each runs whatever code its arguments name.
_RUNNERS = _WRAPPERS | frozenset(
    """
    make just task npm pnpm yarn cargo go dotnet mvn gradle rake tox nox docker podman kubectl nix
    nix-shell sqlite3 psql mysql vi vim nvim emacs gdb tmux screen script alias
    """.split()
)
_WITH_SUBCOMMANDS = frozenset(
    """
    git gh hg svn pip pip3 brew apt apt-get systemctl ruff jj
    """.split()
)
_GIT_RUNNERS = frozenset(["config", "bisect", "submodule", "rebase", "difftool", "filter-branch"])
_DEEPEST, _LONGEST_WRAPPER = 4, 24


class Invocation(NamedTuple):
    program: str
    arguments: list[Word]
    command: Command

    @property
    def values(self) -> list[str]:
        return [word.raw if word.value is None else word.value for word in self.arguments]

    @property
    def operands(self) -> list[Word]:
        values = self.values
        end = values.index("--") if "--" in values else len(values)
        pairs = zip(self.arguments[:end], values, strict=False)
        return [word for word, value in pairs if value[:1] != "-"] + self.arguments[end + 1 :]

    def has_option(self, letters: str, *names: str) -> bool:
        """A short option may be bundled, and a long one cut short."""
        return any(
            len(value) > 2 and any(name.startswith(value.partition("=")[0]) for name in names)
            if value.startswith("--")
            else value.startswith("-") and not set(letters).isdisjoint(value)
            for value in self.values
        )

    def __str__(self) -> str:
        return " ".join([self.program, *self.values])


def invocations(command: Command, depth: int = 0) -> Iterator[Invocation]:
    """Generous on purpose: these can only make a decision stricter."""
    words = command.words
    wrapped = bool(words) and _program(words[0]) in _WRAPPERS
    for at, word in enumerate(words[: _LONGEST_WRAPPER if wrapped else 1]):
        if at and word.raw.startswith("-"):
            continue
        found = Invocation(_program(word), words[at + 1 :], command)
        yield found
        if depth < _DEEPEST and SHELLS.fullmatch(found.program):
            scripts = [" ".join(found.values)] if found.program == "eval" else found.values
            for script in (script for script in scripts if " " in script):
                for inner in parse_script(script, command.folders).commands:
                    yield from invocations(inner, depth + 1)
            return


def git_subcommand(found: Invocation) -> Invocation:
    """`git -C x push -f` as the program "git push" with the argument `-f`."""
    values, at = found.values, 0
    while at < len(values) and values[at].startswith("-"):
        at += 2 if values[at] in ("-C", "-c", "--git-dir", "--work-tree", "--namespace") else 1
    if found.program != "git" or at >= len(values):
        return found
    return Invocation(f"git {values[at]}", found.arguments[at + 1 :], found.command)


def part_of(command: Command, found: list[Invocation]) -> Part:
    text = " ".join([*command.variables, *map(str, command.words)])
    readings = dict.fromkeys(str(form) for each in found for form in (each, git_subcommand(each)))
    return Part(text, tuple(readings), _prefix(command))


def _program(word: Word) -> str:
    value = word.value or word.raw
    return value if " " in value else os.path.basename(value)


def _prefix(command: Command) -> str | None:
    name, second = [*map(str, command.words[:2]), "", ""][:2]
    runs_code = name in _RUNNERS or SHELLS.fullmatch(name) or INTERPRETERS.fullmatch(name)
    if command.variables or runs_code or not re.fullmatch(r"\w[\w.+-]*", name):
        return None
    if name not in _WITH_SUBCOMMANDS:
        return name
    plain = re.fullmatch(r"[a-z][a-z-]*", second) and second not in _GIT_RUNNERS
    return f"{name} {second}" if plain else None
