from typing import Annotated

import typer

from grind_cli.commands import quest as options
from grind_cli.output import AsJson, json_text, say
from grind_cli.playing import looking, painted, width
from grind_core.actions.views import list_quests
from grind_core.display.quests import list_lines


def command(
    text: Annotated[
        list[str] | None, typer.Argument(metavar="WORDS", help="Words from the title.")
    ] = None,
    type: options.Type = None,
    skill: Annotated[str | None, typer.Option(help="This skill, or one under it.")] = None,
    status: Annotated[
        str | None, typer.Option(help="open, paused, completed or abandoned.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Finished and abandoned ones too.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List quests, by default the open and paused ones."""
    words, status = " ".join(text or ()), status or ("all" if everything else None)
    with looking() as seen:
        found = list_quests(seen, words, type=type, skill=skill, status=status)
        # Laid out in here, since with years of quests that too is worth a sign of progress.
        if as_json:
            listed = json_text(found)
        elif found:
            listed = painted(list_lines(found, seen.today, width()))
        elif words or type or skill or status:
            listed = "No quests match."
        else:
            listed = 'No open quests. Add one: grind quest add "Read daily"'
    say(listed)
