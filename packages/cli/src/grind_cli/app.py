"""Finds the command that was asked for, imports only that, and turns errors into messages.

`grind NAME` is `commands/NAME.py`, which defines `command` (a function, or a `typer.Typer` with
subcommands) and `PANEL`, its heading in the help. A folder there is a group found the same way.
"""

import keyword
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

import typer
from typer.core import TyperGroup

from grind_cli import commands, session
from grind_cli.output import warn
from grind_cli.parameters import HELP_OPTIONS, tune_parameters
from grind_core.errors import GrindError, bug_report
from grind_core.home import vault_path
from grind_core.vault import Clock, system_clock
from grind_core.vault.connection import explain

PANELS = ("Play", "Look back", "Companion", "Automate", "Your data")


class LazyCommands(Mapping[str, Any]):
    def __init__(self, package: ModuleType) -> None:
        self.package = package
        files = (name for name in os.listdir(package.__path__[0]) if name[0].isalpha())
        self.names = sorted(name.removesuffix(".py").rstrip("_") for name in files)

    def module(self, name: str) -> ModuleType:
        return import_module(f"{self.package.__name__}.{name}{'_' * keyword.iskeyword(name)}")

    def __getitem__(self, name: str) -> Any:
        if alias := getattr(self.package, "ALIASES", {}).get(name):
            return _build(name, import_module(f"{commands.__name__}.{alias}"))
        if name not in self.names:
            raise KeyError(name)
        return _build(name, self.module(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class LazyGroup(TyperGroup):
    commands: Any

    def list_commands(self, ctx: Any) -> list[str]:
        def panel(name: str) -> int:
            return PANELS.index(getattr(self.commands.module(name), "PANEL", PANELS[0]))

        return sorted(self.commands, key=panel)


def _build(name: str, module: ModuleType, *, is_root: bool = False) -> Any:
    app = typer.Typer(add_completion=is_root, rich_markup_mode="markdown")
    is_group = hasattr(module, "__path__")
    if is_group:
        app.callback(cls=LazyGroup, invoke_without_command=True)(module.command)
    elif isinstance(module.command, typer.Typer):
        app = module.command
    else:
        app.command()(module.command)
    built: Any = typer.main.get_command(app)
    tune_parameters(built)
    built.name, built.rich_help_panel = name, getattr(module, "PANEL", None)
    if is_group:
        built.commands = LazyCommands(module)
    return built


def root_command() -> Any:
    return _build("grind", commands, is_root=True)


def run(args: Sequence[str], clock: Clock = system_clock) -> int:
    """Run one command line and return its exit status."""
    session.clock = clock
    if list(args[:1]) == ["help"]:
        args = [*args[1:], "--help"]
    try:
        root_command().main(args, "grind", help_option_names=HELP_OPTIONS)
    except SystemExit as stop:
        return int(stop.code or 0)
    except GrindError as error:
        warn(str(error))
    except sqlite3.DatabaseError as error:
        warn(str(explain(error, vault_path())))
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except Exception as error:
        if os.environ.get("GRIND_DEBUG"):
            raise
        from grind_core.trust.secrets import conceal_environment, mask

        conceal_environment()
        warn(mask(bug_report(error)))
    return 1
