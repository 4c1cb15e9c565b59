"""Files as other apps and their users really write them, and their later versions."""

import pytest

SOMEDAY = "99991229T230000Z"


def task(**fields):
    return [{"uuid": "1", "description": "Learn Welsh", "status": "pending"} | fields]


def paused(grind):
    return "paused" in grind("quest", "list", "--all").out


@pytest.mark.parametrize("someday", [SOMEDAY, "20380118T000000Z"])
@pytest.mark.parametrize("field", ["wait", "due", "scheduled", "until"])
def test_a_task_put_off_until_someday_comes_in(bring, grind, listed, field, someday):
    assert bring("a.json", task(**{field: someday}))["skipped"] == []
    assert listed()["Learn Welsh"]["due"] is None
    assert paused(grind) == (field == "wait")
    assert field == "wait" or "someday" in grind("quest", "show", "welsh").out


def test_a_wait_that_moves_or_is_lifted_is_followed(bring, grind, clock):
    bring("a.json", task(wait=SOMEDAY))
    assert bring("a.json", task(wait=SOMEDAY))["batch"] is None
    assert bring("a.json", task())["updated"] == 1 and not paused(grind)
    assert bring("a.json", task())["batch"] is None
    bring("a.json", task(wait=SOMEDAY))
    assert paused(grind)
    bring("a.json", task(wait="20270106T120000Z"))
    assert paused(grind)
    clock.advance(days=3)
    assert not paused(grind)


def test_a_pause_made_here_outlasts_a_later_import(bring, grind):
    bring("a.json", task())
    assert grind("quest", "pause", "welsh").status == 0
    assert bring("a.json", task())["batch"] is None and paused(grind)


def interval(start, end):
    return {"start": f"20261201T{start}00Z", "end": f"20261201T{end}00Z"}


@pytest.mark.parametrize("edited", [("0930", "1100"), ("1000", "1200"), ("1030", "1100")])
def test_an_edited_interval_is_reported_and_not_counted_twice(bring, edited):
    bring("a.json", [interval("1000", "1100")])
    result = bring("a.json", [interval(*edited)])
    assert result["xp"] == 0 and "overlaps the 1h" in result["skipped"][0]["why"]


def test_intervals_that_only_touch_are_new(bring):
    bring("a.json", [interval("1000", "1100")])
    result = bring("a.json", [interval(f"{hour:02}00", f"{hour + 1}00") for hour in (9, 10, 11)])
    assert (result["added"], result["unchanged"], result["skipped"]) == (2, 1, [])


@pytest.mark.parametrize(
    ("heading", "yes", "no"), [("Done", "yes", "no"), ("Value", "2.5", "0.0"), ("Status", "✅", "")]
)
def test_a_row_for_each_day_of_a_habit_is_its_history(bring, listed, heading, yes, no):
    rows = [f"2027-01-04,Run,{yes}", "2027-01-03,Run,skipped", f"2027-01-02,run,{yes}"]
    text = "\n".join(
        [f"Date,Habit,{heading}", *rows, f"2027-01-01,Run,{no}", f"2027-01-03,Nap,{no}"]
    )
    assert bring("log.csv", text)["completions"] == 2
    assert {title: q["streak"] for title, q in listed().items()} == {"Run": 2, "Nap": 0}
    assert bring("log.csv", text)["batch"] is None


def test_a_task_on_several_dates_is_no_habit(bring):
    assert bring("a.csv", "Date,Task\n2027-02-01,Rent\n2027-03-01,Rent")["quests"] == 2


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig"])
def test_unicode_text_needs_no_option(bring, listed, encoding):
    mark = "\ufeff" * (encoding == "utf-16-be")
    bring("a.txt", f"{mark}Title\tDue\r\nCafé\t2027-01-05\r\n".encode(encoding))
    assert listed()["Café"]["due"] == "2027-01-05"


@pytest.mark.parametrize(
    "due",
    [
        "January 9, 2027 3:00 PM (GMT+1)",
        "January 9, 2027 3:00 PM GMT+1",
        "Sat Jan 09 2027 15:00:00 GMT+0100 (Central European Standard Time)",
        "January 5, 2027 → January 9, 2027 3:00 PM (GMT+1)",
    ],
)
def test_an_offset_after_gmt_is_ahead_of_it(bring, listed, due):
    bring("a.csv", f'Name,Date\nPlain,2027-01-09T15:00+01:00\nSpelled,"{due}"')
    assert listed()["Spelled"]["due"] == listed()["Plain"]["due"]


def test_a_status_that_is_unknown_says_what_became_of_the_task(bring, listed):
    text = (
        "Title,Status,Completed Time,taskId,parentId\nTrip,0,,1,\nPack,2,2027-01-02,2,1\nMüll,WAHR"
    )
    [remark] = bring("a.csv", text)["skipped"]
    assert "its completion date counts" in remark["why"]
    quests = listed()
    assert quests["Pack"]["parent"] and quests["Müll"]["status"] == "completed"


def test_a_quoted_list_is_no_step_of_the_item_above(bring, listed):
    bring("a.md", "- [ ] Plain\n> - [ ] Quoted\n>   - [ ] Step")
    assert [title for title, quest in listed().items() if quest["parent"]] == ["Step"]


def test_dataview_fields_are_read_as_the_marks_are(bring, listed):
    lines = [
        "- [ ] Tax [due:: 2027-02-01]",
        "- [ ] Bins [repeat:: every week] out [due:: 2027-01-05]",
        "- [x] Bins out [due:: 2026-12-29] [completion:: 2026-12-29]",
    ]
    assert bring("a.md", "\n".join(lines))["completions"] == 1
    quests = listed()
    assert (quests["Tax"]["due"], quests["Bins out"]["repeat"]) == ("2027-02-01", "every Tue")


def test_a_task_moved_to_another_section_is_the_same_task(bring, grind):
    bring("board.md", "- [ ] Paint\n- [ ] Sand\n  - [ ] Door")
    moved = "# Doing\n- [ ] Sand\n  - [ ] Door\n  - [ ] Sill\n# Done\n- [x] Paint"
    result = bring("board.md", moved)
    assert (result["added"], result["completions"]) == (1, 1)
    assert bring("board.md", moved)["batch"] is None
    assert "0/2 steps" in grind("quest", "list").out
    assert bring("board.md", "# Next year\n- [ ] Paint")["added"] == 1


def test_a_task_that_gains_a_project_is_the_same_task(bring, listed):
    bring("todo.txt", "Call mum")
    assert bring("todo.txt", "(A) Call mum +family")["added"] == 0
    assert listed()["Call mum"]["skills"] == ["family"]
    assert bring("todo.txt", "Call mum +family\nCall mum +work")["added"] == 1
    assert bring("other.txt", "Call mum +club")["added"] == 1


def test_done_txt_is_the_history_of_what_repeats_in_todo_txt(bring, listed):
    lines = [f"x 2026-12-{day} Water rec:+1w due:2026-12-{day}" for day in (14, 21, 28)]
    bring("todo.txt", f"{lines[-1]}\nWater rec:+1w due:2027-01-04")
    result = bring("done.txt", "\n".join(lines))
    assert (result["added"], result["completions"]) == (0, 2)
    assert listed()["Water"]["streak"] == 3
    assert bring("done.txt", "\n".join(lines))["batch"] is None
