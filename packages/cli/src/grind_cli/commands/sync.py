from pathlib import Path
from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.reports import say_skipped
from grind_cli.waiting import still_working
from grind_core.text import counted, one_line, shorten

PANEL = "Your data"


def command(
    folder: Annotated[
        Path | None, typer.Argument(help="One that your devices share. The last if left out.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Join the game on several machines, through a folder that you already sync."""
    from grind_core.exchange.sync import sync

    with session.vault() as db, still_working("Syncing"):
        done = sync(db, folder)
    if as_json:
        return print_json(done)
    xp = paint(f"  {done.xp:+,} XP", "magenta", bold=True) if done.xp else ""
    moved = f"Received {counted(done.received, 'change')} and sent {done.sent:,}"
    say(paint(f"{moved} through {done.folder}", "green") + xp)
    if not done.other_files:
        say(paint("No other device has written there yet. Run `grind sync` on each.", dim=True))
    if done.conflicts:
        say("", paint(f"Changed on two devices ({len(done.conflicts):,}):", "yellow"))
    for one in done.conflicts:
        kept, lost = (shorten(one_line(value), 60) for value in (one.kept, one.lost))
        loser = "this device's" if one.lost_here else "the other device's"
        say(paint(f'  {one.quest}  {one.title}: its {one.field} is "{kept}", not {loser} "{lost}"'))
    if done.conflicts:
        say(paint("`grind quest edit` changes it on every device.", dim=True))
    return say_skipped("Left for now", done.skipped)
