"""Paths that a command is likely to need. A wrong guess leaks nothing, since each is searched."""

# ruff: noqa: SIM905

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from grind_core.trust.git_folders import (
    files_named_by,
    hook_folders,
    links_in,
    small_text,
    users_git_files,
)
from grind_core.trust.rules import Rule
from grind_core.trust.sandbox.software import SYSTEM, installation_of
from grind_core.trust.shell import parse_script
from grind_core.trust.workspace import is_too_wide, is_within

_HOME_SETTINGS = """
    .gitconfig .editorconfig .tool-versions .python-version .nvmrc .condarc .bazelrc .gemrc
    .bundle/config .pip .Rprofile .terminfo .fonts
    """.split()
_CONFIG_SETTINGS = """
    git jj pip uv ruff mypy pypoetry/config.toml go/env pnpm yarn mise nix fontconfig matplotlib
    """.split()
_MANIFESTS = """
    pyproject.toml requirements.txt requirements-dev.txt Pipfile Cargo.toml go.mod go.work
    package.json tsconfig.json pnpm-workspace.yaml Gemfile composer.json mix.exs pubspec.yaml
    pom.xml settings.gradle settings.gradle.kts CMakeLists.txt Makefile
    """.split()
# Tools look for these in each folder above a project, and would quietly do without them.
_INHERITED = """
    .python-version .tool-versions .nvmrc .node-version .ruby-version .java-version .editorconfig
    mise.toml .mise.toml .cargo rust-toolchain rust-toolchain.toml rustfmt.toml .rustfmt.toml
    clippy.toml Cargo.toml go.work pyproject.toml uv.toml ruff.toml .ruff.toml setup.cfg tox.ini
    pytest.ini conftest.py .venv package.json node_modules tsconfig.json pnpm-workspace.yaml
    .prettierrc .prettierrc.json eslint.config.js eslint.config.mjs .clang-format .clang-tidy
    global.json Directory.Build.props
    """.split()
_VARIABLE = re.compile(
    r"(?!XDG_|DIRENV_|GOPATH$|(CD|MAN|INFO)?PATH$).*(_HOME|ROOT|PREFIX|DIRS?|PATH|FILE|BUNDLE|CERTS"
    r"|CONFIG|CONFIG_GLOBAL|CONSTRAINT|LINKS)"
)
# Without its records, a package manager would say that nothing is installed.
_PACKAGE_MANAGER = re.compile(r"\b(apt|dpkg|rpm|dnf|pacman)\b")
_PACKAGE_RECORDS = [f"/var/lib/{name}" for name in ("apt", "dpkg", "rpm", "dnf", "pacman")]
_AFTER_AN_OPTION = r"(?<=\s-[A-Za-z])"  # as in -I../include
_UPWARD = re.compile(rf"(?:(?<![\w./])|{_AFTER_AN_OPTION})(?:\.\./)+\w[\w./+@-]*")
_ROOTED = re.compile(rf"(?:(?<![\w./~])|{_AFTER_AN_OPTION})~?/[\w.][\w./+@-]*")
_LOCAL_REMOTE = re.compile(r"^\s*url = (?:file://)?([./].*)", re.MULTILINE)
_LONGEST_WRAPPER = 20_000  # bytes
_WILD = re.compile(r"(^|/)[^/]*[*?\[].*", re.DOTALL)


def in_command(command: str, workspace: Path) -> Iterator[str]:
    script = parse_script(command, frozenset([workspace]))
    words = [(word, each.folders) for each in script.commands for word in each.words]
    named = list(in_text(command, workspace))
    for word, folders in [*words, *((r.target, r.folders) for r in script.redirections)]:
        name = _WILD.sub(r"\1", word.value or "") if word.is_pattern else word.value or ""
        named += (os.path.join(folder, name) for folder in folders if folder)
    yield from named
    for prefix in {installation_of(path) for path in named} - set(named):
        yield from _editables(prefix)
    for program in {each.words[0].value for each in script.commands if each.words}:
        if program and "/" not in program and "\0" not in program:
            yield from _run_by(shutil.which(program) or "")
    yield from _PACKAGE_RECORDS if _PACKAGE_MANAGER.search(command) else ()


def in_text(text: str, folder: Path) -> Iterator[str]:
    text = re.sub(r"\$HOME\b|\$\{HOME\}", "~", text)
    for name in dict.fromkeys([*_UPWARD.findall(text), *_ROOTED.findall(text)]):
        yield os.path.join(folder, os.path.expanduser(name))


def by_project(root: Path) -> Iterator[str]:
    """Dependencies that are given by path or installed as editable, and inherited settings."""
    for name in _MANIFESTS:
        yield from (f"{root}/{path}" for path in _UPWARD.findall(small_text(f"{root}/{name}")))
    above = [folder for folder in root.parents if not is_too_wide(folder)]
    yield from (f"{folder}/{name}" for folder in above for name in _INHERITED)
    active = filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    for environment in {f"{root}/venv", *(f"{at}/.venv" for at in (root, *above)), *active}:
        yield from _editables(environment)


def by_repository(top: Path, history: Path) -> Iterator[str]:
    """Git would take an unseen worktree for deleted, and prune it."""
    for note in glob.glob(f"{glob.escape(str(history))}/worktrees/*/gitdir"):
        yield os.path.join(os.path.dirname(note), small_text(note).rstrip("\n"))
    for borrowed in small_text(history / "objects/info/alternates").splitlines():
        yield os.path.join(history / "objects", borrowed)
    yield from (str(top / url) for url in _LOCAL_REMOTE.findall(small_text(history / "config")))
    yield from files_named_by(history / "config", top)
    for folder in hook_folders(top):
        for hook in glob.glob(f"{glob.escape(folder)}/*"):
            yield from () if hook.endswith(".sample") else _run_by(hook)


def by_user(rules: Iterable[Rule], workspace: Path) -> Iterator[str]:
    """Tools' settings, what the environment points to, and what a rule lets the companion read."""
    home = os.path.expanduser("~")
    config = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    yield from (f"{home}/{name}" for name in _HOME_SETTINGS)
    for name in _CONFIG_SETTINGS:
        yield from (f"{config}/{name}", *links_in(f"{config}/{name}"))
    yield from users_git_files(workspace)
    for name in filter(_VARIABLE.fullmatch, os.environ):
        yield from os.environ[name].split(os.pathsep)
    for rule in rules:
        if rule.verdict == "allow" and rule.is_for("read_file"):
            yield _WILD.sub("", rule.path_pattern(workspace))


def _editables(environment: str) -> Iterator[str]:
    for packages in glob.glob(f"{glob.escape(environment)}/lib/python*/site-packages/"):
        for name in glob.glob("*.p[ty]*", root_dir=packages):
            if name.endswith(".pth") or name.startswith("__editable__"):
                yield from _ROOTED.findall(small_text(packages + name))


def _run_by(script: str) -> Iterator[str]:
    """The interpreter and the programs that a wrapper or a hook hands over to."""
    with suppress(OSError):
        if os.path.getsize(script) <= _LONGEST_WRAPPER and not is_within(script, SYSTEM):
            text = small_text(script)
            named = in_text(text, Path(script).parent) if text.startswith("#!") else ()
            yield from filter(os.path.isfile, named)
