from grind_cli.output import AsJson, print_json
from grind_cli.playing import looking, show
from grind_core.actions.insights import suggestions
from grind_core.display.stats import suggestion_lines

PANEL = "Look back"


def command(as_json: AsJson = False) -> None:
    """What to do next, and why."""
    with looking() as seen:
        found = suggestions(seen)
    print_json(found) if as_json else show(suggestion_lines(found))
