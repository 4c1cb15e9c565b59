from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, at_terminal, paint, print_json, say, warn
from grind_cli.waiting import still_working
from grind_core.errors import GrindError
from grind_core.home import vault_path

PANEL = "Your data"


def command(
    backup: Annotated[
        str | None, typer.Argument(help="Its number in the list, latest, or a file.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Go back to a backup, after keeping the vault as it is. With none named, list them."""
    from grind_core.exchange.restoring import describe, plan_restore, restore

    if not backup:
        return _list(as_json)
    with still_working("Checking the backup"):
        plan = plan_restore(vault_path(), backup, session.clock)
    if plan.warning:
        warn(f"Warning: {plan.warning} The vault is backed up first.")
        if at_terminal() and not yes and not typer.confirm("Restore it?", err=True):
            raise GrindError("Nothing was restored.")
    with still_working("Restoring"):
        done = restore(vault_path(), plan, session.clock)
    if as_json:
        return print_json(done._asdict() | {"warning": plan.warning})
    say(paint(f"Restored {describe(done.holds)} from {done.backup}", "green"))
    if done.previous and plan.present:
        say(paint(f"To go back: grind restore {done.previous.name}"))
    elif done.previous:
        say(paint(f"The damaged vault is kept as {done.previous}"))
    for note in done.notes:
        say(paint(note, "yellow"))
    return None


def _list(as_json: bool) -> None:
    from grind_core.exchange.restoring import describe, list_backups

    backups = list_backups(vault_path())
    if as_json:
        return print_json(backups)
    for one in backups:
        holds = describe(one.holds) if one.holds else paint("cannot be read", "red")
        say(f"{one.number:>3}  {one.taken:%a %Y-%m-%d %H:%M}  {one.reason:<14}  {holds}")
    hint = "`grind restore NUMBER` goes back to one." if backups else "There are no backups here."
    return say(paint(f"{hint} `grind restore FILE` takes one from elsewhere.", dim=True))
