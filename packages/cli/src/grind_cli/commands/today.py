from grind_cli.output import AsJson, print_json
from grind_cli.playing import looking, show, width
from grind_core.actions.today import today
from grind_core.display.today import today_lines

PANEL = "Play"


def command(as_json: AsJson = False) -> None:
    """What is overdue, due and at risk."""
    with looking() as seen:
        plan = today(seen)
    if as_json:
        print_json({"day": seen.today} | plan._asdict())
    else:
        show(today_lines(plan, width()))
