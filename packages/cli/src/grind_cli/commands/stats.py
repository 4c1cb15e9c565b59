from grind_cli.output import AsJson, print_json
from grind_cli.playing import looking, show, width
from grind_core.actions.looking_back import stats
from grind_core.display.stats import stats_lines

PANEL = "Look back"


def command(as_json: AsJson = False) -> None:
    """A year's heatmap, XP by month, time by skill and your patterns."""
    with looking() as seen:
        year = stats(seen)
    print_json(year) if as_json else show(stats_lines(year, width()))
