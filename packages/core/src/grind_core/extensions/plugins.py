"""Plugins: copies of other people's folders of extensions."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grind_core.errors import GrindError
from grind_core.extensions.bundles import Bundle, Source, files_under, names_in, read_bundle
from grind_core.home import config_dir, private_dir
from grind_core.trust.workspace import real
from grind_core.vault import Vault, trust


def plugins_folder() -> Path:
    return config_dir() / "plugins"


def installed_plugins() -> dict[str, Bundle]:
    return {name: _read(name, plugins_folder() / name) for name in names_in(plugins_folder())}


def plugin_name(folder: Path, chosen: str | None = None) -> str:
    name = re.sub(r"[^\w.]+", "-", (chosen or real(folder).name).lower()).strip("-.")
    if not name:
        raise GrindError("The plugin needs a name of letters or digits. Give one with --name.")
    return name[:64]


@contextmanager
def staged(folder: Path, name: str) -> Iterator[Bundle]:
    """A checked copy to show the user, so that what they accept is what gets installed."""
    folder = real(folder.expanduser())
    if not folder.is_dir():
        raise GrindError(f"{folder} is not a folder. Clone or unpack the plugin first.")
    if real(plugins_folder()).is_relative_to(folder):
        raise GrindError(f"{folder} holds Grind's own settings, so it cannot be a plugin.")
    private_dir(config_dir())
    with tempfile.TemporaryDirectory(prefix=".", dir=private_dir(plugins_folder())) as stage:
        root = Path(stage, "new")
        is_one_skill = (folder / "SKILL.md").is_file()
        copy_folder(folder, root / "skills" / name if is_one_skill else root)
        bundle = _read(name, root)
        if bundle.problems:
            raise GrindError(f"Not installed. {bundle.problems[0].replace(str(root), str(folder))}")
        parts = (bundle.agent_skills, bundle.commands, bundle.subagents, bundle.servers)
        if not (any(parts) or bundle.tools or bundle.hooks):
            layout = "SKILL.md, skills/, commands/, agents/, .mcp.json or extensions.toml"
            raise GrindError(f"{folder} holds no extensions. A plugin has {layout}.")
        yield bundle


def install(db: Vault, bundle: Bundle, name: str) -> None:
    """Move a staged plugin into place, over an older version if there is one."""
    target, root = plugins_folder() / name, bundle.source.root
    if os.path.lexists(target):
        target.rename(root.with_name("old"))
    root.rename(target)
    trust.log(db, "changed", f"install plugin {name}")


def remove(db: Vault, name: str) -> None:
    if name not in names_in(plugins_folder()):
        raise GrindError(f"No plugin is named {name}. `grind extensions list` shows them.")
    with tempfile.TemporaryDirectory(prefix=".", dir=plugins_folder()) as stage:
        (plugins_folder() / name).rename(Path(stage, name))
    trust.log(db, "changed", f"remove plugin {name}")


def copy_folder(folder: Path, target: Path) -> None:
    """Refuses a link that leads out of the folder, since it could lead to anything."""
    for path in list(files_under(folder)):
        if not real(path).is_relative_to(folder):
            raise GrindError(f"{path} is a link to something outside {folder}. Remove it first.")
        copy = target / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():
            copy.symlink_to(os.path.relpath(real(path), path.parent))
        elif path.is_file():
            shutil.copy(path, copy)


def _read(name: str, root: Path) -> Bundle:
    return read_bundle(Source(f"plugin {name}", root, root))
