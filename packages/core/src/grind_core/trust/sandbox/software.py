"""Where programs are installed. These trees are too large to search, and are shown on trust."""

# ruff: noqa: SIM905

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from grind_core.trust.git_folders import links_in, repository_around
from grind_core.trust.protected import Protections
from grind_core.trust.workspace import is_there, is_too_wide, is_within

SYSTEM = tuple(
    """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /sys /nix /gnu /snap /run/current-system
    /home/linuxbrew /var/lib/gems /var/lib/texmf /var/lib/snapd/snap /var/lib/ca-certificates
    """.split()
)
_IN_HOME = """
    .pyenv .virtualenvs .conda .rye .pixi .cargo .rustup .nvm .volta .fnm .nodenv .bun .deno .yarn
    .rbenv .rvm .rubies .gem .sdkman .jdks .jenv .m2 .gradle .ivy2 .sbt .konan Android/Sdk .asdf
    go/bin go/pkg .goenv .dotnet .nuget .ghcup .cabal .stack .opam .elan .julia .juliaup .mix .hex
    .pub-cache .conan2 .platformio .espressif .TinyTeX .nix-profile .local/lib .local/pipx
    .local/share/uv .local/share/pipx .local/share/virtualenvs .local/share/mise .local/share/pnpm
    .local/share/fnm .local/share/gem .local/share/pypoetry .local/share/fonts
    """.split()
_VARIABLES = """
    VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT CARGO_HOME RUSTUP_HOME NVM_DIR PNPM_HOME GEM_HOME GOROOT
    GOMODCACHE JAVA_HOME GRADLE_USER_HOME ANDROID_HOME ANDROID_SDK_ROOT DOTNET_ROOT CUDA_HOME
    """.split()
# By folder on the PATH, the time it last changed, and the workspace.
_reached: dict[tuple[str, int, tuple[Path, ...]], set[str]] = {}


def toolchains(installed: list[str], protections: Protections) -> list[str]:
    """An active environment may lie in the workspace, where a command can make it a link."""
    home = os.path.expanduser("~")
    places = [f"{home}/{name}" for name in _IN_HOME]
    places += (sys.prefix, sys.base_prefix, *(os.environ.get(name, "") for name in _VARIABLES))
    # Some projects have a bin and a lib too.
    places += (p for p in installed if is_there(f"{p}/lib") and not repository_around(Path(p)))
    return [place for place in places if is_there(place) and not protections.is_steerable(place)]


def on_the_path(protections: Protections) -> list[str]:
    """The installations that PATH leads to, directly or by a link."""
    places: set[str] = set()
    for folder in set(os.get_exec_path()):
        # WSL adds Windows' own, which are slow to list and cannot run in the sandbox.
        if re.match("/(?!mnt/./)", folder) and not protections.is_steerable(folder):
            with suppress(OSError):
                key = folder, os.stat(folder).st_ctime_ns, protections.roots
                if key not in _reached:
                    _reached[key] = _reached_from(folder, protections)
                places |= _reached[key]
    return sorted(places)


def installation_of(path: str) -> str:
    """A program in a `bin` needs what is installed beside that. Anything else stands alone."""
    for folder in (path, os.path.dirname(path)):
        prefix, name = os.path.split(folder)
        if name in ("bin", "sbin", "shims", "condabin"):
            return folder if _holds_much_else(prefix) else prefix
    return path


def _holds_much_else(folder: str) -> bool:
    return folder.endswith("/.local") or is_too_wide(Path(folder))


def _reached_from(folder: str, protections: Protections) -> set[str]:
    places = {installation_of(folder.rstrip("/"))}
    for link in links_in(folder):
        target = protections.resolve(link) if "/" in os.readlink(link) else folder
        if not is_within(target, [*SYSTEM, folder]) and not protections.is_steerable(link):
            near, beside = installation_of(target), os.path.dirname(target)
            # A program such as a browser keeps its parts beside it.
            places.add(beside if near == target and not _holds_much_else(beside) else near)
    return {place for place in places if not is_within(place, SYSTEM)}
