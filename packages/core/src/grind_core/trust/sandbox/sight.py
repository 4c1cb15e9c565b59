"""What a command sees beyond its workspace: software, and what was searched for credentials.

A mount can hide only a file that was found, and a disk is too large to search. So whatever was not
searched is left out.
"""

import os
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from grind_core.trust.protected import Protections
from grind_core.trust.sandbox import software
from grind_core.trust.sandbox.survey import Effort, Finding, Survey
from grind_core.trust.workspace import is_there, is_too_wide, is_within, real

# The sandbox has its own. Other programs leave their sockets and scraps in these.
PRIVATE = ("/tmp", "/run", "/var/tmp", "/dev", "/proc")
MOST_FOLDERS, MOST_SECONDS = 20_000, 3.0
_MOST_MOUNTS, _MOST_SIBLINGS = 200, 20


@dataclass
class Sight:
    places: dict[str, bool] = field(default_factory=dict)  # shown or not; the innermost counts
    links: dict[str, str] = field(default_factory=dict)  # those on the way to the places
    too_large: list[str] = field(default_factory=list)

    def shows(self, path: str) -> bool:
        while path and path not in self.places:
            path = path.rpartition("/")[0]
        return self.places.get(path, False)


class Lookout:
    """Builds a `Sight`, and gathers what it finds to hide there."""

    def __init__(self, roots: list[str], survey: Survey, protections: Protections) -> None:
        self.survey, self.protections = survey, protections
        self.home = protections.resolve(Path.home())
        self.sight = Sight(
            dict.fromkeys({*PRIVATE, self.home} - {"/"}, False) | dict.fromkeys(roots, True)
        )
        self.findings: list[Finding] = []
        self._whole = list(roots)  # what needs no further search
        self._closed = {*map(protections.resolve, protections.closed), *PRIVATE}
        self._follow(str(Path.home()))
        self._follow(os.environ.get("PWD", ""))

    def trust_software(self) -> None:
        for path in self._new([*software.SYSTEM, *software.toolchains()]):
            if not is_too_wide(Path(path)):
                self.sight.places[path] = True
                self._whole.append(path)
                self.findings += self.survey.top_of(path)

    def require(self, paths: Iterable[str]) -> None:
        """Search these to the end, wherever they lie."""
        for path in self._new(paths):
            self._show(path, Effort())

    def expect(self, paths: Iterable[str], *, anywhere: bool = False) -> None:
        """What each command in this workspace may need, and so is worth watching."""
        found = self._new(paths) if anywhere else self._public(paths)
        self._show_each([path for path in found if not is_too_wide(Path(path))], watched=True)

    def add_named(self, paths: Iterable[str]) -> None:
        self._show_each(self._public(paths), watched=False)

    def _show_each(self, paths: list[str], *, watched: bool) -> None:
        siblings = Counter(map(os.path.dirname, paths))
        crowded = [folder for folder, count in siblings.items() if count > _MOST_SIBLINGS]
        deadline = time.monotonic() + MOST_SECONDS
        for path in [*self._public(crowded), *paths]:
            if len(self.sight.places) < _MOST_MOUNTS and not is_within(path, self._whole):
                self._show(path, Effort(MOST_FOLDERS, deadline, watched))

    def _show(self, path: str, effort: Effort) -> None:
        is_folder = os.path.isdir(path)
        if self.survey.classify(path) == "hidden":
            self.findings.append(Finding("hidden", path))
            if is_folder:
                return
        found = self.survey.beyond(path, {*self._whole, *self._closed}, effort) if is_folder else []
        left = [place for kind, place in found if kind == "unsearched"]
        if path in left or len(left) > _MOST_MOUNTS:
            self.sight.too_large.append(path)
            return
        self.findings += found
        self.sight.places = dict.fromkeys(left, False) | self.sight.places | {path: True}
        self.sight.too_large += [place for place in left if os.access(place, os.R_OK)]
        # The sandbox's own folders and the home folder stay out of one that holds them.
        if not left and not any(is_within(place, [path]) for place in (*PRIVATE, self.home)):
            self._whole.append(path)

    def _public(self, paths: Iterable[str]) -> list[str]:
        """A command chooses these, so they give no way into the system's own /tmp and the like."""
        there = [path for path in dict.fromkeys(paths) if _is_there(path)]
        both = [form for path in there for form in (path, self.protections.resolve(path))]
        wanted = [*there, *map(software.installation_of, both)]
        return self._new(path for path in wanted if not is_private(self.protections.resolve(path)))

    def _new(self, paths: Iterable[str]) -> list[str]:
        found: set[str] = set()
        for path in filter(_is_there, dict.fromkeys(paths)):
            place = self.protections.resolve(path)
            if place != path:
                self._follow(path)
                if self.survey.classify(path) == "hidden":
                    self.findings.append(Finding("hidden", path))
            if place not in ("/", *PRIVATE) and not is_within(place, self._whole):
                found.add(place)
        return sorted(path for path in found if not self.protections.why_unreadable(Path(path)))

    def _follow(self, path: str) -> None:
        """Note each link on the way, so that the path leads to the same place in the sandbox."""
        waiting = [path]
        while waiting:
            above, _, name = waiting.pop().rpartition("/")
            folder = self.protections.resolve(above or "/").rstrip("/")
            waiting += [above] if above else []
            if (step := f"{folder}/{name}") not in self.sight.links:
                with suppress(OSError):
                    self.sight.links[step] = target = os.readlink(step)
                    waiting.append(os.path.join(f"{folder}/", target))


def is_private(path: str) -> bool:
    return is_within(path, PRIVATE) and not is_within(path, [str(real(Path.home()))])


def _is_there(path: str) -> bool:
    is_name = path.startswith("/") and len(path) < 4096 and path.isprintable()
    return is_name and is_there(path) and (os.path.isdir(path) or os.path.isfile(path))
