from grind_cli.commands.quest import Everything, Since, one_or_all
from grind_cli.output import AsJson
from grind_cli.playing import OptionalQuestWords, act
from grind_core.actions.resting import resume_quest


def command(
    quest: OptionalQuestWords = None,
    everything: Everything = False,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """End a pause, or reopen an abandoned quest."""
    typed = one_or_all(quest, everything)
    act(lambda turn: resume_quest(turn, typed, since=since), as_json, quest_as_json=True)
