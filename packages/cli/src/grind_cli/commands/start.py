from grind_cli.output import AsJson
from grind_cli.playing import QuestWords, act_past_timer
from grind_core.actions.timer import start_timer

PANEL = "Play"


def command(quest: QuestWords, as_json: AsJson = False) -> None:
    """Start the timer on a quest. Any other timer stops."""
    act_past_timer(lambda turn, ended: start_timer(turn, " ".join(quest), ended=ended), as_json)
