import threading

import pytest

from grind_core.actions.turn import Look
from grind_core.forge.delegation import stop_delegation
from grind_core.game.days import Calendar
from grind_core.vault import open_vault
from grind_core.vault.trust import set_trust_level
from tests.support.chat import MODELS
from tests.support.forge import Worker, calls, eventually, finish, plan
from tests.support.gate import needs_sandbox
from tests.support.strict_api import Call, Reply


@pytest.fixture
def delegated(grind, db, project, model):
    def start(scripts, *options, level=4):
        set_trust_level(db, level)
        if not grind("quest", "list", "--json").json:
            grind("quest", "add", "Goal")
        assert grind("delegate", "goal", *options).status == 0
        return Worker(model, scripts)

    return start


def state(grind):
    found = grind("delegate", "goal", "--status", "--json").json
    return found["status"], {step["title"]: step["state"] for step in found["steps"]}


def test_steps_go_in_order_with_earlier_results_and_earn_nothing(grind, delegated, told):
    grind("quest", "add", "Goal"), grind("quest", "add", "Read daily")
    worker = delegated(
        {
            "plan Goal": [plan({"title": "A"}, {"title": "B", "after": [1], "details": "Briefly"})],
            "A": [calls("complete_quest", quest="read"), finish("The port is 8123")],
            "B": [finish()],
        }
    )
    (report,) = told()
    assert worker.order() == ["plan Goal", "A", "A", "B"]
    assert "The port is 8123" in worker.sent("B")[0] and "Briefly" in worker.sent("B")[0]
    assert report.startswith('"Goal" is done. The companion did 2 steps')
    assert grind("status", "--json").json["xp"] == 0 and "by delegate" in grind("history").out
    assert grind("today", "--json").json["items"][0]["title"] == "Read"


def test_up_to_three_at_once_where_they_cannot_collide(grind, delegated, told, project):
    together = threading.Barrier(3)

    def met():
        together.wait(30)
        return finish()

    writes = {"A": ["docs"], "Inside A": ["docs/x"], "B": ["b"], "C": [], "D": ["d"], "Alone": None}
    steps = [{"title": title, "writes": paths} for title, paths in writes.items()]
    scripts = {title: [met if title in "ABC" else finish()] for title in writes}
    scripts["D"] = [
        calls("write_file", path="b", content="x"),
        calls("bash", command="touch b"),
        finish(),
    ]
    worker = delegated({"plan Goal": [plan(*steps)]} | scripts)
    told()
    assert set(worker.order()[1:4]) == {"A", "B", "C"} and worker.order()[-1] == "Alone"
    assert (
        worker.sent("D")[-1].count("other steps run beside") == 2 and not (project / "b").exists()
    )
    assert state(grind)[0] == "done"


def test_it_retries_then_replans_then_reports(grind, delegated, told):
    failing = [finish("No such host", done=False), Reply("I give up.")]
    worker = delegated(
        {
            "plan Goal": [plan({"title": "A"}, {"title": "Last", "after": [1]}, {"title": "Free"})],
            "plan A": [plan({"title": "B"})],
            "plan B": [plan({"title": "C"})],
            "Free": [finish()],
            "Last": [finish()],
            "A": failing,
            "B": failing,
            "C": [*failing, finish()],
        }
    )
    (report,) = told()
    order = [name for name in worker.order() if name != "Free"]
    assert order == ["plan Goal", "A", "A", "plan A", "B", "B", "plan B", "C", "C"]
    assert "No such host" in worker.sent("A")[1] and "I give up" in worker.sent("plan A")[0]
    assert "has stopped" in report and state(grind)[1]["Free"] == "done"
    grind("delegate", "goal"), told()
    assert state(grind)[0] == "done"


@pytest.mark.parametrize(
    ("setting", "options", "why"),
    [("delegate_max_requests = 3", (), "3 requests"), ("", ("--budget", "0.5"), "budget of $0.50")],
)
def test_the_budget_stops_it(delegated, told, configure, setting, options, why):
    configure(setting)
    dear = [calls("glob", pattern=f"*{n}") for n in range(9)]
    for reply in dear:
        reply.prompt_tokens = 120_000
    worker = delegated({"plan Goal": [plan({"title": "A"})], "A": dear}, *options)
    assert why in told()[0] and len(worker.asked) <= 4


def test_a_provider_that_refuses_stops_it_without_replanning(delegated, told, model):
    delegated({})
    model.otherwise = lambda request: Reply(status=401)
    assert "has stopped" in told()[0] and len(model.requests) == 2


def test_an_approval_covers_only_what_was_shown(grind, delegated, told, project):
    edit = calls("edit_file", path="a.txt", old_text="one", new_text="1")
    steps = [
        calls("read_file", path="a.txt"),
        edit,
        calls("write_file", path="b", content=""),
        finish(),
    ]
    worker = delegated({"plan Goal": [plan({"title": "A"})], "A": steps}, level=3)
    assert "needs approval for edit_file" in told()[0]
    assert told() == [] and state(grind) == ("working", {"A": "needs approval"})
    grind("inbox", "yes", "1"), told()
    grind("inbox", "no", "2", "Not", "that", "file"), told()
    assert (project / "a.txt").read_text() == "1\ntwo\n" and not (project / "b").exists()
    assert "Not that file" in worker.sent("A")[-1] and state(grind)[0] == "done"
    assert grind("inbox", "--json").json == []


@needs_sandbox
def test_it_asks_again_if_more_would_be_lost(grind, delegated, told, project):
    (project / "old").mkdir(), (project / "old/one").touch()
    delegated(
        {"plan Goal": [plan({"title": "A"})], "A": [calls("bash", command="rm -r old")]}, level=3
    )
    told(), (project / "old/precious").touch(), grind("inbox", "yes", "1"), told()
    assert (project / "old/precious").exists() and len(grind("inbox", "--json").json) == 1
    grind("delegate", "goal", "--stop")
    assert grind("inbox", "--json").json == [] and told() == []


@pytest.mark.parametrize("wire", MODELS)
def test_a_resumed_conversation_is_valid_on_each_wire(
    grind, db, project, model, told, monkeypatch, wire
):
    monkeypatch.setenv("GRIND_MODEL", MODELS[wire])
    set_trust_level(db, 3), grind("quest", "add", "Goal"), grind("delegate", "goal")
    both = [Call("write_file", {"path": name, "content": name}) for name in "xy"]
    model.script.extend([plan({"title": "A"}), Reply("", "Hm.", both), finish()])
    told(), grind("inbox", "yes", "1")
    assert "is done" in told()[0] and len(model.requests) == 3
    assert (project / "x").exists() and not (project / "y").exists()


def test_it_waits_for_a_step_that_is_the_users(grind, delegated, told):
    steps = plan({"title": "Sign", "for_user": True}, {"title": "File", "after": [1]})
    delegated({"plan Goal": [steps], "File": [finish()]})
    assert (told(), told()) == (['"Goal" waits for you: Sign'], [])
    grind("done", "sign")
    assert "is done" in told()[0] and grind("status", "--json").json["xp"] == 30


@needs_sandbox
def test_the_users_own_steps_and_checks_hold(grind, db, delegated, told):
    set_trust_level(db, 4)
    grind("quest", "add", "Goal"), grind("quest", "add", "Build", "--parent", "goal")
    (
        grind("quest", "check", "build", "--run", "ls built"),
        grind("quest", "check", "goal", "--run", "true"),
    )
    worker = delegated({"Build": [finish(), calls("bash", command="touch built"), finish()]})
    assert "already delegated" in grind("delegate", "build").err
    told()
    assert "No such file" in worker.sent("Build")[1] and state(grind) == ("done", {"Build": "done"})


def test_what_cannot_be_delegated(grind):
    grind("quest", "add", "Read daily"), grind("quest", "add", "Goal")
    assert "repeats" in grind("delegate", "read").err
    assert "needs a model" in grind("delegate", "goal").err


def test_it_says_what_it_cannot_do_and_where_it_goes_on(grind, db, project, model, monkeypatch):
    grind("quest", "add", "Goal")
    assert "level 1 it can write no file" in grind("delegate", "goal").err
    grind("delegate", "goal", "--stop"), set_trust_level(db, 3)
    (project / "other").mkdir(), monkeypatch.chdir(project / "other")
    said = grind("delegate", "goal").err
    assert f"It goes on in {project}, where it began" in said and "trust" not in said


def stop_goal(clock):
    with open_vault(clock=clock) as other:
        stop_delegation(Look(other, Calendar()), "goal")


def test_being_stopped_is_no_failure_of_a_step(grind, clock, delegated, told):
    def stop():
        stop_goal(clock)
        return Reply("Work", events_before_cut=1, stall=True)

    worker = delegated({"plan Goal": [plan({"title": "A"})], "A": [stop, stop, finish()]})
    for _ in range(2):
        assert told() == [] and state(grind) == ("stopped", {"A": "begun"})
        grind("delegate", "goal")
    assert "is done" in told()[0] and "attempt failed" not in worker.sent("A")[-1]


@needs_sandbox
def test_a_stop_during_an_approved_command_ends_the_step(grind, clock, delegated, told, project):
    steps = [calls("bash", command="touch began; sleep 50"), finish()]
    worker = delegated({"plan Goal": [plan({"title": "A"})], "A": steps}, level=3)
    told(), grind("inbox", "yes", "1")
    user = threading.Thread(
        target=lambda: eventually((project / "began").exists) and stop_goal(clock)
    )
    user.start(), told(), user.join()
    assert worker.order() == ["plan Goal", "A"] and state(grind) == ("stopped", {"A": "begun"})
