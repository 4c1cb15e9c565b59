from typing import Annotated

import typer

from grind_cli.output import AsJson, json_text, say
from grind_cli.playing import OptionalQuestWords, looking, painted
from grind_core.actions.history import history
from grind_core.display.history import history_lines

PANEL = "Look back"


def command(
    quest: OptionalQuestWords = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many changes.")
    ] = 20,
    as_json: AsJson = False,
) -> None:
    """Each change, who made it and what it paid."""
    with looking() as seen:
        changes = history(seen, " ".join(quest or ()), limit)
        listed = json_text(changes) if as_json else painted(history_lines(changes, seen.today))
    say(listed)
