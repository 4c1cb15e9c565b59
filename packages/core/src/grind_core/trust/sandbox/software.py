"""Where programs are installed. These trees are too large to search, and are shown on trust."""

# ruff: noqa: SIM905

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from grind_core.trust.git_folders import links_in
from grind_core.trust.workspace import is_there, is_too_wide

SYSTEM = tuple(
    """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /sys /nix /gnu /snap /run/current-system
    /home/linuxbrew /var/cache /var/lib/dpkg /var/lib/apt /var/lib/rpm /var/lib/pacman
    /var/lib/gems /var/lib/texmf /var/lib/snapd/snap /var/lib/ca-certificates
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


def toolchains() -> Iterator[str]:
    home = os.path.expanduser("~")
    yield from (f"{home}/{name}" for name in _IN_HOME)
    yield from (sys.prefix, sys.base_prefix, *(os.environ.get(name, "") for name in _VARIABLES))
    for place in on_the_path():
        # Some projects have a bin and a lib too.
        if is_there(f"{place}/lib") and not is_there(f"{place}/.git"):
            yield place


def on_the_path() -> list[str]:
    """The installations that PATH leads to, directly or by a link."""
    places: list[str] = []
    for folder in dict.fromkeys(os.get_exec_path()):
        # WSL adds Windows' own, which are slow to list and cannot run in the sandbox.
        if folder.startswith("/") and not (folder.startswith("/mnt/") and folder[6:7] == "/"):
            with suppress(OSError):
                places += _reached_from(folder, os.stat(folder).st_ctime_ns)
    return list(dict.fromkeys(places))


def installation_of(path: str) -> str:
    """A program in a `bin` needs what is installed beside that. Anything else stands alone."""
    for folder in (path, os.path.dirname(path)):
        prefix, name = os.path.split(folder)
        if name in ("bin", "sbin", "shims", "condabin"):
            holds_more = is_too_wide(Path(prefix)) or prefix.endswith("/.local")
            return folder if holds_more else prefix
    return path


@lru_cache(maxsize=256)
def _reached_from(folder: str, changed: int) -> tuple[str, ...]:
    places = {installation_of(folder.rstrip("/"))}
    for link in links_in(folder):
        if "/" in os.readlink(link):
            target = os.path.realpath(link)
            near = installation_of(target)
            # A program such as a browser keeps its parts beside it.
            places.add(os.path.dirname(target) if near == target else near)
    system = tuple(f"{place}/" for place in SYSTEM)
    return tuple(sorted(place for place in places if not f"{place}/".startswith(system)))
