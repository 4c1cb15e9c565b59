import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say, warn
from grind_cli.trust_grants import report
from grind_cli.waiting import still_working
from grind_core.text import counted
from grind_core.trust.workspace import workspace_at
from grind_core.vault import Vault

if TYPE_CHECKING:
    from grind_core.extensions.catalog import Catalog
    from grind_core.extensions.mcp_tools import Report

PANEL = "Companion"
command = typer.Typer(
    help="Play from other agents, or give the companion an MCP server's tools.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode="markdown",
)


@command.command()
def serve() -> None:
    """Offer the quest, timer and insight tools over stdio. Your editor or agent runs this."""
    import asyncio

    from grind_core.extensions import mcp_server
    from grind_core.settings import load_settings

    settings = load_settings()
    gc.freeze()
    gc.enable()
    with session.vault() as db:
        asyncio.run(mcp_server.serve(db, settings))


@command.command()
def add(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Yours to choose, such as git.")
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="URL | -- COMMAND", help="Its address, or after `--` what starts it."
        ),
    ] = None,
    transport: Annotated[
        Literal["stdio", "http", "sse"] | None, typer.Option(help="If the URL does not tell.")
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option("--env", "-e", metavar="NAME=VALUE", help="A variable for its command."),
    ] = None,
    header: Annotated[
        list[str] | None,
        typer.Option("--header", metavar="'NAME: VALUE'", help="To send to its URL."),
    ] = None,
    level: Annotated[
        int | None,
        typer.Option(
            min=1, max=4, help="The trust that its tools need. Default: 3. Below 3 they do not ask."
        ),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Copy from mcpServers JSON.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a server and try it: `grind mcp add git -- uvx mcp-server-git`."""
    from grind_core.extensions.bundles import server_entries
    from grind_core.extensions.mcp_setup import add_servers, anchored

    is_url = bool(target and target[0].startswith(("http://", "https://")))
    if (env and (is_url or file)) or (header and not is_url):
        raise typer.BadParameter("--env goes only with a command, and --header only with a URL.")
    if file and not target:
        entries = server_entries(file.expanduser())
        entries = {key: entry for key, entry in entries.items() if name in (None, key)}
        if not entries:
            raise typer.BadParameter(f"{file} lists no {name or 'servers'}", param_hint="--from")
    elif file or not name or not target or (is_url and target[1:]):
        raise typer.BadParameter("Give a name and then one URL or `-- COMMAND`, or --from FILE.")
    elif is_url:
        entries = {name: {"url": target[0], "headers": _pairs(header, ":", "--header")}}
    else:
        program, *args = map(anchored, target)
        entries = {name: {"command": program, "args": args, "env": _pairs(env, "=", "--env")}}
    chosen = {k: v for k, v in {"type": transport, "level": level}.items() if v is not None}
    with session.vault() as db:
        added = add_servers(_catalog(db), {key: entry | chosen for key, entry in entries.items()})
        for note in added.notes:
            warn(note)
        reports = _reports(_catalog(db), added.names)
    _show(reports, as_json)
    for failed in (found.name for found in reports if found.problem):
        warn(f"It is saved all the same. To take it out: `grind mcp remove {failed}`.")


@command.command("list")
def list_(
    check: Annotated[bool, typer.Option("--check", help="Connect to each one now.")] = False,
    tools: Annotated[bool, typer.Option("--tools", help="Name each tool.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the servers, with their tools as last seen."""
    with session.vault() as db:
        catalog = _catalog(db)
        reports = _reports(catalog, list(catalog.servers) if check else None)
    _show(reports, as_json, tools)
    for problem in catalog.problems:
        warn(problem)
    if any(found.problem for found in reports):
        raise typer.Exit(1)


@command.command()
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `grind mcp list` shows it.")],
    as_json: AsJson = False,
) -> None:
    """Take a server out of config.toml."""
    from grind_core.extensions.mcp_setup import remove_server

    with session.vault() as db:
        remove_server(_catalog(db), name)
    report({"name": name, "removed": True}, f"Removed {name}.", as_json)


def _catalog(db: Vault) -> "Catalog":
    from grind_core.extensions.catalog import load_catalog
    from grind_core.settings import load_settings

    return load_catalog(db, load_settings(), workspace_at())


def _reports(catalog: "Catalog", to_try: list[str] | None) -> list["Report"]:
    import asyncio

    from grind_core.extensions.mcp_tools import survey

    with still_working("Trying the servers"):
        return asyncio.run(survey(catalog, to_try))


def _show(reports: list["Report"], as_json: bool, each_tool: bool = False) -> None:
    if as_json:
        return print_json(reports)
    for found in reports:
        count = "not tried yet" if found.tools is None else counted(len(found.tools), "tool")
        state = "disabled" if found.disabled else "failed" if found.problem else count
        about = paint(f"{state}, level {found.level}, {found.origin}")
        say(f"{paint(found.name, bold=True)}  {about}", paint(f"  {found.runs}", dim=True))
        for name, level in (found.tools or {}).items() if each_tool else ():
            say(paint(f"  {name}  level {level}"))
        if found.problem:
            warn(found.problem)
    return None if reports else say("No MCP servers. Add one with `grind mcp add`.")


def _pairs(given: list[str] | None, between: str, option: str) -> dict[str, Any]:
    pairs = [text.partition(between) for text in given or ()]
    if not all(name.strip() and found for name, found, _ in pairs):
        raise typer.BadParameter(f"write it as NAME{between}VALUE", param_hint=option)
    return {name.strip(): value.strip() for name, _, value in pairs}
