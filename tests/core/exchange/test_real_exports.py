"""Files that other apps wrote, against values worked out from them. They are not ours to ship."""

import json
import shutil
from pathlib import Path

import pytest

from grind_core.game import facts
from grind_core.vault import ledger

FILES = Path(__file__).parents[4] / "shared" / "imports"
pytestmark = pytest.mark.skipif(not FILES.is_dir(), reason="the sample exports are not here")
EAST, WEST = "Pacific/Auckland", "America/Los_Angeles"


@pytest.fixture(params=["Europe/Berlin", EAST, WEST])
def zone(request, configure):
    configure(f'timezone = "{request.param}"')
    return request.param


@pytest.fixture
def take(grind, zone):
    def import_twice(name):
        first = grind("import", FILES / name, "--json").json
        again = grind("import", FILES / name, "--json").json
        assert (again["added"], again["updated"], again["batch"]) == (0, 0, None)
        assert again["unchanged"] == first["added"]
        return first

    return import_twice


def days(db, kind):
    return [str(fact.day) for fact in ledger.select(db, "kind = ?", (kind,))]


def test_habitica(take, grind, db):
    result = take("habitica/userdata.json")
    # 3 habits, 6 dailies, 7 to-dos and 3 checklist items.
    assert (result["format"], result["quests"], result["rewards"]) == ("habitica", 19, 1)
    dailies = json.loads((FILES / "habitica/userdata.json").read_text())["tasks"]["dailys"]
    ticked = sum(row["completed"] for daily in dailies for row in daily["history"])
    assert result["completions"] == ticked + 4 + 1  # and the habits' days, and one item
    quests = grind("quest", "list", "--all", "--json").json
    assert [q["streak"] for q in quests if q["status"] == "paused"] == [2]
    # Each was ticked as the next day began, at UTC+1.
    first = [q for q in quests if q["made"] == "2025-01-06" and q["type"] == "daily"][0]  # noqa: RUF015
    done = ledger.select(db, "kind = 'completed' AND subject LIKE ?", (first["id"] + "%",))
    assert [fact.day.day for fact in done] == [6, 9, 12, 13, 17, 19]


def test_taskwarrior(take, listed, zone):
    result, quests = take("taskwarrior/export-2.6.2.json"), listed()
    assert (result["added"], result["completions"], result["xp"]) == (8, 1, 30)
    paint = 'Buy paint [matt], "white" – café 🎨'
    due = {EAST: "2027-01-15T12:00:00+13:00", WEST: "2027-01-14T15:00:00-08:00"}
    assert quests[paint]["due"] == due.get(zone, "2027-01-15")
    assert quests[paint]["note"] == "two litres\nEstimate: 30"
    assert quests["Paint hallway"]["waiting_on"] == [paint]
    rent = ["2027-01-30", "2027-02-28", "2027-03-30"] if zone == WEST else None
    assert quests["Pay rent"]["upcoming"] == (rent or ["2027-01-31", "2027-02-28", "2027-03-31"])
    assert quests["Water plants"]["upcoming"] == ["2027-01-10", "2027-01-17", "2027-01-24"]
    statuses = [quests[t]["status"] for t in ("Old idea", "Return library book", "Renew passport")]
    assert statuses == ["abandoned", "completed", "paused"]


def test_timewarrior(take, db, zone):
    result = take("timewarrior/export-1.4.3.json")
    assert [one["where"] for one in result["skipped"]] == ["interval 4"]
    logs = list(ledger.select(db))
    assert [fact.payload["seconds"] for fact in logs] == [16_200, 6_300, 1_500]
    expected = {
        EAST: ["2026-10-25", "2026-12-01", "2026-12-02"],
        WEST: ["2026-10-24", "2026-11-30", "2026-12-02"],
    }
    assert days(db, facts.LOGGED) == expected.get(zone, ["2026-10-25", "2026-11-30", "2026-12-02"])


def test_todoist(take, listed):
    assert take("todoist/template-house-admin.csv")["added"] == 29
    oil = listed()["Check oil, coolant, and washer fluid levels"]
    assert (oil["note"], oil["skills"], oil["parent"]) == ("Priority: p2", ["vehicle-&-mot"], None)


@pytest.mark.parametrize("zipped", [False, True])
def test_loop_tables(take, listed, db, clock, zipped, tmp_path):
    clock.set("2015-01-25 09:00")
    folder = FILES / "loop/csv-2025"
    result = take(shutil.make_archive(tmp_path / "loop", "zip", folder) if zipped else folder)
    assert days(db, facts.COMPLETED) == [f"2015-01-{day}" for day in (16, 17, 20, 21, 22, 25)]
    assert "2 times in 3 days" in result["skipped"][0]["why"]
    habit = listed()["Wake up early"]
    assert (habit["repeat"], habit["streak"]) == ("4x a week", 2)
    assert "2015-01-24: Sick" in habit["note"]


def test_loop_database(take, listed, db):
    assert take("loop/schema-022.db")["added"] == 2
    assert days(db, facts.COMPLETED) == ["2020-01-01"]
    assert listed()["Work out"]["best_streak"] == 1


def test_todotxt(take, listed):
    names = ("FilterTest3", "ListCommandGroupTest", "ListCommandUnicodeTest")
    assert [take(f"todotxt/{name}.txt")["added"] for name in names] == [6, 19, 1]
    assert listed()["Tag with future due date"]["due"] == "2030-01-01"
    assert listed()["And some spécial tag:◄"]["note"] == "Priority: C"


def test_icalendar_todos(take, listed, db, zone):
    for name in ("apple-repeat_daily", "nextcloud-all_day_task"):
        assert take(f"icalendar/vtodo-{name}.ics")["added"] == 1
    take("icalendar/vtodo-thunderbird-completed_repeating_task.ics")
    quests = listed()
    assert quests["All day task"]["due"] == "2021-02-01"
    at = {EAST: "07:00", WEST: "12:00"}.get(zone, "21:00")
    assert quests["Test daily"]["repeat"] == f"daily at {at}"
    assert (quests["Recurring"]["status"], quests["Recurring"]["completions"]) == ("open", 1)
    assert days(db, facts.COMPLETED) == ["2020-12-20" if zone == WEST else "2020-12-21"]


def test_icalendar_events(take, listed, db, zone):
    take("icalendar/vevent-each_week_but_two_deleted.ics")
    take("icalendar/vevent-event_10_times.ics")
    assert len(take("icalendar/vevent-recurring_events_moved.ics")["skipped"]) >= 3
    quests, west = listed(), zone == WEST
    assert days(db, facts.SKIPPED) == [f"2019-03-{day - west}" for day in (11, 25)]
    assert {quest["status"] for quest in quests.values()} == {"completed"}
    assert quests["test6"]["repeat"].startswith("every Sun" if west else "every Mon")
    assert quests["test6"]["repeat"].endswith(f"until 2019-04-{22 - west}")
    assert quests["event 10 times"]["repeat"].endswith(f"until 2020-01-{22 - west}")
    assert quests["test7"]["repeat"].endswith(f"until 2019-03-{20 - west}")
