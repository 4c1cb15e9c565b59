"""The `grind trust` subcommands that widen a workspace."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from grind_cli import session
from grind_cli.output import AsJson, at_terminal, paint, print_json, say, warn
from grind_core.errors import GrindError
from grind_core.trust.workspace import is_too_wide, real, workspace_at
from grind_core.vault import trust

ACCEPTANCE = "I accept unsandboxed commands"
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Switch = Annotated[Literal["on", "off"], typer.Argument(metavar="on|off")]


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not at_terminal():
        raise GrindError("Nothing changed: there is no terminal to confirm at. Add --yes.")
    if not typer.confirm(paint(question), err=True):
        raise GrindError("Nothing changed.")


def report(value: object, text: str, as_json: bool) -> None:
    print_json(value) if as_json else say(paint(text))


def folder(
    path: Path,
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Add a folder to this workspace."""
    added, workspace = real(path.expanduser()), workspace_at()
    if not remove:
        if not added.is_dir():
            raise GrindError(f"{added} is not a folder.")
        if is_too_wide(added):
            raise GrindError(f"{added} holds your whole home. Add a folder inside it instead.")
        confirm(f"Let the companion treat {added} as part of {workspace}?", yes)
    text = f"{added} is {'no longer ' * remove}part of the workspace {workspace}."
    _set(trust.Grant(str(workspace), "folder", str(added)), not remove, text, as_json)


def network(switch: Switch, yes: Yes = False, as_json: AsJson = False) -> None:
    """Whether commands that run unasked in this workspace have the network."""
    workspace = workspace_at()
    if switch == "on":
        confirm(f"Let commands in {workspace} send what they can read anywhere, unasked?", yes)
    text = f"The network is {switch} for commands that run unasked in {workspace}."
    _set(trust.Grant(str(workspace), "network", ""), switch == "on", text, as_json)


def unsandboxed(
    switch: Switch,
    accept: Annotated[str, typer.Option(help=f'For scripts: "{ACCEPTANCE}".')] = "",
    as_json: AsJson = False,
) -> None:
    """Whether level 4 runs commands unasked on a system that has no sandbox."""
    if switch == "on":
        warn("With no sandbox, a command can read your keys and change or delete all that you can.")
        if not accept and at_terminal():
            accept = typer.prompt(f'Type "{ACCEPTANCE}"', err=True)
        if accept.strip(' ."').lower() != ACCEPTANCE.lower():
            raise GrindError(f'Nothing changed. To go on, add --accept "{ACCEPTANCE}".')
    text = (
        f"Where there is no sandbox, level 4 {'does not ask' if switch == 'on' else 'asks'} first."
    )
    _set(trust.Grant(trust.EVERYWHERE, "unsandboxed", ""), switch == "on", text, as_json)


def _set(grant: trust.Grant, granted: bool, text: str, as_json: bool) -> None:
    with session.vault() as db:
        changed = trust.set_grant(db, grant, granted)
    if grant.kind == "folder" and not granted and not changed:
        raise GrindError(
            f"{grant.value} was not added here. `grind trust rules` lists the folders."
        )
    report(grant._asdict() | {"granted": granted}, text, as_json)
