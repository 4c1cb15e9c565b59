"""One module for each command."""

from typing import Annotated

import typer

from grind_cli.output import AsJson, is_bare, say

# What people type from habit. They work, and stay out of the help.
ALIASES = {
    name: f"quest.{name}"
    for name in ("add", "list", "show", "edit", "skip", "pause", "resume", "abandon", "delete")
}


def command(
    context: typer.Context,
    as_json: AsJson = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Your tasks and habits, as quests. With no command, shows today.

    Start with `grind quest add "Read daily"`, then `grind done read`. Or talk: `grind chat`.
    """
    if version:
        from importlib.metadata import version as installed

        say(f"grind {installed('grind-os')}")
        raise typer.Exit
    if is_bare(context, as_json):
        from grind_cli.commands import today

        today.command(as_json)
