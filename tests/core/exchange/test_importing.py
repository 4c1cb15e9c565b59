"""What holds for every import: one batch, nothing twice, and limits."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grind_core.errors import GrindError
from grind_core.exchange.checking import checked_row
from grind_core.exchange.files import LARGEST_FILE, LARGEST_OWN_FILE
from grind_core.exchange.importing import import_source
from grind_core.exchange.sources import Source
from grind_core.vault import ledger
from tests.support.play import visible_state

WEEK = "title,repeat,history\nRead,daily," + " ".join(f"2026-12-{day}" for day in range(25, 32))


def test_past_completions_earn_what_they_would_have(bring, grind):
    assert bring("habits.csv", WEEK)["xp"] == 228
    assert grind("status", "--json").json["xp"] == 228


def test_a_dry_run_reports_the_same_and_changes_nothing(bring, listed):
    preview = bring("habits.csv", WEEK, "--dry-run")
    assert (listed(), preview["preview"]) == ({}, ["Read · daily"])
    assert preview == bring("habits.csv", WEEK) | {"dry_run": True, "batch": None}


def test_undo_takes_it_back_and_it_can_come_again(bring, grind, listed):
    bring("habits.csv", WEEK)
    assert bring("copy.csv", WEEK)["added"] == 0
    assert grind("undo", "--json").json["xp"] == -228
    assert listed() == {}
    assert bring("habits.csv", WEEK)["xp"] == 228


def test_a_later_export_brings_only_what_is_new(bring, grind, listed):
    def tasks(*changes):
        return [{"uuid": str(n), "description": f"Task {n}"} | c for n, c in enumerate(changes)]

    bring("a.json", tasks({}, {}, {}, {}))
    grind("quest", "edit", "Task 2", "--title", "Mine")
    grind("quest", "delete", "Task 3")
    done = {"status": "completed", "end": "20270104T080000Z"}
    later = tasks(done, {"due": "20270201T000000Z"}, {"description": "Theirs"}, done, {})
    result = bring("b.json", later)
    assert [result[name] for name in ("added", "updated", "unchanged", "xp")] == [1, 2, 2, 30]
    assert "changed in both places" in result["skipped"][0]["why"]
    assert sorted(listed()) == ["Mine", "Task 0", "Task 1", "Task 4"]
    assert listed()["Task 1"]["due"] == "2027-02-01"


def test_later_history_continues_the_streak(bring, listed):
    bring("habits.csv", WEEK)
    assert bring("habits.csv", f"{WEEK} 2027-01-01 2027-01-02 2027-01-03")["xp"] == 3 * 36
    assert listed()["Read"]["streak"] == 10


def test_a_day_that_the_schedule_has_no_room_for_is_logged_once(bring):
    text = "title,repeat,due,history\nRent,monthly,2026-12-01,2026-12-01 2026-12-02 2030-01-01"
    result = bring("a.csv", text)
    assert (result["xp"], len(result["skipped"])) == (30 + 10, 2)
    assert bring("a.csv", text)["batch"] is None


def test_tasks_without_ids_are_told_apart(bring, grind):
    bring("todo.txt", "Milk\nMilk\nRent due:2027-01-10\nBread")
    assert bring("todo.txt", "Milk\nMilk\nRent due:2027-01-12\nx 2027-01-04 Bread")["updated"] == 2
    assert bring("done.txt", "x 2020-05-01 Milk\nx 2020-06-01 Milk")["added"] == 2
    assert bring("february.txt", "Rent due:2027-02-10")["added"] == 1
    assert len(grind("quest", "list", "--json").json) == 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'[{"uuid": "1", "descr', "not valid JSON"),
        ("a.json", b"[" * 100_000, "nests too deeply"),
        ("a.json", b'{"a": 1}', "--format"),
        ("a.csv", b"a,b\n1,2", "no title column"),
        ("a.csv", b'title,note\nA,"open\nB,b', "line 2 is never closed"),
        ("a.csv", b"Task Name,Task ID,Task Type,Date,Value\nA,1,daily,2020-01-01,1", "as JSON"),
        ("a.xlsx", b"PK\3\4", "as CSV"),
        ("a.txt", b" \n", "is empty"),
        ("a.png", b"\x89PNG\0", "not UTF-8"),
        ("a.txt", b"Buy milk\nCall\0", "line 2 has a NUL"),
        ("a.zip", b"PK\3\4 cut short", "cannot be unpacked"),
        ("a.db", b"SQLite format 3\0" + b"x" * 999, "cannot be read"),
        ("a.ics", b"BEGIN:VCALENDAR\nBEGIN:VTODO\nSUMMARY:Cut", "cut short"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(grind, tmp_path, name, content, message, listed):
    (tmp_path / name).write_bytes(content)
    ran = grind("import", tmp_path / name)
    assert (ran.status, listed()) == (1, {})
    assert message in ran.err


def test_a_file_or_a_zip_past_the_limit_is_refused_unread(grind, tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with zipfile.ZipFile(tmp_path / "big.zip", "w") as archive:
        archive.writestr("Habits.csv", "x")
        archive.filelist[0].file_size = LARGEST_FILE + 1
    for name in ("big.txt", "big.zip"):
        assert "limit of 256 MB" in grind("import", tmp_path / name).err


def test_grinds_own_export_has_a_higher_limit(grind, bring, tmp_path, monkeypatch):
    grind("log", "Ran")
    text = grind("export").out
    monkeypatch.setattr("grind_core.exchange.files.LARGEST_FILE", 100)
    assert bring("a.json", text)["unchanged"] == 1
    with (tmp_path / "a.json").open("ab") as file:
        file.truncate(LARGEST_OWN_FILE + 1)
    assert "limit of 2,048 MB" in grind("import", tmp_path / "a.json").err


def test_other_peoples_text_stays_text(grind, tmp_path):
    (tmp_path / "a.csv").write_text("title,due\n\x1b[31mred,\x1b]0;x\x07")
    assert "\x1b" not in grind("import", tmp_path / "a.csv", "--dry-run").out


ODD = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        1e308,
        "",
        "x",
        "\ud800",
        "99991231T000000Z",
        "00010101T000000Z",
        [],
        [1],
        {},
        "a" * 2000,
    ]
)
STAMP = "20261201T100000Z"
DAILY = {"type": "daily", "text": "A", "id": "1", "frequency": "monthly", "everyX": 1, "streak": 2}
RECORDS = {
    "taskwarrior": {"uuid": "1", "description": "A", "status": "completed", "recur": "weekly"}
    | dict.fromkeys(("due", "end", "entry", "until", "wait"), STAMP)
    | {"tags": ["a"], "project": "p", "depends": ["1"], "annotations": [], "parent": ""},
    "timewarrior": {"start": STAMP, "end": STAMP, "tags": ["a"], "annotation": "b"},
    "habitica": DAILY
    | dict.fromkeys(("startDate", "createdAt"), "2026-10-01T00:00:00Z")
    | {"history": [{"date": STAMP, "completed": True}], "daysOfMonth": [1], "checklist": []},
}


@settings(max_examples=150)
@given(st.data())
def test_no_odd_value_crashes_an_import_or_spoils_the_vault(db, data):
    format = data.draw(st.sampled_from(sorted(RECORDS)))
    changes = data.draw(st.dictionaries(st.sampled_from(sorted(RECORDS[format])), ODD, max_size=2))
    source = Source(Path("a.json"), json.dumps([RECORDS[format] | changes]).encode())
    with db.write() as sql:
        sql.execute("SAVEPOINT example")
        with suppress(GrindError):
            import_source(db, source, format=format)
        visible_state(db)
        assert [checked_row(text.encode()) for _, text in ledger.as_json(db)] == [
            tuple(row) for row in sql.execute(f"SELECT * FROM facts ORDER BY {ledger.ORDER}")
        ]
        sql.execute("ROLLBACK TO example")
