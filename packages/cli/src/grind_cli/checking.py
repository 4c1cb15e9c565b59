"""Running a quest's check at the terminal."""

import asyncio
import gc

import typer

from grind_cli import session
from grind_cli.approval import ask_at_terminal
from grind_cli.output import at_terminal, paint
from grind_core.errors import GrindError
from grind_core.game.quests import Quest
from grind_core.settings import load_settings
from grind_core.tools.checks import CheckFailed, pass_check
from grind_core.vault.checks import checks


def require_passing(quest: Quest) -> None:
    """Its output goes to stderr as it comes."""

    def relay(text: str) -> None:
        typer.echo(paint(text.replace("\r\n", "\n"), dim=True), err=True, nl=False)

    gc.enable()
    approve = ask_at_terminal if at_terminal() else None
    with session.vault() as db:
        if check := checks.first(db, quest=quest.id):
            relay(f"$ {check.command}\n")
        try:
            asyncio.run(pass_check(db, load_settings(), quest, approve=approve, on_output=relay))
        except CheckFailed as failure:
            way_out = f"`grind quest check {quest.short} --remove` takes the check off."
            raise GrindError(failure.verdict if failure.ran else f"{failure}\n{way_out}") from None
