import json
from types import SimpleNamespace

import pytest

from grind_core.actions.reminders import take_reminders
from grind_core.forge.engine import Forge
from grind_core.forge.jobs import Crew
from grind_core.tools.forge import FORGE_TOOLS
from tests.support.gate import Companion
from tests.support.strict_api import Reply


async def test_in_twenty_minutes_at_ten_to_midnight_and_then_a_past_time(db, clock, tmp_path):
    clock.set("2027-01-04 23:50")
    companion = Companion(db, tmp_path, 1, tools=FORGE_TOOLS)
    result = await companion.remind(text="Bread", at="In 20 minutes")
    assert result.output == "Reminder 1 set for Tue 5 Jan 00:10."
    refused = await companion.remind(text="Bread", at="2024-03-01 10:00")
    assert refused.is_error and "It is now Mon 2027-01-04 23:50" in refused.output


def test_it_goes_off_once_at_its_time(grind, clock, told):
    assert "Mon 4 Jan 09:20" in grind("remind", "Stretch", "--at", "in 20 minutes").out
    clock.advance(minutes=19)
    assert told() == []
    clock.advance(minutes=1)
    assert (told(), told()) == (["Stretch"], [])
    assert "Stretch" not in grind("today").out


def test_asleep_through_a_job_and_a_reminder(grind, clock, told):
    grind("forge", "add", "--at", "daily at 07:00", "--notify", "Job", "--grace", "2h")
    grind("remind", "Pills", "--at", "tomorrow 8am")
    clock.set("2027-01-05 11:00")
    assert (told(), told()) == (["Pills (late: due Tue 5 Jan 08:00)"], [])
    assert [firing["status"] for firing in grind("forge", "log", "--json").json] == ["missed"]


def test_with_no_daemon_today_shows_what_was_missed_once(grind, clock, told):
    grind("remind", "Pills \x1b[2J[/]", "--at", "10am")
    grind("forge", "add", "--at", "daily at 10:00", "--log", "Tea", "--grace", "5m")
    clock.set("2027-01-04 12:00")
    assert grind("today", "--json").json["missed"][0]["late"] is True
    shown = grind("today").out
    assert "Pills \\x1b[2J[/]  Mon 4 Jan 10:00, late" in shown
    assert "1 rule did not run on time" in shown
    assert "Pills" not in grind("today").out and told() == []


def test_what_no_channel_took_shows_in_today(grind, clock, told, programs):
    programs.fail("notify-send"), programs.fail("osascript")
    grind("remind", "Pills", "--at", "10am")
    clock.set("2027-01-04 10:00")
    assert told() == [] and "Pills" in grind("today").out


def test_a_screen_is_handed_each_reminder_once(grind, db, clock, told):
    grind("remind", "Before", "--at", "10am"), grind("remind", "During", "--at", "11am")
    clock.set("2027-01-04 10:00"), told()
    clock.set("2027-01-04 11:00")
    opened = clock()
    told()
    assert [one.text for one in take_reminders(db, opened)] == ["During"]
    assert take_reminders(db, opened) == []


def test_quiet_hours_hold_all_but_the_urgent(grind, clock, told, configure):
    configure('quiet_hours = "10pm-7am"')
    assert "hold it until 07:00" in grind("remind", "Held", "--at", "23:00").out
    grind("remind", "Oven", "--at", "23:00", "--urgent")
    clock.set("2027-01-04 23:00")
    assert told() == ["Oven"]
    clock.set("2027-01-05 07:00")
    assert told() == ["Held (late: due Mon 4 Jan 23:00)"]


def test_snooze_repeat_and_cancel(grind, clock, told):
    grind("remind", "Water", "--at", "every weekday at 10am")
    clock.set("2027-01-04 10:00")
    assert told() == ["Water"]
    assert "10:10" in grind("remind", "--snooze", "last").out
    clock.advance(minutes=10)
    assert told() == ["Water"]
    assert "11:10" in grind("remind", "--snooze", "2", "--at", "1h").out
    grind("remind", "--cancel", "2")
    clock.set("2027-01-08 18:00")
    assert len(told()) == 1
    assert [one["due"] for one in grind("remind", "--json").json] == ["2027-01-11T10:00:00+00:00"]
    grind("remind", "--cancel", "1")
    assert grind("remind", "--json").json == []


def test_due_times_and_streaks_at_risk(grind, clock, told):
    for line in ("Call the dentist today 3pm", "Post it today 4pm", "Read daily"):
        grind("quest", "add", line)
    grind("done", "read", "--on", "yesterday"), grind("done", "post")
    clock.set("2027-01-04 15:00")
    assert told() == ["Call the dentist is due at 15:00"]
    clock.set("2027-01-04 20:00")
    assert (told(), told()) == (["Streaks at risk today: Read (1 day)"], [])
    grind("done", "read"), clock.set("2027-01-05 09:00"), grind("quest", "skip", "read")
    clock.set("2027-01-05 20:00")
    assert told() == []


def test_phone_and_webhook_with_a_retry(grind, clock, told, configure, hook, monkeypatch, home):
    monkeypatch.setenv("NTFY_TOKEN", "tk_0123456789")
    configure(
        f'webhook_url = "{hook.url}/hook"\nntfy_url = "{hook.url}/private-topic"\n'
        'ntfy_token = "${secret:NTFY_TOKEN}"'
    )
    grind("remind", "--at", "10am", "--", "-u <b>Café</b> \\n")
    clock.set("2027-01-04 10:00")
    hook.status = 503
    assert told() == ["-u &lt;b&gt;Café&lt;/b&gt; \\\\n"]
    assert "could not be sent" in grind("daemon", "status").out
    hook.status = 200
    clock.advance(minutes=1)
    assert (told(), told()) == ([], [])
    (_, headers, body), (_, _, posted) = hook.posts
    assert (headers["Authorization"], body) == ("Bearer tk_0123456789", "-u <b>Café</b> \\n")
    assert json.loads(posted)["text"] == body
    assert "503" in (log := grind("daemon", "logs").out) and "private-topic" not in log
    assert grind("remind", "--test", "--json").json == dict.fromkeys(["desktop", "ntfy", "webhook"])


def test_a_retry_waits_for_the_end_of_quiet_hours(grind, clock, told, configure, hook):
    configure(f'webhook_url = "{hook.url}/hook"\nquiet_hours = "22:00-07:00"')
    grind("remind", "Bins", "--at", "21:59"), grind("remind", "Oven", "--at", "21:59", "--urgent")
    clock.set("2027-01-04 21:59")
    hook.status = 503
    told()
    hook.status = 200
    clock.advance(hours=4), told()
    assert hook.texts == ["Oven"]
    clock.set("2027-01-05 07:00"), told()
    assert hook.texts == ["Oven", "Bins"]


def test_a_mistake_in_the_settings_is_told_and_stops_no_reminder(
    grind, db, clock, configure, hook, monkeypatch
):
    def wake():
        once = SimpleNamespace(is_set=iter([False, True]).__next__, wait=int)
        forge.run(once, Crew(), bool)

    forge, started = Forge(db), []
    monkeypatch.setattr(Crew, "start", lambda _, db, jobs: started.extend(jobs))
    configure(f'webhook_url = "{hook.url}/hook"'), grind("remind", "Pills", "--at", "10am"), wake()
    configure("quiet_hours = 7"), wake()
    clock.advance(hours=1), wake()
    assert "config.toml has a mistake" in hook.texts[0] and hook.texts[1:] == ["Pills"]
    assert not started and "quiet_hours" in grind("daemon", "status").out
    grind("remind", "Tea", "--at", "11am", "--json"), configure(""), clock.advance(hours=1), wake()
    assert [job.kind for job in started] == ["deliver"]


@pytest.mark.parametrize(
    ("at", "why"),
    [
        ("whenever", "Cannot read"),
        ("yesterday 5pm", "in the past"),
        ("today", "Give a time"),
        ("3x a week", "names no days"),
        ("every 5 seconds", "from a minute"),
    ],
)
def test_a_time_that_will_not_do(grind, clock, at, why):
    clock.advance(hours=1)
    assert why in grind("remind", "X", "--at", at).err
    assert grind("remind", "--json").json == []


@pytest.mark.parametrize(
    ("at", "due"),
    [
        ("20m", "04T09:20"),
        ("tonight", "04T20:00"),
        ("friday", "08T09:00"),
        ("every evening", "04T18:00"),
        ("every night at 10", "04T22:00"),
        ("*/15 * * * *", "04T09:15"),
    ],
)
def test_times_as_people_type_them(grind, at, due):
    assert grind("remind", "X", "--at", at, "--json").json["due"] == f"2027-01-{due}:00+00:00"


def test_undelivered_nudges_do_not_pile_up(grind, db, clock, told, configure):
    configure('desktop_notifications = false\nmorning_brief = "9:00"')
    grind("quest", "add", "Call today 10am")
    clock.advance(hours=1), told(), clock.advance(days=1)
    assert "Missed" not in grind("today").out and take_reminders(db, clock()) == []


def test_briefs_need_no_model(grind, clock, told, configure, model):
    configure('morning_brief = "7:30"\nevening_review = "9pm"\nstreak_warning = "off"')
    grind("quest", "add", "Read daily"), grind("quest", "add", "Pay rent tomorrow")
    assert (told(), told()) == (["Morning brief, Mon 4 Jan\nToday: Read"], [])
    grind("done", "read"), clock.set("2027-01-04 21:00")
    review = "Evening review, Mon 4 Jan\n1 done, +30 XP: Read\nTomorrow: Pay rent"
    assert told() == [review] and grind("brief").out.strip() == review
    clock.set("2027-01-05 15:00")
    assert told() == [] and model.requests == []


def test_a_worded_brief_falls_back_and_gives_up(grind, clock, told, configure, model):
    configure('morning_brief = "9:00"\nworded_briefs = true')
    model.script.append(Reply("A calm day."))
    assert told() == ["A calm day."]
    model.otherwise = lambda request: Reply(status=401)
    mornings = [clock.advance(days=1) or told() for _ in range(4)]
    assert all(said[0].startswith("Morning brief") for said in mornings)
    assert "failed 3 times" in mornings[2][1] and len(model.requests) == 4


@pytest.mark.parametrize("schedule", ["daily at 10:00", "0 10 * * *"])
def test_a_repeat_that_was_slept_through_speaks_of_its_last_turn(grind, clock, told, schedule):
    grind("remind", "Pills", "--at", schedule)
    clock.set("2027-01-08 10:00")
    assert told() == ["Pills"]
    clock.set("2027-01-12 09:00")
    assert told() == ["Pills (late: due Mon 11 Jan 10:00)"]
    clock.set("2027-01-15 12:00")
    assert "Pills  Fri 15 Jan 10:00, late" in grind("today").out
    assert "Pills" not in grind("today").out and told() == []


@pytest.mark.parametrize("schedule", ["daily at 10:00", "0 10 * * *"])
def test_a_repeat_goes_by_the_clock_after_a_journey(grind, clock, told, configure, schedule):
    grind("remind", "Pills", "--at", schedule)
    configure('timezone = "America/New_York"'), clock.set("2027-01-04 10:00")
    assert told() == []
    clock.set("2027-01-04 15:00")
    assert told() == ["Pills"]
    configure('timezone = "Europe/Berlin"'), clock.set("2027-01-05 11:00")
    assert told() == ["Pills (late: due Tue 5 Jan 10:00)"]
    grind("remind", "--snooze", "1", "--at", "1h"), told(), clock.advance(hours=1)
    assert told() == ["Pills"]


def test_snoozing_one_that_is_yet_to_come_puts_it_off(grind):
    grind("remind", "Call", "--at", "tomorrow 5pm")
    assert "Tue 5 Jan 18:00" in grind("remind", "--snooze", "1", "--at", "1h").out


def test_a_reminder_with_no_time_asks_for_one(grind):
    assert "Say when with --at" in grind("remind", "Call", "tomorrow").err
    assert "--cancel ID" in grind("remind", "cancel", "2").err


def test_a_snoozed_due_time_is_dropped_once_its_quest_is_done(grind, clock, told):
    grind("quest", "add", "Call today 3pm"), grind("quest", "add", "Post today 3pm")
    clock.set("2027-01-04 15:00"), told()
    grind("remind", "--snooze", "1"), grind("remind", "--snooze", "2"), grind("done", "call")
    clock.advance(minutes=10)
    assert told() == ["Post is due at 15:00"]
