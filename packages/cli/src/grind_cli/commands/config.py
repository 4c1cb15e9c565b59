import json
import os
from typing import Annotated, Any

import typer

from grind_cli.output import AsJson, is_bare, paint, print_json, say
from grind_core.errors import GrindError
from grind_core.home import config_path, private_dir

PANEL = "Your data"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")
KEY = typer.Argument(metavar="KEY", help="Such as model, day_start or base_urls.ollama.")
Key = Annotated[str, KEY]


@command.callback(invoke_without_command=True)
def config(context: typer.Context, as_json: AsJson = False) -> None:
    """Show or change the settings."""
    if is_bare(context, as_json):
        get(None, as_json)


@command.command()
def get(key: Annotated[str | None, KEY] = None, as_json: AsJson = False) -> None:
    """Show one setting, or all, with defaults and the environment applied."""
    from grind_core.settings import Settings, load_settings
    from grind_core.settings.editing import get_setting

    settings = load_settings()
    if key:
        value = get_setting(settings, key)
        return print_json(value) if as_json else say(paint(_shown(value, bare=True)))
    values = {name: get_setting(settings, name) for name in sorted(Settings.model_fields)}
    if as_json:
        return print_json(values)
    lines = (paint(f"{name} = {_shown(value)}") for name, value in values.items())
    return say(paint(f"# {config_path()}", dim=True), *lines)


@command.command("set", context_settings={"ignore_unknown_options": True})
def set_(
    key: Key,
    value: Annotated[
        str, typer.Argument(metavar="VALUE", help='Text, a number, true, false or ["a", "list"].')
    ],
    as_json: AsJson = False,
) -> None:
    """Check a value and write it to config.toml."""
    from grind_core.settings.editing import dotted_key, set_typed

    key = dotted_key(key)
    if key == "model":
        from grind_core.agent.choice import model_name

        value = model_name(value)
    elif key.startswith("base_urls."):
        from grind_core.agent.choice import check_providers

        check_providers([key.partition(".")[2]])
    written = set_typed(key, value)
    if as_json:
        return print_json({key: written})
    return say(paint(f"{key} = {_shown(written)}"))


@command.command()
def unset(key: Key, as_json: AsJson = False) -> None:
    """Return a setting to its default."""
    from grind_core.settings.editing import set_setting

    set_setting(key, None)
    return print_json({key: None}) if as_json else say(paint(f"{key} is back to its default."))


@command.command()
def edit() -> None:
    """Open config.toml in your editor, and check it afterwards."""
    import shlex
    import subprocess

    from grind_cli.output import at_terminal
    from grind_core.settings import load_settings

    path = private_dir(config_path().parent) / config_path().name
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if at_terminal() else "")
    if not editor:
        raise GrindError(f"There is no terminal and no EDITOR. The file is {path}.")
    if not path.exists():
        path.touch(0o600)
        path.write_text("# Grind's settings. `grind config get` lists them all.\n")
    if status := subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True).returncode:
        raise GrindError(f"The editor ({editor}) ended with status {status}. Check EDITOR.")
    load_settings()
    say(paint(f"{path} is in order."))


def _shown(value: Any, *, bare: bool = False) -> str:
    if value is None:
        return "" if bare else "(not set)"
    is_text = bare and isinstance(value, str)
    return value if is_text else json.dumps(value, ensure_ascii=False, default=str)
