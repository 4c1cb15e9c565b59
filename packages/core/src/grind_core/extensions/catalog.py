"""Everything that is installed for one workspace, and which wins where names clash."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import TypeVar

from grind_core.errors import GrindError
from grind_core.extensions.bundles import PROJECT, SHIPPED, USER, Bundle, Source, read_bundle
from grind_core.extensions.plugins import installed_plugins
from grind_core.extensions.project import read_project, require_accepted, waiting_note, was_guarded
from grind_core.extensions.sheets import Sheet
from grind_core.home import config_dir
from grind_core.settings import Settings
from grind_core.settings.extensions import DeclaredTool, McpServer
from grind_core.trust.levels import AGENT
from grind_core.vault import Vault

T = TypeVar("T")


@dataclass
class Catalog:
    db: Vault
    settings: Settings
    workspace: Path
    bundles: list[Bundle]  # shipped, plugins, the user's, the project's
    problems: list[str]
    unguarded: list[str]  # the problems that leave out a hook which may be a guard

    @property
    def agent_skills(self) -> dict[str, Sheet]:
        return {name: s for bundle in self.bundles for name, s in bundle.agent_skills.items()}

    @property
    def commands(self) -> dict[str, Sheet]:
        return {name: s for bundle in self.bundles for name, s in bundle.commands.items()}

    @property
    def subagents(self) -> dict[str, Sheet]:
        return {name: s for bundle in self.bundles for name, s in bundle.subagents.items()}

    @property
    def servers(self) -> dict[str, tuple[McpServer, Source]]:
        return self._programs(lambda bundle: bundle.servers)

    @property
    def tools(self) -> dict[str, tuple[DeclaredTool, Source]]:
        return self._programs(lambda bundle: bundle.tools)

    def level_of(self, tool: str, declared: int, source: Source) -> int:
        """Only the user can put a tool below level 3. The longest matching pattern counts."""
        levels = self.settings.tool_levels
        matching = [pattern for pattern in levels if fnmatchcase(tool.lower(), pattern.lower())]
        if matching:
            return levels[max(matching, key=len)]
        return declared if source.origin == USER else max(declared, AGENT)

    def require_guards(self) -> None:
        """Call before a model or a client gets any tool: a missing guard has not said yes."""
        if self.unguarded:
            raise GrindError(f"{self.unguarded[0]} Nothing runs while a guard hook may be missing.")

    def require_current(self, source: Source) -> None:
        if source.origin == PROJECT:
            require_accepted(self.db, self.workspace)

    def _programs(self, of: Callable[[Bundle], dict[str, T]]) -> dict[str, tuple[T, Source]]:
        """The user's come first, so that no project takes over a name that rules already trust."""
        found: dict[str, tuple[T, Source]] = {}
        for bundle in sorted(self.bundles, key=lambda bundle: bundle.source.origin != USER):
            for name, declared in of(bundle).items():
                found.setdefault(name, (declared, bundle.source))
        return found


def load_catalog(db: Vault, settings: Settings, workspace: Path) -> Catalog:
    """Whatever is broken or not yet accepted is left out, and named in `problems`."""
    own = read_bundle(own_source())
    own.add(settings)
    for folder in settings.agent_skill_folders:
        own.add_agent_skills(Path.home() / Path(folder).expanduser())
    bundles, problems = [_shipped(), *installed_plugins().values(), own], []
    try:
        if project := read_project(workspace):
            if (standing := project.standing(db)) == "accepted":
                bundles.append(project.bundle)
            else:
                problems.append(waiting_note(standing))
    except GrindError as error:
        problems.append(str(error))
    unguarded = [bundle.unread_hooks for bundle in bundles if bundle.unread_hooks]
    # Or else editing a guard's script would be a way to get rid of it.
    if problems and was_guarded(db, workspace):
        problems[0] += " To do without them: `grind extensions revoke`."
        unguarded += problems
    problems += [problem for bundle in bundles for problem in bundle.problems]
    return Catalog(db, settings, workspace, bundles, problems, unguarded)


def own_source() -> Source:
    # Not in the workspace, where `python -m server` or `npx server` would run a clone's code.
    return Source(USER, config_dir(), Path.home())


@cache
def _shipped() -> Bundle:
    folder = Path(__file__).with_name("shipped")
    return read_bundle(Source(SHIPPED, folder, folder))
