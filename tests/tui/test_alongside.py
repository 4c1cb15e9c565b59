"""Reminders, the inbox, checks, the user's own commands, sub-agents and the checklist."""

import json

import pytest

from grind_core.actions import reminders
from grind_core.actions.checks import attach_check, checkable
from grind_core.actions.turn import Look, load_calendar
from grind_core.agent import events
from grind_core.extensions import game_hooks
from grind_core.forge.inbox import Desk, Parked
from grind_core.tools.approval import ApprovalRequest
from grind_core.vault import backups
from grind_core.vault.trust import set_trust_level
from grind_tui import alongside
from grind_tui.widgets.transcript.scribe import Scribe
from tests.support.extensions import wait_for_game_hooks
from tests.support.gate import needs_sandbox


async def test_a_reminder_shows_on_any_page_and_can_be_snoozed(using, db, clock, grind):
    async with using() as user:
        await user.press("f2")
        calendar = user.app.session.calendar
        reminder = reminders.set_reminder(Look(db, calendar), "Stretch [b]now", "09:05")
        clock.advance(minutes=5)
        reminders.raise_reminder(db, calendar, reminder)
        await user.see("Reminder", "Stretch [b]now")
        await user.press("f1")
        await user.send("/snooze 20m")
        await user.see("Snoozed until", "09:25")
        await user.send("/inbox")
        await user.see("No questions are waiting.")


async def test_a_question_from_a_background_job_is_announced_and_answered(using, db):
    request = ApprovalRequest(
        "1", "1", "bash", {}, "rule", "make", "it runs a command", "command", "make", (), (), False
    )
    async with using() as user:
        with pytest.raises(Parked):
            await Desk(db, "job 1", "Nightly build")(request)
        await user.see("/inbox has 1 question")
        await user.send("/inbox")
        await user.approval()
        await user.see("Allow bash for rule?", "│ make")
        await user.press("y")
        await user.see("No questions are waiting.")
    assert (await Desk(db, "job 1", "Nightly build")(request)).choice == "once"


@needs_sandbox
async def test_a_quest_with_a_check_is_done_only_when_that_passes(using, db, add, grind, tmp_path):
    set_trust_level(db, 3)
    add("Ship it")
    seen = Look(db, load_calendar())
    attach_check(seen, checkable(seen, "ship"), "test -e shipped", tmp_path, approved=True)
    async with using() as user:
        await user.send("/done ship")
        await user.see("✗")
        assert grind("quest", "show", "ship", "--json").json["status"] == "open"
        (tmp_path / "shipped").touch()
        await user.send("/done ship")
        await user.see("✓ Ship it")


async def test_a_quests_details_show_its_check(using, db, add, tmp_path):
    set_trust_level(db, 3)
    add("Ship it")
    seen = Look(db, load_calendar())
    attach_check(seen, checkable(seen, "ship"), "make test", tmp_path, approved=True)
    async with using() as user:
        await user.press("f3", "i")
        await user.see("Must pass", "make test")


async def test_a_report_is_not_called_a_reminder(using, db):
    async with using() as user:
        report = reminders.tell(db, "report", "The site is done.\n✓ Publish")
        reminders.raise_reminder(db, user.app.session.calendar, report)
        await user.see("Report · esc closes", "Report: The site is done.", "✓ Publish")


async def test_a_markdown_command_is_offered_and_sent(using, api, home):
    (home / "commands").mkdir()
    (home / "commands/standup.md").write_text("Write my standup about $ARGUMENTS")
    async with using() as user:
        await user.type("/standu")
        await user.press("tab")
        await user.say("the launch")
        await user.see("❯ /standup the launch")
    assert "standup about the launch" in json.dumps(api.requests[-1].body["messages"])


async def test_a_sub_agent_has_one_line_and_a_checklist_has_its_boxes(using):
    items = [{"text": "Look", "status": "done"}, {"text": "Mend", "status": "doing"}]
    async with using() as user:
        scribe = Scribe(user.chat.transcript.blocks)
        for event in (
            events.ToolCalled("1", "checklist", {}),
            events.ToolReturned("1", "checklist", "", False, {"kind": "checklist", "items": items}),
            events.SubAgentProgress("a", "explorer", "started", 0, "Find the bug"),
            events.SubAgentProgress("a", "explorer", "done", 3, "Found it"),
        ):
            scribe.hear(event)
        user.chat.transcript.to_the_end()
        await user.see("✓ Look", "▶ Mend", "● explorer  Found it", "3 steps")
        assert "Find the bug" not in user.text


async def test_a_reminder_leaves_the_input_clear_and_esc_closes_it(using, db, clock):
    async with using() as user:
        await user.send("/remind me to take 2 pills in 5 minutes")
        await user.see("Reminder set for", "09:05: take 2 pills")
        await user.send("/remind Stretch")
        await user.see("End with a time")
        clock.advance(minutes=5)
        reminders.raise_reminder(db, user.app.session.calendar, reminders.waiting(db)[0])
        await user.see("esc closes")
        assert "esc closes" in "".join(user.lines[:6])
        await user.press("escape")
        await user.lose("esc closes")


async def test_today_shows_the_calendars_events(using, grind, tmp_path):
    event = "UID:a\nSUMMARY:Stand-up [b]\nDTSTART:20270104T100000Z\nDURATION:PT15M"
    file = tmp_path / "work.ics"
    file.write_text(f"BEGIN:VCALENDAR\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n")
    async with using() as user:
        await user.press("f2")
        await user.see("Nothing is due")
        assert grind("calendar", "add", file).status == 0
        await user.see("Calendar", "10:00–10:15  Stand-up [b]")


async def test_ticking_a_quest_off_fires_its_hook(using, add, configure, tmp_path, monkeypatch):
    heard = tmp_path / "heard.json"
    configure(f'[[hooks]]\non = "quest_completed"\nrun = "cat > {heard}"')
    monkeypatch.setattr("grind_core.actions.turn.WATCHERS", watchers := [])
    monkeypatch.setattr(game_hooks, "WATCHERS", watchers)
    add("Read daily")
    async with using() as user:
        await user.press("f2", "space")
        await user.see("✓ Read")
        wait_for_game_hooks()
    assert json.loads(heard.read_text())["title"] == "Read"


async def test_an_app_left_open_overnight_takes_the_days_backup(using, db, add, clock, monkeypatch):
    monkeypatch.setattr(alongside, "BACKUP_CHECK_SECONDS", 0.02)
    add("Read daily")
    async with using(background=True) as user:
        stamp = db.path.with_name("backup-day")
        await user.until(lambda: stamp.exists() and stamp.read_text())
        assert not backups.listed(db.path)
        clock.advance(days=1)
        await user.until(lambda: backups.listed(db.path))
