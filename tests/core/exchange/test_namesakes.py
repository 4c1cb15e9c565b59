"""Tasks that are here already under another id."""

import io
import zipfile

import pytest


@pytest.fixture
def loop(bring):
    """Import a Loop export with these habits, each with its days of December."""

    def export(**habits):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            rows = (f"{n},{name},1,1" for n, name in enumerate(habits, 1))
            header = "Position,Name,FrequencyNumerator,FrequencyDenominator"
            archive.writestr("Habits.csv", "\n".join([header, *rows]))
            for n, days in enumerate(habits.values(), 1):
                marks = (f"2026-12-{day:02},YES_MANUAL" for day in days)
                archive.writestr(f"{n:03} x/Checkmarks.csv", "\n".join(["Date,Value", *marks]))
        return bring("loop.zip", data.getvalue())

    return export


def completions(listed):
    return {title: quest["completions"] for title, quest in listed().items()}


def test_a_habit_renamed_in_loop_earns_only_its_new_days(loop, listed):
    loop(Run=range(1, 8), Read=range(3, 20, 2))
    result = loop(Jog=range(1, 9), Read=range(3, 20, 2))
    assert (result["added"], result["xp"]) == (0, 36)
    assert '"Run" renamed' in result["skipped"][0]["why"]
    assert completions(listed) == {"Jog": 8, "Read": 9}
    again = loop(Jog=range(1, 9), Read=range(3, 20, 2))
    assert (again["batch"], again["skipped"]) == (None, [])


def test_a_new_habit_may_take_the_name_that_another_had(loop, listed):
    loop(Run=range(1, 8))
    assert [loop(Run=[20, 21], Jog=range(1, 8))["added"] for _ in range(2)] == [1, 0]
    assert completions(listed) == {"Jog": 7, "Run": 2}


def test_another_history_is_another_habit(loop, bring, listed):
    bring("a.csv", "title,repeat,history\nSing,daily,2026-12-20 2026-12-21")
    loop(Run=range(1, 8), Nap=[])
    assert loop(Swim=[2, 20, 21], Read=[20, 21], Cook=[])["added"] == 3
    assert len(listed()) == 6


def test_a_task_joins_the_open_quest_with_its_title(grind, bring, listed):
    grind("quest", "add", "Call mum")
    task = {"uuid": "1", "description": "call mum", "due": "20270201T000000Z"}
    result = bring("a.json", [task])
    assert result["added"] == 0 and "taken to be your quest" in result["skipped"][0]["why"]
    assert listed()["Call mum"]["due"] == "2027-02-01"
    grind("quest", "edit", "mum", "--title", "Ring mum")
    assert bring("a.json", [task])["batch"] is None
    assert bring("a.json", [task | {"status": "completed"}])["completions"] == 1
    assert list(listed()) == ["Ring mum"]


@pytest.mark.parametrize("line", ["Pay rent", "Pay rent due:2027-01-05"])
def test_a_line_that_joined_a_quest_does_not_come_back_once_that_is_done(grind, bring, line):
    grind("quest", "add", "Pay rent tomorrow")
    assert bring("todo.txt", line)["added"] == 0
    grind("quest", "edit", "rent", "--due", "friday"), grind("done", "rent")
    assert bring("todo.txt", line)["batch"] is None


def test_a_task_comes_in_once_when_the_quest_it_joined_is_undone(grind, bring):
    grind("quest", "add", "Milk"), bring("todo.txt", "Milk"), grind("undo")
    assert [bring("todo.txt", "Milk")["added"] for _ in range(2)] == [1, 0]


def test_a_habit_made_here_gains_its_history_from_loop(grind, loop, listed):
    grind("quest", "add", "Run daily")
    assert [loop(Run=range(1, 8))["xp"], loop(Jog=range(1, 8))["xp"]] == [228, 0]
    assert completions(listed) == {"Run": 7}


def test_a_namesake_that_is_another_task_comes_in_with_a_word(grind, bring, listed):
    grind("quest", "add", "Rent tomorrow"), grind("quest", "add", "Milk")
    result = bring("todo.txt", "Rent due:2027-03-01\nx 2020-01-01 Milk")
    [remark] = result["skipped"]
    assert result["added"] == 2 and "two of this name" in remark["why"]
    assert len(grind("quest", "list", "--json").json) == 3


def test_an_export_tells_of_a_namesake(grind, bring):
    grind("quest", "add", "Rent")
    text = grind("export").out
    grind("undo"), grind("quest", "add", "Rent")
    assert "two of this name" in bring("a.json", text)["skipped"][0]["why"]
