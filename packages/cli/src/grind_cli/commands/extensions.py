from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say, warn
from grind_cli.trust_grants import Yes, confirm, report
from grind_core.errors import GrindError
from grind_core.trust.workspace import workspace_at

if TYPE_CHECKING:
    from grind_core.extensions.inventory import Part

PANEL = "Companion"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")


@command.callback(invoke_without_command=True)
def main(context: typer.Context, as_json: AsJson = False) -> None:
    """Plugins, agent skills, slash commands, hooks and sub-agents."""
    if not context.invoked_subcommand:
        list_(as_json)


@command.command("list")
def list_(as_json: AsJson = False) -> None:
    """List all that is in use here, and whatever is wrong with the rest."""
    from grind_core.extensions.catalog import load_catalog
    from grind_core.extensions.inventory import parts_of
    from grind_core.extensions.plugins import installed_plugins
    from grind_core.settings import load_settings

    with session.vault() as db:
        catalog = load_catalog(db, load_settings(), workspace_at())
    groups = {bundle.source.origin: list(parts_of(bundle)) for bundle in catalog.bundles}
    if as_json:
        parts = [part for group in groups.values() for part in group]
        listed = {"plugins": list(installed_plugins()), "extensions": parts}
        return print_json(listed | {"problems": catalog.problems})
    for origin, parts in groups.items():
        if parts:
            say(paint(origin, bold=True), *_lines(parts))
    for problem in catalog.problems:
        warn(problem)
    return None


@command.command()
def install(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A plugin, or one agent skill.")],
    name: Annotated[str | None, typer.Option(help="Default: the folder's.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Copy a plugin in, or replace an older copy of it."""
    from grind_core.extensions import plugins
    from grind_core.extensions.inventory import parts_of

    name = plugins.plugin_name(folder, name)
    with session.vault() as db, plugins.staged(folder, name) as bundle:
        parts = list(parts_of(bundle))
        verb = "Replace" if name in plugins.installed_plugins() else "Install"
        if (bundle.source.root / "hooks/hooks.json").exists():
            warn("Its hooks/hooks.json is for Claude Code, and those hooks will not run.")
        _confirm(parts, f"{verb} {name}?", yes)
        plugins.install(db, bundle, name)
    report({"name": name, "extensions": parts}, f"Installed {name}.", as_json)


@command.command()
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The plugin's.")],
    as_json: AsJson = False,
) -> None:
    """Delete an installed plugin."""
    from grind_core.extensions import plugins

    with session.vault() as db:
        plugins.remove(db, name)
    report({"name": name, "removed": True}, f"Removed {name}.", as_json)


@command.command()
def accept(yes: Yes = False, as_json: AsJson = False) -> None:
    """Show this project's .grind/ and .mcp.json, and turn them on as they stand."""
    from grind_core.extensions import project
    from grind_core.extensions.inventory import parts_of

    workspace = workspace_at()
    if not (found := project.read_project(workspace)):
        raise GrindError(f"{workspace} has neither a .grind folder nor a .mcp.json to accept.")
    if found.bundle.unread_hooks:
        raise GrindError(f"Not accepted. {found.bundle.unread_hooks}")
    for problem in found.bundle.problems:
        warn(problem)
    parts = list(parts_of(found.bundle))
    _confirm(parts, f"Use these in {workspace}?", yes)
    with session.vault() as db:
        project.accept(db, found)
    accepted = {"workspace": workspace, "accepted": True, "extensions": parts}
    report(accepted, "Accepted, until they change.", as_json)


@command.command()
def revoke(as_json: AsJson = False) -> None:
    """Turn this project's extensions off again."""
    from grind_core.extensions.project import withdraw

    workspace = workspace_at()
    with session.vault() as db:
        text = "This project's extensions are off." if withdraw(db, workspace) else "None were on."
    report({"workspace": workspace, "accepted": False}, text, as_json)


def _confirm(parts: list["Part"], question: str, yes: bool) -> None:
    typer.echo("\n".join(_lines(parts)), err=True)
    if any(part.kind in ("MCP server", "tool", "hook") for part in parts):
        warn("Servers, tools and hooks run outside the sandbox: they can do whatever you can.")
    confirm(question, yes)


def _lines(parts: Iterable["Part"]) -> list[str]:
    def line(kind: str, name: str, detail: str) -> str:
        text = f"  {paint(f'{kind:<12}', dim=True)}{paint(f'{name:<18}', 'cyan')} {paint(detail)}"
        return text.replace("\n", "\n    │ ")

    return [line(part.kind, part.name, part.detail) for part in parts]
