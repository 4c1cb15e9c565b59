from typing import Annotated

import typer

from grind_cli.output import AsJson, print_json
from grind_cli.playing import OptionalQuestWords, looking, show
from grind_core.actions.history import history
from grind_core.display.history import history_lines

PANEL = "Look back"


def command(
    quest: OptionalQuestWords = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many changes.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Each change, who made it and what it paid."""
    with looking() as seen:
        changes = history(seen, " ".join(quest or ()), limit)
    print_json(changes) if as_json else show(history_lines(changes, seen.today))
