from grind_cli.output import AsJson, print_json
from grind_cli.playing import looking, show, width
from grind_core.actions.player import achievements
from grind_core.display.player import achievement_lines

PANEL = "Look back"


def command(as_json: AsJson = False) -> None:
    """What you have won, and what is near."""
    with looking() as seen:
        feats = achievements(seen)
    print_json(feats) if as_json else show(achievement_lines(feats, width()))
