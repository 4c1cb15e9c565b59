from grind_cli.output import AsJson, print_json
from grind_cli.playing import looking, show, width
from grind_core.actions.player import status
from grind_core.display.player import status_lines

PANEL = "Play"


def command(as_json: AsJson = False) -> None:
    """Your level, XP, gold and timer."""
    with looking() as seen:
        player = status(seen)
    print_json(player) if as_json else show(status_lines(player, width()))
