from grind_cli.output import AsJson, print_json, say
from grind_cli.playing import looking, show, width
from grind_core.actions.player import skills
from grind_core.display.player import skill_lines

PANEL = "Look back"


def command(as_json: AsJson = False) -> None:
    """Your skill tree."""
    with looking() as seen:
        tree = skills(seen)
    if as_json:
        print_json(tree)
    elif tree:
        show(skill_lines(tree, width()))
    else:
        say('No skills yet. Name one on a quest: grind quest add "Run weekly #fitness/cardio"')
