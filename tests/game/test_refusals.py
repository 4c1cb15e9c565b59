import pytest


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("done taxes --amount 5", "takes no amount"),
        ("quest edit taxes --type daily --repeat none", "A daily repeats"),
        ("quest edit taxes --after taxes", "cannot wait for itself"),
        ("quest skip taxes", "does not repeat"),
        ("stop --at soonish", "Try 18:30"),
        ("review --on thu..sat", "one day"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(player, command, says):
    player.add("Taxes friday")
    player.do("start", "taxes")
    assert says in player.refused(*command.split())


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("rewards add Cake --cost 4.5", "'4.5' is not a whole number"),
        ("rewards --json list", "grind rewards list --json"),
        ("review month", "'SPAN': 'month' is not"),
    ],
)
def test_wrong_usage_is_put_plainly(grind, command, says):
    ran = grind(*command.split())
    assert ran.status == 2 and says in ran.err


def test_any_length_of_history_can_be_asked_for(player):
    player.add("Taxes")
    assert "Added Taxes" in player.do("history", "-n", 10**30)
    assert player.run("quest", "--json").json[0]["title"] == "Taxes"


def test_a_bug_report_holds_no_key(grind, monkeypatch):
    def fail(seen):
        raise RuntimeError("sk-a-key-that-must-not-show")

    monkeypatch.delenv("GRIND_DEBUG")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-a-key-that-must-not-show")
    monkeypatch.setattr("grind_cli.commands.status.status", fail)
    said = grind("status").err
    assert "hit a bug" in said and "must-not-show" not in said
