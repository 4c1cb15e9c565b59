import os
import shutil
import subprocess
import time
from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grind_core.actions import repositories
from grind_core.actions.timetables import next_after, parse_timetable
from grind_core.forge import engine, firing
from grind_core.forge.engine import Forge
from grind_core.game.days import Calendar
from grind_core.game.phrases.when import Present
from grind_core.tools.forge import FORGE_TOOLS
from grind_core.vault.rules import Shift, firings, shifts
from grind_core.vault.trust import set_trust_level, trust_log
from tests.support.forge import calls
from tests.support.gate import Companion, User, git, needs_sandbox
from tests.support.strict_api import Reply


@pytest.fixture
def rule(grind):
    return lambda *words: grind("forge", "add", *words, "--json").json


@pytest.fixture
def fired(grind):
    return lambda *which: [one["status"] for one in grind("forge", "log", *which, "--json").json]


@pytest.fixture
def commit(project, clock, monkeypatch):
    def make(subject, *more):
        monkeypatch.setenv("GIT_COMMITTER_DATE", clock().isoformat())
        git(project, "commit", "--allow-empty", "-qm", subject, *more)

    git(project, "reflog", "expire", "--expire=all", "--all")  # the first was on the real clock
    return make


def touch(path):
    """Later than whatever came before, however coarse the file system's clock."""
    path.write_text("x")
    os.utime(path, (time.time() + 0.1,) * 2)


@pytest.mark.parametrize("schedule", ["daily at 09:00", "0 9 * * *"])
def test_new_york_run_by_hand_before_the_clocks_change(grind, rule, clock, configure, schedule):
    configure('timezone = "America/New_York"')
    clock.set("2027-03-13 15:00")
    rule("--at", schedule, "--log", "Tea")
    assert grind("forge", "run", "1", "--json").json[0]["status"] == "done"
    grind("forge", "tick")
    assert grind("forge", "list", "--json").json[0]["next"] == "2027-03-14T09:00:00-04:00"


@settings(max_examples=60)
@given(
    st.sampled_from(["daily at 02:30", "30 2 * * *", "30 1 * * *", "daily at 01:30"]),
    st.sampled_from(["America/New_York", "Europe/Berlin", "Australia/Lord_Howe"]),
    st.sampled_from([(3, 12), (3, 26), (4, 2), (10, 1), (10, 29), (11, 5)]),
)
def test_a_daily_time_comes_once_a_day_through_clock_changes(phrase, zone, start):
    calendar, moment = Calendar(ZoneInfo(zone)), datetime(2027, *start, tzinfo=UTC)
    timetable = parse_timetable(phrase, Present(calendar, moment))
    days = [calendar.day_of(moment := next_after(timetable, moment, calendar)) for _ in range(6)]
    assert [(day - days[0]).days for day in days] == list(range(6))


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["--at", "0 9 30 2 *"], "can never fire"),
        (["--at", "2024-01-01 9am"], "in the past"),
        (["--at", "daily at 8am until today"], "never comes round"),
        (["--at", "RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"], "never falls"),
        (["--commit", "/"], "not a git repository"),
        (["--file", ""], "Give a path"),
        (["--commit", "no/such"], "does not exist"),
        (["--file", "no/such/file"], "does not exist"),
        (["--file", "*.{md,txt}"], "takes no {a,b}"),
        (["--file", "day-?.md"], "needs a `*`"),
        (["--file", "**/.env*"], "a rule ignores"),
        (["--event", "rain"], "not a game event"),
        (["--process", "/usr/bin/anki"], "name alone"),
        (["--at", "hourly", "--matching", "x"], "only with a commit or event"),
    ],
)
def test_a_rule_that_can_never_fire_is_refused(grind, words, why):
    assert why in grind("forge", "add", *words, "--notify", "Hi").err
    assert grind("forge", "list", "--json").json == []


def test_a_schedule_fires_once_within_its_grace(grind, rule, fired, clock, told):
    rule("--at", "every 30 minutes", "--notify", "Stand up")
    rule("--at", "today 10am", "--add", "Tidy up today !easy")
    clock.set("2027-01-04 11:10")
    assert (told(), told()) == (["Stand up"], [])
    assert (fired("1"), fired("2")) == (["missed", "done"], ["done"])
    assert [quest["title"] for quest in grind("quest", "list", "--json").json] == ["Tidy up"]
    assert grind("forge", "list", "--json").json[1]["status"] == "ended"


def test_commits_by_the_user_complete_with_proof(grind, rule, fired, commit, project, clock, told):
    grind("quest", "add", "Write code daily")
    commit("Before the rule")
    rule("--commit", ".", "--complete", "write code")
    commit("Theirs", "--author", "Other <other@example.com>")
    commit("Theirs, amended", "--amend")
    git(project, "checkout", "-qb", "side")
    assert told() == [] and fired() == []
    commit("Mine"), commit("Mine again")
    clock.advance(days=1)
    assert (told(), told()) == (["Completed Write code, +39 XP"], [])
    assert fired() == ["done", "skipped"]
    assert grind("today", "--json").json["done"] == []  # it went to the day of the commit
    assert "1.3 verified" in grind("history").out


def test_busy_work_in_git_does_not_slow_the_watch(db, rule, fired, commit, monkeypatch):
    timer = SimpleNamespace(wall=0, cpu=0, tzset=time.tzset, tzname=time.tzname)
    timer.monotonic, timer.thread_time = lambda: timer.wall, lambda: timer.cpu
    read = repositories.own_commits

    def read_at_a_cost(repository):
        timer.cpu += 0.01
        return read(repository)

    monkeypatch.setattr(engine, "time", timer)
    monkeypatch.setattr(repositories, "own_commits", read_at_a_cost)
    rule("--commit", ".", "--log", "{what}")
    forge = Forge(db)
    for number in range(1, 5):
        commit(f"Step {number}")
        timer.wall += engine.WAKE_SECONDS
        forge.wake()
        assert len(fired()) == number


def test_a_commit_dated_ahead_hides_no_others(rule, commit, clock, told):
    rule("--commit", ".", "--notify", "{what}")
    clock.advance(days=300), commit("Ahead"), clock.advance(days=-300)
    assert told() == ["Ahead"]
    commit("Now")
    assert (told(), told()) == (["Now"], [])


def test_weeks_of_work_in_one_go_are_no_runaway(grind, rule, fired, clock, told, monkeypatch):
    monkeypatch.setattr(firing, "MOST_AN_HOUR", 2)
    rule("--event", "added", "--log", "Planned {what}"), rule("--event", "added", "--notify", "Hi")
    for number in range(4):
        grind("quest", "add", f"Errand {number}"), clock.advance(days=1)
    told()
    assert (fired("1"), fired("2")) == (["done"] * 4, ["done", "done", "skipped"])
    for number in range(4):
        grind("quest", "add", f"Chore {number}")
    assert "Rule 1 is paused" in told()[0]


def test_a_clock_that_was_wrong_silences_no_schedule(db, rule, fired, clock):
    rule("--at", "daily at 10:00", "--log", "Tea")
    forge = Forge(db)
    for moment in ("2031-05-05 10:00", "2027-01-04 09:30", "2027-01-04 10:00"):
        clock.set(moment), forge.wake()
    assert fired() == ["missed", "done", "done"]


def test_a_running_daemon_follows_a_change_of_zone(db, rule, fired, clock, configure):
    rule("--at", "daily at 12:00", "--log", "Lunch")
    (forge := Forge(db)).wake()
    configure('timezone = "Europe/Berlin"'), forge.wake()
    clock.set("2027-01-04 11:00"), forge.wake()
    assert fired() == ["done"]


def test_a_rule_that_breaks_holds_up_nothing_else(grind, rule, clock, told, monkeypatch):
    rule("--process", "anki", "--log", "Study"), grind("remind", "Pills", "--at", "10am")
    monkeypatch.setattr("psutil.process_iter", lambda: int("odd"))
    clock.advance(hours=1)
    assert told() == ["Pills"] and "cannot see anki" in grind("daemon", "status").out


def test_a_file_dated_ahead_hides_no_change_to_it(rule, told, project):
    os.utime(project / "a.txt", (time.time() + 10**8,) * 2)
    rule("--file", "a.txt", "--notify", "Changed")
    touch(project / "a.txt")
    assert told() == ["Changed"]


def test_a_question_that_was_withdrawn_is_not_announced(
    grind, db, rule, clock, told, configure, project
):
    set_trust_level(db, 3), rule("--at", "today 11pm", "--run", "rm -r old")
    configure('quiet_hours = "22:00-07:00"'), clock.set("2027-01-04 23:00")
    assert told() == [] and grind("inbox", "--json").json
    grind("forge", "remove", "1"), clock.advance(hours=9)
    assert told() == []


def test_a_rule_whose_quest_is_deleted_says_so(grind, rule, commit, told):
    grind("quest", "add", "Write code daily")
    rule("--commit", ".", "--complete", "write code")
    grind("quest", "rm", "write code")
    assert "its quest is deleted" in grind("forge").out
    commit("One"), commit("Two")
    assert told() == ['Rule 1 has ended: it completes "Write code", and its quest is deleted.']
    grind("undo"), grind("forge", "resume", "1"), commit("Three")
    assert told() == ["Completed Write code, +39 XP"]


@needs_sandbox
async def test_a_commit_by_the_companion_is_not_the_users(grind, db, rule, fired, project):
    rule("--commit", ".", "--log", "Commit: {what}")
    made = await Companion(db, project, 4).bash(command="git commit --allow-empty -m Bot")
    assert not made.is_error
    git(project, "commit", "--allow-empty", "-qm", "Fix #tag")
    Forge(db).tick()
    assert fired() == ["done"] and "Logged Commit: Fix #tag" in grind("history").out


def test_a_changed_file(grind, rule, fired, project, clock, told):
    grind("quest", "add", "Journal daily")
    (project / "notes/2027").mkdir(parents=True)
    rule("--file", "notes/**/*.md", "--complete", "journal")
    touch(project / "notes/2027/photo.png"), touch(project / "notes/.draft.md")
    assert told() == []
    touch(project / "notes/2027/monday.md")
    assert (told(), told()) == (["Completed Journal, +39 XP"], [])
    shutil.rmtree(project / "notes")
    clock.advance(hours=1), told()
    assert "cannot see" in grind("daemon", "status").out


@pytest.mark.parametrize(
    ("pattern", "other", "match"),
    [
        ("**/journal.md", "a/old-journal.md", "journal.md"),
        ("**/a/*.md", "a/b/x.md", "a/x.md"),
        ("*/**", "x.md", "a/b/x.md"),
        ("**.md", "a/x.txt", "a/b/x.md"),
    ],
)
def test_a_pattern_matches_whole_names(rule, told, tmp_path, pattern, other, match):
    (tmp_path / "notes/a/b").mkdir(parents=True)
    rule("--file", tmp_path / "notes" / pattern, "--notify", "Changed")
    touch(tmp_path / "notes" / other)
    assert told() == []
    touch(tmp_path / "notes" / match)
    assert told() == ["Changed"]


def test_what_a_killed_worker_wrote_is_not_the_users(db, rule, fired, project, told):
    rule("--file", ".", "--log", "Wrote")
    shifts.add(db, Shift(0, "folder-1", str(project), (), time.time()))
    touch(project / "a.txt"), told()
    assert fired() == []


def test_a_running_process(rule, fired, told, tmp_path):
    rule("--process", "Flashcards", "--notify", "{what} is open")
    rule("--process", "flashcards", "--lasting", "20m", "--log", "Study")
    (tmp_path / "flashcards").symlink_to(shutil.which("cat"))
    assert told() == []
    for _ in range(2):
        with subprocess.Popen([tmp_path / "flashcards"], stdin=subprocess.PIPE):
            assert (told(), told()) == (["Flashcards is open"], [])
    assert fired("2") == []


def test_game_events(grind, rule, told):
    rule("--event", "completed", "--matching", "RUN", "--notify", "Stretch after {what}")
    rule("--event", "level up", "--notify", "You reached {what}")
    grind("quest", "add", "Run daily !epic"), grind("quest", "add", "Swim !epic")
    grind("done", "run")
    assert told() == ["Stretch after Run"]
    grind("undo"), grind("done", "run"), grind("done", "swim")
    assert told() == ["You reached level 2"]


def test_rules_cannot_set_each_other_off_without_end(grind, rule, fired, told):
    rule("--event", "logged", "--add", "Follow up")
    rule("--event", "added", "--log", "Planned")
    grind("log", "Start")
    told(), told()
    assert (fired("1"), fired("2")) == (["done", "skipped"], ["done"])


@needs_sandbox
def test_a_command_that_changes_what_it_watches(grind, db, rule, fired, project, clock, told):
    set_trust_level(db, 3)
    rule("--file", ".", "--run", "sleep 0.12; echo x >> built")
    touch(project / "a.txt")
    for _ in range(3):
        told(), clock.advance(minutes=2)
    assert fired() == ["done", "skipped"] and (project / "built").read_text() == "x\n"


def test_pause_resume_test_and_remove(grind, rule, fired, clock, told):
    grind("quest", "add", "Tea daily")
    rule("--at", "hourly", "--complete", "tea")
    assert "already does that" in grind("forge", "add", "--at", "hourly", "--complete", "tea").err
    trial = grind("forge", "test", "1", "--json").json
    assert "Mon 4 Jan 10:00" in trial["trigger"] and "Completed Tea, +30 XP" in trial["action"]
    grind("forge", "pause", "1"), clock.advance(minutes=90), told(), grind("forge", "resume", "1")
    assert told() == [] and fired() == [] and grind("status", "--json").json["xp"] == 0
    grind("forge", "remove", "1")
    assert "no rule 1" in grind("forge", "log", "1").err


def test_a_rule_that_asks_says_if_there_is_no_model(grind):
    assert "No model is connected" in grind("forge", "add", "--at", "hourly", "--ask", "Hi").err


def test_a_job_that_always_gets_401_pauses_and_says_so(grind, rule, fired, clock, told, model):
    rule("--at", "hourly", "--ask", "Plan my hour")
    model.otherwise = lambda request: Reply(status=401)
    said = [text for _ in range(5) for text in clock.advance(hours=1) or told()]
    assert fired() == ["failed"] * 3 and len(model.requests) == 3
    assert len(said) == 1 and "Rule 1 is paused: it failed 3 times in a row" in said[0]


def test_the_companion_answers_with_no_more_trust_than_the_rule(db, rule, clock, told, model):
    rule("--at", "hourly", "--ask", "Plan my hour")
    set_trust_level(db, 4)
    again = {"trigger": "schedule", "watch": "hourly", "action": "notify", "task": "More"}
    model.script.extend([calls("bash", command="ls"), calls("draft_rule", **again), Reply("Rest.")])
    clock.advance(hours=1)
    assert told() == ["Rest."]
    sent = str(model.requests[-1].body)
    assert "the level here is 1" in sent and "cannot set up rules" in sent


def test_seven_idle_days_make_no_model_call(grind, db, rule, clock, model, configure):
    configure('morning_brief = "7:00"\nevening_review = "21:00"')
    grind("quest", "add", "Read daily"), rule("--at", "daily at 9:30", "--notify", "Hi")
    forge, kinds = Forge(db), set()
    for _ in range(7 * 48):
        clock.advance(minutes=30)
        kinds |= {job.kind for job in forge.wake() or ()}
    assert kinds == {"deliver"} and len(firings.all(db)) == 7
    assert grind("forge", "tick").status == 0 and model.requests == []


async def test_a_drafted_command_needs_what_bash_needs(grind, db, project):
    script = {"trigger": "schedule", "watch": "hourly", "action": "run", "task": "sh backup.sh"}
    denied = {"permissions": {"deny": ["bash"]}}
    for level, user, given_settings, why in (
        (4, User(True), denied, "deny rule bash"),
        (2, User(True), None, "needs trust level 3"),
        (3, None, None, "nobody is here"),
        (3, User(False), None, "said no"),
    ):
        companion = Companion(db, project, level, user, tools=FORGE_TOOLS, settings=given_settings)
        assert why in (await companion.draft_rule(**script)).output
    assert grind("forge", "list", "--json").json == []
    companion = Companion(db, project, 3, user := User(True), tools=FORGE_TOOLS)
    assert not (await companion.draft_rule(**script)).is_error
    assert user.asked[0].body == "sh backup.sh" and "kept to run" in user.asked[0].notes[0]


async def test_other_drafts_need_only_what_they_touch(db, project):
    advisor = Companion(db, project, 1, tools=FORGE_TOOLS)
    for trigger, watch in (("file", "a.txt"), ("commit", "."), ("process", "anki")):
        result = await advisor.draft_rule(trigger=trigger, watch=watch, action="log", task="X")
        assert "needs trust level 2" in result.output
    hourly = {"trigger": "schedule", "watch": "hourly", "task": "X"}
    assert "next Mon" in (await advisor.draft_rule(**hourly, action="notify")).output
    assert "off until the user" in (await advisor.draft_rule(**hourly, action="ask")).output


@needs_sandbox
def test_a_stored_command_meets_the_gate_each_time(
    grind, db, rule, fired, project, clock, told, configure
):
    command = ("--at", "hourly", "--run", "echo x >> ran")
    assert "needs trust level 3" in grind("forge", "add", *command).err
    set_trust_level(db, 3), rule(*command)
    clock.advance(hours=1), told()
    configure('[permissions]\nask = ["bash(echo *)"]')
    clock.advance(hours=1)
    assert told() == ["Rule 1 needs approval for bash: grind inbox"]
    assert "echo x >> ran" in grind("inbox").out and "1 question" in grind("today").out
    assert "each time" in grind("inbox", "yes", "1", "--always").err
    grind("inbox", "yes", "1"), told()
    set_trust_level(db, 2), clock.advance(hours=1), told()
    assert fired() == ["done", "done", "failed"] and (project / "ran").read_text() == "x\nx\n"


@needs_sandbox
def test_a_stored_approval_is_exact_and_is_not_counted_again(
    grind, db, rule, fired, project, clock, told
):
    set_trust_level(db, 3)
    rule("--at", "hourly", "--run", 'for f in *.txt; do echo "$(cat $f)" > copy; done')
    rule("--at", "hourly", "--run", "rm -r old")
    for _ in range(2):
        clock.advance(hours=1), told()
    assert (fired("1"), fired("2")) == (["done", "done"], ["waiting", "skipped"])
    assert [entry.outcome for entry in trust_log(db, 50)].count("approved") == 2


def test_a_command_cut_off_by_a_crash_is_not_run_again(grind, db, rule, project, clock, told):
    set_trust_level(db, 3), rule("--at", "hourly", "--run", "touch ran")
    clock.advance(hours=1), Forge(db).tick()
    firings.update(db, firings.get(db, 1), status="running")
    told()
    assert "outcome is unknown" in grind("forge", "log").out and not (project / "ran").exists()
