from grind_cli.output import AsJson, print_json
from grind_cli.prompt_line import glance, print_line

PANEL = "Play"


def command(as_json: AsJson = False) -> None:
    """One plain line for a shell prompt or tmux: level, what is due and the timer.

    In bash: `PS1='$(grind prompt) > '`
    """
    print_json(glance()) if as_json else print_line()
