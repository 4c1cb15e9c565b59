from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.playing import QuestWords


def command(
    quest: QuestWords,
    run: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="What must pass. It runs in this folder, sandboxed."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the check off.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show, set or remove the command that a quest must pass, such as its tests.

    Setting one and running it need trust level 3.
    """
    from grind_core.actions.checks import attach_check, checkable, remove_check
    from grind_core.actions.finding import find_quest
    from grind_core.actions.turn import Look, load_calendar
    from grind_core.vault.checks import checks

    if run is not None and remove:
        raise typer.BadParameter("Give --run or --remove, not both.")
    with session.vault() as db:
        seen = Look(db, load_calendar())
        found = (find_quest if run is None else checkable)(seen, " ".join(quest))
        if run is not None:
            import asyncio

            from grind_core.settings import load_settings
            from grind_core.tools.stored_commands import admit_typed
            from grind_core.trust.workspace import workspace_at

            asyncio.run(admit_typed(db, load_settings(), run, workspace_at()))
            attach_check(seen, found, run, workspace_at(), approved=True)
        elif remove:
            remove_check(seen, found)
        check = checks.first(db, quest=found.id)
    if as_json:
        shown = {"command": check and check.command, "workspace": check and check.workspace}
        print_json({"quest": found.short, "title": found.title} | shown)
    elif check:
        where = f"In {check.workspace}. `grind done {found.short}` runs it."
        say(paint(f'"{found.title}" must pass: {check.command}'), paint(where, dim=True))
    else:
        say(paint(f'"{found.title}" has no check.'))
