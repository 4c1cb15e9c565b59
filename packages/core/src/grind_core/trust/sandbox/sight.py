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
from grind_core.trust.workspace import is_there, is_within, real

# The sandbox has its own. Other programs leave their sockets and scraps in these.
PRIVATE = ("/tmp", "/run", "/var/tmp", "/dev", "/proc")
MOST_FOLDERS, MOST_SECONDS = 20_000, 3.0
_MOST_MOUNTS, _MOST_SIBLINGS = 200, 20


@dataclass
class Sight:
    places: dict[str, bool] = field(default_factory=dict)  # shown or not; the innermost counts
    links: dict[str, str] = field(default_factory=dict)  # those on the way to the places
    too_large: list[str] = field(default_factory=list)  # within what the command names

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
        for path in (str(Path.home()), os.environ.get("PWD") or "/"):
            self.sight.links |= protections.links_to(path)

    def add_software(self) -> None:
        installed = software.on_the_path(self.protections)
        for path in self._new(
            [*software.SYSTEM, *software.toolchains(installed, self.protections)]
        ):
            if not is_within(self.home, [path]):
                self.sight.places[path] = True
                self._whole.append(path)
                self.findings += self.survey.top_of(path)
        self._watch_each(self._new(installed))

    def require(self, paths: Iterable[str]) -> None:
        """Search these to the end, wherever they lie."""
        for path in self._new(paths):
            self._show(path, Effort())

    def expect(self, paths: Iterable[str]) -> None:
        """What each command in this workspace may need."""
        self._watch_each(self._public(paths))

    def add_named(self, paths: Iterable[str]) -> None:
        self.sight.too_large.clear()  # the rest would be reported after each command
        self._show_each(self._public(paths), watched=False)

    def _watch_each(self, paths: list[str]) -> None:
        self._show_each([path for path in paths if not is_within(self.home, [path])], watched=True)

    def _show_each(self, paths: list[str], *, watched: bool) -> None:
        siblings = Counter(map(os.path.dirname, paths))
        crowded = [folder for folder, count in siblings.items() if count > _MOST_SIBLINGS]
        deadline = time.monotonic() + MOST_SECONDS
        for path in [*self._public(crowded), *paths]:
            if len(self.sight.places) < _MOST_MOUNTS and not is_within(path, self._whole):
                self._show(path, Effort(MOST_FOLDERS, deadline, watched))

    def _show(self, path: str, effort: Effort) -> None:
        is_folder = os.path.isdir(path)
        if is_folder and self.survey.classify(path) == "hidden":
            return
        skipped = frozenset(at for at in (*self._whole, *self._closed) if at.startswith(f"{path}/"))
        found = self.survey.beyond(path, skipped, effort) if is_folder else []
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
        there = set(filter(_is_there, set(paths)))
        both = there.union(map(self.protections.resolve, there))
        wanted = there.union(map(software.installation_of, both))
        return self._new(path for path in wanted if not is_private(self.protections.resolve(path)))

    def _new(self, paths: Iterable[str]) -> list[str]:
        found: set[str] = set()
        for path in filter(_is_there, dict.fromkeys(paths)):
            place = self.protections.resolve(path)
            self.sight.links |= self.protections.links_to(path)
            hidden = (form for form in {path, place} if self.survey.classify(form) == "hidden")
            self.findings += (Finding("hidden", form) for form in hidden)
            if place not in ("/", *PRIVATE) and not is_within(place, self._whole):
                found.add(place)
        return sorted(path for path in found if not self.protections.why_unreadable(path))


def is_private(path: str) -> bool:
    return is_within(path, PRIVATE) and not is_within(path, [str(real(Path.home()))])


def _is_there(path: str) -> bool:
    with suppress(ValueError):  # not a name that a file can have
        is_named = path.startswith("/") and is_there(path)
        return is_named and (os.path.isdir(path) or os.path.isfile(path))
    return False
