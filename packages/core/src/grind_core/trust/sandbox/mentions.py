"""Paths that a command is likely to need. A wrong guess leaks nothing, since each is searched."""

# ruff: noqa: SIM905

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from grind_core.trust.git_folders import links_in, small_text, users_git_files
from grind_core.trust.rules import Rule
from grind_core.trust.shell import parse_script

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
_VARIABLE = re.compile(
    r"(?!XDG_|DIRENV_|GOPATH$|(CD|MAN|INFO)?PATH$).*(_HOME|ROOT|PREFIX|DIRS?|PATH|FILE|BUNDLE|CERTS"
    r"|CONFIG|CONFIG_GLOBAL|CONSTRAINT|LINKS)"
)
# Without its records, a package manager would say that nothing is installed.
_PACKAGE_MANAGER = re.compile(r"\b(apt|dpkg|rpm|dnf|pacman)\b")
_PACKAGE_RECORDS = [f"/var/lib/{name}" for name in ("apt", "dpkg", "rpm", "dnf", "pacman")]
_UPWARD = re.compile(r"(?<![\w./])(?:\.\./)+\w[\w./+@-]*")
_ROOTED = re.compile(r"(?<![\w./~])~?/[\w.][\w./+@-]*")
_WILD = re.compile(r"(^|/)[^/]*[*?\[].*", re.DOTALL)


def in_command(command: str, workspace: Path) -> Iterator[str]:
    script = parse_script(command, frozenset([workspace]))
    words = [(word, each.folders) for each in script.commands for word in each.words]
    for word, folders in [*words, *((r.target, r.folders) for r in script.redirections)]:
        name = _WILD.sub(r"\1", word.value or "") if word.is_pattern else word.value or ""
        yield from (os.path.join(folder, name) for folder in folders if folder)
    yield from in_text(command, workspace)
    yield from _PACKAGE_RECORDS if _PACKAGE_MANAGER.search(command) else ()


def in_text(text: str, folder: Path) -> Iterator[str]:
    text = re.sub(r"\$HOME\b|\$\{HOME\}", "~", text)
    for name in dict.fromkeys([*_UPWARD.findall(text), *_ROOTED.findall(text)]):
        yield os.path.join(folder, os.path.expanduser(name))


def by_project(root: Path) -> Iterator[str]:
    """Dependencies that are given by path, or installed as editable."""
    for name in _MANIFESTS:
        yield from (f"{root}/{path}" for path in _UPWARD.findall(small_text(f"{root}/{name}")))
    active = filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    for environment in {f"{root}/.venv", f"{root}/venv", *active}:
        for packages in glob.glob(f"{glob.escape(environment)}/lib/python*/site-packages/"):
            for name in glob.glob("*.p[ty]*", root_dir=packages):
                if name.endswith(".pth") or name.startswith("__editable__"):
                    yield from _ROOTED.findall(small_text(packages + name))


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
