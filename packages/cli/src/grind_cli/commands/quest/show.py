from grind_cli.output import AsJson, print_json
from grind_cli.playing import QuestWords, looking, show, width
from grind_core.actions.finding import find_quest
from grind_core.actions.views import show_quest
from grind_core.display.checks import check_data, check_lines
from grind_core.display.quests import full_lines
from grind_core.vault.checks import checks


def command(quest: QuestWords, as_json: AsJson = False) -> None:
    """Everything about one quest."""
    with looking() as seen:
        found = find_quest(seen, " ".join(quest))
        view, steps = show_quest(seen, found.id)
        check = checks.first(seen.db, quest=found.id)
    if as_json:
        print_json(view._asdict() | {"steps": steps, "check": check and check_data(check)})
    else:
        show(full_lines(view, steps, seen.today, width()) + (check_lines(check) if check else []))
