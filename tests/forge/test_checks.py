import pytest

from grind_core.tools.forge import FORGE_TOOLS
from grind_core.tools.quests import QUEST_TOOLS
from grind_core.vault.trust import set_trust_level
from tests.support.gate import Companion, User, git, needs_sandbox

pytestmark = needs_sandbox
CHECK = "ls passed"


@pytest.fixture
def checked(grind, db, project):
    def add(title, *more):
        set_trust_level(db, 3)
        id = grind("quest", "add", title, *more, "--json").json["id"]
        assert grind("quest", "check", id, "--run", CHECK, "--json").json["command"] == CHECK

    return add


def xp(grind):
    return grind("status", "--json").json["xp"]


def test_passing_is_what_completes_it(grind, checked, project):
    checked("Fix the bug")
    failed = grind("done", "fix")
    assert failed.status == 1 and "No such file" in failed.err and xp(grind) == 0
    (project / "passed").touch()
    assert grind("done", "fix", "--json").json["xp"] == 39


def test_attaching_needs_trust_and_removing_frees_the_quest(grind, db, checked):
    checked("Fix the bug"), set_trust_level(db, 1)
    for words in (["quest", "check", "fix"], ["forge", "add", "--at", "hourly"]):
        assert "Run `grind trust 3`, then this again" in grind(*words, "--run", "true").err
    refused = grind("done", "fix").err
    assert "did not run" in refused and "--remove` takes the check off" in refused
    grind("quest", "check", "fix", "--remove")
    assert grind("done", "fix", "--json").json["xp"] == 30


def test_no_timer_amount_or_last_step_goes_around_it(grind, checked, clock):
    checked("Practise daily", "--target", "10 min"), checked("Ship")
    grind("quest", "add", "Draft", "--parent", "ship")
    assert grind("done", "practise", "--amount", "5").status == 0
    assert grind("done", "practise", "--amount", "5").status == 1
    grind("start", "practise"), clock.advance(minutes=30)
    assert "passing its check" in grind("stop", "--done").err
    grind("stop"), grind("done", "draft")
    assert xp(grind) == 30 and grind("quest", "show", "ship", "--json").json["status"] == "open"


async def test_the_companion_must_pass_it_too(grind, db, project):
    grind("quest", "add", "Fix the bug")
    tools, user = (*QUEST_TOOLS, *FORGE_TOOLS), User(True)
    companion = Companion(db, project, 3, user, tools=tools)
    await companion.attach_check(quest="fix", command=CHECK)
    assert "only the user" in (await companion.attach_check(quest="fix", command="true")).output
    failed = await companion.complete_quest(quest="fix")
    assert failed.is_error and failed.outside and "No such file" in failed.output
    (project / "passed").touch()
    assert (
        await Companion(db, project, 3, tools=tools, ceiling=1).complete_quest(quest="fix")
    ).is_error
    assert "verified" in (await companion.complete_quest(quest="fix")).output
    assert [request.body for request in user.asked] == [CHECK]


def test_a_commit_runs_the_check(grind, checked, project, told):
    checked("Fix the bug")
    grind("forge", "add", "--commit", ".", "--complete", "fix")
    git(project, "commit", "--allow-empty", "-qm", "Try")
    assert told() == []
    (project / "passed").touch(), git(project, "commit", "--allow-empty", "-qm", "Fix")
    assert told() == ["Completed Fix the bug, +39 XP"]


def test_showing_a_quest_shows_its_check(grind, checked, project):
    checked("Fix the bug")
    assert f"Must pass\n  {CHECK}\n  in {project}" in grind("quest", "show", "fix").out
    assert grind("quest", "show", "fix", "--json").json["check"]["command"] == CHECK
    grind("quest", "check", "fix", "--remove")
    assert grind("quest", "show", "fix", "--json").json["check"] is None
