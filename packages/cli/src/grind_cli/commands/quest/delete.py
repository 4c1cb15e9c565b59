from grind_cli.output import AsJson
from grind_cli.playing import QuestWords, act
from grind_core.actions.dropping import delete_quest


def command(quest: QuestWords, as_json: AsJson = False) -> None:
    """Take a quest off every list. Its XP stays, and `grind undo` brings it back."""
    act(lambda turn: delete_quest(turn, " ".join(quest)), as_json, quest_as_json=True)
