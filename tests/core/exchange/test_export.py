import csv
import io
import json
import random
import re
from contextlib import suppress
from pathlib import Path

import icalendar
import pytest
from dateutil.rrule import rrulestr

from grind_core.actions.history import history
from grind_core.actions.turn import begin, look
from grind_core.actions.undoing import undo
from grind_core.errors import GrindError
from grind_core.exchange.exporting import WRITERS, export
from grind_core.exchange.importing import import_source
from grind_core.exchange.sources import Source
from tests.support.play import play_once, visible_state

TITLE = '=SUM(A1), "quoted" 🎉 +1 due:soon'


def exported(db, format="json"):
    out = io.BytesIO()
    export(db, out, format)
    return Source(Path("export"), out.getvalue())


def unordered(db):
    """Positions count from the facts that a vault already had."""
    return re.sub(r"position=\d+", "", repr(visible_state(db)))


def play(db, clock, rng, steps):
    for _ in range(steps):
        play_once(db, rng)
        clock.advance(hours=rng.choice([0, 1, 9]))


@pytest.mark.parametrize("seed", range(6))
def test_export_then_import_gives_the_same_state(device, clock, seed):
    rng, first, second = random.Random(seed), device(), device()
    empty = visible_state(second)["quests"]
    play(first, clock, rng, 60)
    result = import_source(second, exported(first))
    assert result.added and visible_state(second) == visible_state(first)
    assert import_source(second, exported(first)).batch is None
    assert import_source(first, exported(second)).batch is None
    with begin(second) as turn:
        undo(turn)
    assert visible_state(second)["quests"] == empty
    assert import_source(second, exported(first)).added == result.added
    assert unordered(second) == unordered(first)
    with look(second) as seen:
        assert [change.actor for change in history(seen)] == ["import", "user"]


@pytest.mark.parametrize("seed", range(3))
def test_a_later_export_brings_what_happened_since(device, clock, seed):
    rng, first, second = random.Random(seed), device(), device()
    for _ in range(3):
        play(first, clock, rng, 20)
        import_source(second, exported(first))
        with suppress(GrindError), begin(first) as turn:
            undo(turn)
    import_source(second, exported(first))
    assert unordered(second) == unordered(first)


def test_what_was_undone_since_the_export_can_be_imported_again(grind, bring):
    grind("log", "Ran")
    text = grind("export").out
    grind("undo")
    assert [bring("a.json", text)["xp"] for _ in range(2)] == [10, 0]


@pytest.mark.parametrize("format", ["json", "csv", "todotxt", "icalendar"])
def test_titles_and_schedules_survive_each_format(grind, db, device, format):
    grind("quest", "add", TITLE, "--literal", "--due", "2027-02-01", "--skill", "a/b")
    for rule in (
        "daily",
        "3x a week",
        "monthly on the 31st",
        "every mon, thu at 7am",
        "2 days after done",
    ):
        grind("quest", "add", f"Do {len(rule)}{rule[0]}", "--literal", "--repeat", rule)
    grind("quest", "add", "Step", "--parent", "SUM")
    grind("quest", "add", "Finished")
    grind("done", "Finished")
    other = device()
    assert import_source(other, exported(db, format)).skipped == []
    here, there = (
        [
            (q.id, q.title, q.skills, q.due, q.repeat, q.upcoming, q.status, q.parent)
            for q in visible_state(one)["quests"]
        ]
        for one in (db, other)
    )
    assert there == here and TITLE in [quest[1] for quest in there]
    assert import_source(db, exported(db, format)).batch is None


@pytest.mark.parametrize("format", ["csv", "icalendar"])
def test_a_streak_survives(grind, db, device, format):
    grind("quest", "add", "Read daily", "--target", "20 pages")
    grind("done", "read", "--on", "3 days ago..today")
    import_source(other := device(), exported(db, format))
    [read] = visible_state(other)["quests"]
    assert (read.streak, read.xp, read.target) == (4, 126, (20, "pages"))


def test_a_spreadsheet_shows_a_formula_as_text(grind):
    grind("quest", "add", TITLE, "--literal", "--note", "@cmd")
    [row] = csv.DictReader(io.StringIO(grind("export", "--format", "csv").out.lstrip("\ufeff")))
    assert (row["title"], row["note"]) == (f"'{TITLE}", "'@cmd")


def test_another_calendar_reads_the_31st_as_grind_does(grind):
    grind("quest", "add", "Rent monthly on the 31st")
    [todo] = icalendar.Calendar.from_ical(grind("export", "--format", "ics").out).walk("VTODO")
    days = rrulestr(todo["RRULE"].to_ical().decode(), dtstart=todo["DTSTART"].dt)[:3]
    assert [f"{day:%m-%d}" for day in days] == ["01-31", "02-28", "03-31"]


def test_the_journal(grind):
    grind("log", "Ran [far](x)", "--for", "30m")
    assert grind("export", "--format", "markdown").out == (
        "# Journal\n\n## 2027-01-04, Monday · 20 XP\n\n"
        "- 09:00 Logged Ran \\[far\\](x) (30m), +20 XP\n"
    )


def test_a_file_is_replaced_only_when_asked(grind, tmp_path):
    assert grind("export", tmp_path / "a.csv", "--json").json["format"] == "csv"
    assert "--force" in grind("export", tmp_path / "a.csv").err
    assert grind("export", tmp_path / "a.csv", "--force").status == 0


def test_memories_leave_only_on_request_and_never_come_in(grind, bring):
    grind("memory", "add", "I keep bees")
    assert "bees" not in grind("export").out
    text = grind("export", "--with-companion").out
    assert "bees" in text
    assert bring("a.json", text)["skipped"][0]["where"] == "memories"


def test_no_edit_of_an_export_leaves_a_vault_that_cannot_be_read(device, clock):
    rng, first, second = random.Random(1), device(), device()
    play(first, clock, rng, 40)
    text, refused = exported(first).text, 0
    odd = [None, -1, 1, 1e99, float("nan"), "", "x", "\ud800", "0001-01-01", "2199-12-31", [], {}]
    for _ in range(120):
        document = json.loads(text)
        holder = rng.choice(document["facts"])
        key = rng.choice([*holder, *["payload"] * 20])
        while isinstance(inner := holder[key], dict | list) and inner and rng.random() < 0.9:
            holder, key = inner, rng.choice([*inner] if isinstance(inner, dict) else [0])
        holder[key] = rng.choice(odd)
        with second.write() as sql:
            sql.execute("SAVEPOINT example")
            try:
                import_source(second, Source(Path("a.json"), json.dumps(document).encode()))
            except GrindError as error:
                refused += "Nothing was imported" in str(error)
                assert not sql.execute("SELECT 1 FROM facts").fetchone()
            else:
                visible_state(second)
                for format in WRITERS:
                    exported(second, format)
            sql.execute("ROLLBACK TO example")
    assert 60 < refused < 120


@pytest.mark.parametrize("format", ["csv", "icalendar"])
def test_a_schedule_keeps_its_phase_and_its_streak(grind, db, device, clock, format):
    grind("quest", "add", "Bins", "--repeat", "every 2 weeks on mon")
    grind("quest", "add", "Standup", "--repeat", "every weekday at 9:30")
    for days in (1, 1, 1, 2, 0):  # Friday's is done on Saturday
        grind("done", "standup")
        clock.advance(days=days)
    import_source(other := device(), exported(db, format))
    here, there = (
        [(q.title, q.upcoming, q.streak) for q in visible_state(one)["quests"]]
        for one in (db, other)
    )
    assert there == here


@pytest.mark.parametrize("copied_first", [False, True])
def test_an_export_can_bring_its_history(device, clock, copied_first):
    first, second = device(), device()
    play(first, clock, random.Random(1), 40)
    if copied_first:
        import_source(second, exported(first))
    result = import_source(second, exported(first), keep_history=True)
    assert bool(result.added) != copied_first and result.batch is None
    assert visible_state(second) == visible_state(first)
    with look(first) as here, look(second) as there:
        assert list(history(there)) == list(history(here))


def test_only_an_export_has_a_history_to_keep(grind, tmp_path):
    (file := tmp_path / "todo.txt").write_text("Buy milk")
    assert "Leave it out" in grind("import", file, "--keep-history").err


def test_no_file_gets_an_ending_that_belies_it(grind, tmp_path):
    assert ".csv" in grind("export", tmp_path / "a.xlsx").err
    assert not (tmp_path / "a.xlsx").exists()
    assert "is a folder" in grind("export", tmp_path, "--force").err
