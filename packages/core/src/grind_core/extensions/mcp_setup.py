"""Adding the user's own MCP servers to config.toml, and taking them out."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.extensions.bundles import USER, checked
from grind_core.extensions.catalog import Catalog
from grind_core.extensions.programs import SCHEME, is_secret
from grind_core.settings.editing import set_setting
from grind_core.settings.extensions import McpServer
from grind_core.tools.tool import Json
from grind_core.trust.secrets import set_secret
from grind_core.vault import trust


class Added(NamedTuple):
    names: list[str]
    notes: list[str]


def add_servers(catalog: Catalog, entries: dict[str, Json]) -> Added:
    """All of them, or none if one is wrong."""
    servers = {
        re.sub(r"[^\w-]+", "-", name): checked(McpServer, entry, name)
        for name, entry in entries.items()
    }
    for name in servers:
        if not name.strip("-"):
            raise GrindError("Give the server a name of letters or digits, such as git.")
        if name in catalog.settings.mcp_servers:
            cure = f"Choose another, or first run `grind mcp remove {name}`"
            raise GrindError(f'The name "{name}" is taken. {cure}.')
    notes: list[str] = []
    tables = {
        n: server.model_dump(mode="json", exclude_defaults=True) for n, server in servers.items()
    }
    for name, written in tables.items():
        for table in written.keys() & {"env", "headers"}:
            written[table] = {k: _put_away(name, k, v, notes) for k, v in written[table].items()}
    for name, written in tables.items():
        set_setting(f"mcp_servers.{name}", written)
        trust.log(catalog.db, "changed", f"add MCP server {name} at level {servers[name].level}")
    return Added(list(servers), notes)


def remove_server(catalog: Catalog, name: str) -> None:
    if name in catalog.settings.mcp_servers:
        if "." in name:
            raise GrindError(f"Remove {name} by hand, with `grind config edit`.")
        set_setting(f"mcp_servers.{name}", None)
        return trust.log(catalog.db, "changed", f"remove MCP server {name}")
    if name not in catalog.servers:
        raise GrindError(f"No MCP server is named {name}. `grind mcp list` shows them.")
    source = catalog.servers[name][1]
    where = f"a file in {source.root}" if source.origin == USER else f"the {source.origin}"
    raise GrindError(f"{name} comes from {where}, and not from config.toml. Remove it there.")


def anchored(word: str) -> str:
    """A file named from here must be found again from wherever Grind is next started."""
    is_path = word != "." and re.search(r"[/.]", word) and os.path.exists(word)
    return str(Path(word).absolute()) if is_path else word


def _put_away(server: str, key: str, value: str, notes: list[str]) -> str:
    if "${" in value or not value or not is_secret(key, value):
        return value
    name = re.sub(r"[^A-Z0-9]+", "_", f"MCP_{server}_{key}".upper())
    scheme = found[0] if (found := SCHEME.match(value)) else ""
    try:
        set_secret(name, value.removeprefix(scheme))
    except GrindError:
        cure = f"Set a variable of your own and write ${{NAME}} in place of {key}'s value"
        raise GrindError(
            f"{key} is a secret, and there is no keyring to hold it. {cure}."
        ) from None
    notes.append(f"{key} went into the keyring as {name}.")
    return f"{scheme}${{secret:{name}}}"
