from grind_cli.output import AsJson
from grind_cli.playing import QuestWords, act
from grind_core.actions.dropping import abandon_quest


def command(quest: QuestWords, as_json: AsJson = False) -> None:
    """Give a quest up. It keeps its history, and `resume` reopens it."""
    act(lambda turn: abandon_quest(turn, " ".join(quest)), as_json, quest_as_json=True)
