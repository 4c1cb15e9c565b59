"""What no level of trust may read, and what none may write."""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from grind_core.errors import GrindError
from grind_core.home import config_dir, data_dir
from grind_core.trust import places
from grind_core.trust.git_folders import CONTROLS, links_in, small_text, worktree_code
from grind_core.trust.needs import FileNeed
from grind_core.trust.places import is_env_file, is_key_file
from grind_core.trust.workspace import is_there, is_within, real

OWN_DATA = "part of Grind's own data and settings, closed to tools"
CREDENTIALS = "in a credential store, closed to tools"
SYSTEM = "a device or a view of running processes, closed to tools"
RUNS_LATER = "able to run code outside the sandbox, and so read-only"
_PASSWORD_IN_URL = re.compile(r"https?://[^/\s@]+@")


def sandbox_folders() -> Path:
    """Holds each workspace's private /tmp."""
    return platformdirs.user_cache_path("grind", appauthor=False)


class Protections:
    """Links move, so make one for each call."""

    def __init__(self, vault: Path, roots: Iterable[Path]) -> None:
        self.vault, self.roots = vault.absolute(), tuple(roots)
        self._resolved: dict[str, str] = {}

    def need(self, tool: str, given: Path, *, writes: bool) -> FileNeed:
        if re.search("[\0\ud800-\udfff]", str(given)):
            raise GrindError("The path holds a character that no file name can.")
        path = real(given)
        why = self.why_unreadable(path) or (self._why_unwritable(path) if writes else None)
        is_env = is_env_file(path.name) or is_env_file(given.name)
        as_given = Path(os.path.normpath(given))
        return FileNeed(tool, writes, path, as_given, why, is_env and not os.path.isdir(path))

    def why_unreadable(self, path: Path | str) -> str | None:
        if any(map(is_key_file, str(path).split("/"))):
            return CREDENTIALS
        text = _comparable(path)
        if text.startswith(("/proc/", "/dev/")) and not text.startswith("/dev/shm/"):
            return SYSTEM
        if not text.startswith(tuple(self._unreadable)):
            return None
        return next(why for place, why in self._unreadable.items() if text.startswith(place))

    def _why_unwritable(self, path: Path) -> str | None:
        names = [name.lower() for name in path.parts]
        if {".git", ".grind", ".mcp.json"} & {*names}:
            return RUNS_LATER
        code = list(self.read_only)
        for depth, folder in enumerate(reversed(path.parents), 1):
            if os.path.lexists(folder / ".git"):
                code += worktree_code(folder)
            # A folder by any name turns into a repository once it holds a HEAD and these.
            if names[depth] in (*CONTROLS, "objects", "refs") and os.path.isfile(folder / "HEAD"):
                return RUNS_LATER
        if names[-1] == "head" and any(os.path.lexists(path.with_name(n)) for n in CONTROLS):
            return RUNS_LATER
        text = _comparable(path)
        covered = any(text.startswith(_comparable(self.resolve(place))) for place in code)
        return RUNS_LATER if covered else None

    @cached_property
    def closed(self) -> dict[str, str]:
        """As they are named: each may be missing, or a link."""
        own = [*map(str, (data_dir(), config_dir(), sandbox_folders()))]
        own += [platformdirs.user_data_dir("grind"), platformdirs.user_config_dir("grind")]
        own += [f"{self.vault}{suffix}" for suffix in ("", "-wal", "-shm")]
        stores = _in_home(places.HOME_CREDENTIALS, places.CONFIG_CREDENTIALS)
        indexes = _in_home(places.HOME_INDEXES, places.CONFIG_INDEXES)
        stores += (path for path in indexes if _PASSWORD_IN_URL.search(small_text(path)))
        named = (os.environ.get(name, "").split(os.pathsep) for name in places.CREDENTIAL_VARIABLES)
        stores += [p.rstrip("/") for some in named for p in some if re.match("/(?!dev/).", p)]
        found = dict.fromkeys([*stores, *places.SYSTEM_CREDENTIALS], CREDENTIALS)
        found |= dict.fromkeys(own, OWN_DATA)
        # Dotfile managers keep the real file elsewhere, and a link to it here.
        return found | {link: why for place, why in found.items() for link in links_in(place)}

    @cached_property
    def read_only(self) -> list[str]:
        start_up = _in_home(places.HOME_START_UP, places.CONFIG_START_UP)
        start_up += [link for at in start_up if not at.endswith("/bin") for link in links_in(at)]
        if zsh := os.environ.get("ZDOTDIR"):
            start_up += [f"{zsh}/{name}" for name in places.HOME_START_UP if name.startswith(".z")]
        project = [f"{root}/{name}" for root in self.roots for name in places.PROJECT_SETTINGS]
        project += [link for root in self.roots for link in links_in(f"{root}/.grind")]
        return [*start_up, *project, *map(str, _installation())]

    def resolve(self, path: Path | str) -> str:
        """`realpath`, sharing the work on common folders."""
        text = str(path)
        if text not in self._resolved:
            folder, _, name = text.rpartition("/")
            plain = name not in ("", ".", "..") and folder
            joined = f"{self.resolve(folder).rstrip('/')}/{name}" if plain else text
            linked = not plain or (is_there(joined) and os.path.islink(joined))
            self._resolved[text] = os.path.realpath(joined) if linked else joined
        return self._resolved[text]

    def links_to(self, path: str) -> dict[str, str]:
        """Each link on the way to the path, and what it says."""
        links, waiting = dict[str, str](), [path] * (self.resolve(path) != path)
        while waiting:
            above, _, name = waiting.pop().rpartition("/")
            folder = self.resolve(above or "/").rstrip("/")
            waiting += [above] if above else []
            if (step := f"{folder}/{name}") not in links:
                with suppress(OSError):
                    links[step] = os.readlink(step)
                    waiting.append(os.path.join(f"{folder}/", links[step]))
        return links

    def is_steerable(self, path: str) -> bool:
        """Whether a command could have chosen where the path leads."""
        roots = list(map(str, self.roots))
        return any(is_within(step, roots) for step in (self.resolve(path), *self.links_to(path)))

    @cached_property
    def _unreadable(self) -> dict[str, str]:
        return {_comparable(self.resolve(place)): why for place, why in self.closed.items()}


def _comparable(path: Path | str) -> str:
    return f"{path}/".lower() if sys.platform == "darwin" else f"{path}/"


def _in_home(in_home: list[str], in_config: list[str]) -> list[str]:
    home = os.path.expanduser("~")
    configs = {f"{home}/.config", os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"}
    found = [f"{home}/{name}" for name in in_home]
    return found + [f"{config}/{name}" for config in configs for name in in_config]


@cache
def _installation() -> tuple[Path, ...]:
    """The running Grind: its Python, its libraries and, in a checkout, its source."""
    paths = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")]
    paths += [sys.executable, site.getusersitepackages()]
    if sys.prefix != sys.base_prefix:
        paths.append(sys.prefix)
    specs = map(find_spec, ("grind_core", "grind_cli", "grind_tui"))
    sources = [Path(spec.origin).parents[1] for spec in specs if spec and spec.origin]
    return (*map(Path, paths), *sources)
