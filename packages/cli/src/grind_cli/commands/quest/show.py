from grind_cli.output import AsJson, print_json
from grind_cli.playing import QuestWords, looking, show, width
from grind_core.actions.views import show_quest
from grind_core.display.quests import full_lines


def command(quest: QuestWords, as_json: AsJson = False) -> None:
    """Everything about one quest."""
    with looking() as seen:
        view, steps = show_quest(seen, " ".join(quest))
    if as_json:
        print_json(view._asdict() | {"steps": steps})
    else:
        show(full_lines(view, steps, seen.today, width()))
