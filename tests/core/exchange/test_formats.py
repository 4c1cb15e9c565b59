"""Each reader's traps. Today is Monday 4 January 2027."""

import io
import sqlite3
import zipfile
from datetime import UTC, datetime

import pytest


def reasons(result):
    return "\n".join(f"{one['where']}: {one['why']}" for one in result["skipped"])


def millis(moment):
    return int(datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp() * 1000)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def calendar(*todos):
    body = "".join(f"BEGIN:VTODO\n{todo}\nEND:VTODO\n" for todo in todos)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{body}END:VCALENDAR\n"


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Denver"])
def test_habitica_keeps_the_days_its_user_saw(bring, listed, configure, zone, grind):
    configure(f'timezone = "{zone}"')
    rows = [{"date": millis(f"2027-01-0{day} 03:00"), "completed": True} for day in (2, 3, 4)]
    daily = {"id": "d", "type": "daily", "text": "Floss", "frequency": "daily", "everyX": 1}
    daily |= {"startDate": "2026-12-01T05:00:00Z", "history": rows, "streak": 10, "priority": 1.5}
    gym = daily | {"id": "g", "text": "Gym", "frequency": "weekly", "history": [], "streak": 0}
    gym["repeat"] = {"t": True, "th": True}
    todo = {"id": "t", "type": "todo", "text": "Tax", "date": "2027-01-15T05:00:00Z", "tags": ["1"]}
    user = {"preferences": {"timezoneOffset": 300}, "tags": [{"id": "1", "name": "Money"}]}
    user |= {"tasks": [daily, gym, todo, {"type": "todo"}], "inbox": {"messages": ["a secret"]}}
    result, quests = bring("user.json", {"success": True, "data": user}), listed()
    assert (quests["Floss"]["streak"], quests["Floss"]["completions"]) == (10, 10)
    assert "7 earlier days" in reasons(result) and "tasks 4: left out" in reasons(result)
    assert quests["Gym"]["repeat"] == "every Tue, Thu"
    assert (quests["Tax"]["due"], quests["Tax"]["skills"]) == ("2027-01-15", ["money"])
    assert "secret" not in grind("export").out


def test_taskwarrior_children_are_history(bring, listed):
    lines = ['{"uuid":"p","description":"Bins","status":"recurring","recur":"weekly",']
    lines[0] += '"due":"20261207T000000Z"}'
    for due, status, end in [
        ("1207", "completed", "1207"),
        ("1214", "completed", "1219"),  # nearer to the next occurrence than to its own
        ("1221", "deleted", "1221"),
        ("1228", "completed", "1229"),
    ]:
        lines.append(
            f'{{"uuid":"{due}","parent":"p","description":"Bins","status":"{status}",'
            f'"due":"2026{due}T000000Z","end":"2026{end}T100000Z"}}'
        )
    lines.append('{"uuid":"h","description":"Stretch","status":"recurring","recur":"2h"}')
    lines += [f'{{"uuid":"{a}","description":"{a}","depends":"{b}"}}' for a, b in ("ab", "ba")]
    result, quests = bring("tasks.json", "\n".join(lines)), listed()
    assert (quests["Bins"]["streak"], quests["Bins"]["xp"]) == (3, 30 + 30 + 33)
    assert (quests["Stretch"]["repeat"], quests["Stretch"]["note"]) == (None, "Repeats: 2h")
    assert "cannot follow" in reasons(result) and "wait on each other" in reasons(result)
    assert (quests["a"]["waiting_on"], quests["b"]["waiting_on"]) == (["b"], [])


def test_todoist(bring, listed):
    result = bring(
        "Home.csv",
        "\ufeffTYPE,CONTENT,PRIORITY,INDENT,DATE\nmeta,view_style=list,,,\n,,,,\n"
        "task,Paint @diy,1,1,Jan 15 2027\ntask,Sand,4,2,\nnote,coarse first,,,\n"
        "task,Bins,4,1,ev sun\ntask,Filter,4,1,every! 3 months\n"
        "task,Stretch,4,1,every 2 hours\ntask,Zahnarzt,4,1,übermorgen\n",
    )
    quests = listed()
    assert (quests["Paint"]["type"], quests["Paint"]["due"]) == ("epic", "2027-01-15")
    assert (quests["Sand"]["parent"], quests["Sand"]["note"]) == (
        quests["Paint"]["id"],
        "coarse first",
    )
    assert (quests["Bins"]["repeat"], quests["Filter"]["repeat"]) == (
        "every Sun",
        "3 months after done",
    )
    assert (quests["Stretch"]["note"], quests["Zahnarzt"]["note"]) == (
        "Repeats: every 2 hours",
        "Due: übermorgen",
    )
    assert [one["where"] for one in result["skipped"]] == ["line 9", "line 10"]


def test_loop_older_zip_with_two_habits_of_one_name(bring, grind):
    habits = (
        "Position,Name,Description,NumRepetitions,Interval,Color\n001,Run,,1,1,#0\n002,Run,,3,7,#0"
    )
    marks = "2027-01-03,2\n2027-01-02,3\n2027-01-01,2\n2026-12-31,1\n2026-12-30,0\n"
    bring("loop.zip", zipped({"Habits.csv": habits, "001 Run/Checkmarks.csv": marks}))
    found = [(q["repeat"], q["streak"]) for q in grind("quest", "list", "--json").json]
    assert found == [("daily", 2), ("3x a week", 0)]


def test_loop_amounts_are_thousandths(bring, listed):
    habits = (
        "Position,Name,Type,FrequencyNumerator,FrequencyDenominator,Unit,Target Type,Target Value\n"
    )
    habits += "001,Read,NUMERICAL,1,1,pages,AT_LEAST,20\n002,Coffee,NUMERICAL,1,1,cups,AT_MOST,2\n"
    marks = (
        "Date,Read,Coffee,\n2027-01-04,5500,3000,\n2027-01-03,20000,NO,\n2027-01-02,25000,2000,\n"
    )
    result = bring("loop.zip", zipped({"x/Habits.csv": habits, "x/Checkmarks.csv": marks}))
    read, coffee = listed()["Read"], listed()["Coffee"]
    assert (read["streak"], read["amount"], read["target"]["amount"]) == (2, 5.5, 20)
    assert (coffee["streak"], coffee["target"]) == (2, None)
    assert "at most 2 cups" in reasons(result)


def test_loop_database_without_values(bring, listed, configure):
    configure('timezone = "America/Los_Angeles"')
    sql = sqlite3.connect(":memory:")
    sql.executescript(
        "CREATE TABLE Habits (id, name, freq_num, freq_den, position, archived);"
        "CREATE TABLE Repetitions (id, habit, timestamp);"
        "INSERT INTO Habits VALUES (1, 'Walk', 1, 1, 0, 0), (2, 'Old', 1, 3, 1, 1);"
        f"INSERT INTO Repetitions VALUES (1, 1, {millis('2027-01-03')})"
    )
    bring("Loop Backup.db", sql.serialize())
    assert (listed()["Walk"]["streak"], listed()["Old"]["status"]) == (1, "abandoned")


def test_todotxt(bring, listed):
    bring(
        "todo.txt",
        "x 2026-12-20 2026-12-01 File taxes +money\nX Files marathon\nxylophone lesson\n"
        "(A) 2026-12-01 Call @mum about it +home due:2027-01-15\n"
        "x 2026-12-21 Mop due:2026-12-21 rec:1w\nx 2026-12-29 Mop due:2026-12-28 rec:1w\n"
        "Mop due:2027-01-05 rec:1w\nRent due:2027-01-31 rec:+1m\n",
    )
    quests = listed()
    assert [title for title, q in quests.items() if q["status"] == "completed"] == ["File taxes"]
    assert quests["Call @mum about it"]["skills"] == ["mum", "home"]
    mop = quests["Mop"]
    assert (mop["repeat"], mop["streak"], mop["due"]) == ("1 week after done", 2, "2027-01-05")
    assert quests["Rent"]["upcoming"] == ["2027-01-31", "2027-02-28", "2027-03-31"]


def test_icalendar(bring, listed):
    result = bring(
        "tasks.ics",
        calendar(
            "UID:r\nSUMMARY:Rent\nDTSTART;VALUE=DATE:20270131\nRRULE:FREQ=MONTHLY\n"
            "EXDATE;VALUE=DATE:20270331",
            "UID:h\nSUMMARY:Sip\nDTSTART:20270104T080000Z\nRRULE:FREQ=HOURLY",
            "UID:g\nSUMMARY:Move\\, soon\nCATEGORIES:Home,Big",
            "UID:s\nSUMMARY:Pack\nRELATED-TO:g\nSTATUS:COMPLETED\nCOMPLETED:20261230T100000Z",
            "UID:w\nSUMMARY:Fol \n ded\nDUE;VALUE=DATE:20270201  ",
            "UID:b\nSUMMARY:Broken\nDUE:tomorrow",
        ),
    )
    quests = listed()
    assert quests["Rent"]["upcoming"] == ["2027-01-31", "2027-05-31", "2027-07-31"]
    assert (quests["Move, soon"]["steps_done"], quests["Move, soon"]["skills"]) == (
        1,
        ["home", "big"],
    )
    assert [one["where"] for one in result["skipped"]] == ["to-do 2", "to-do 6"]
    assert quests["Fol ded"]["due"] == "2027-02-01"


def test_markdown(bring, listed):
    result = bring(
        "notes.md",
        "# Home\n- [x] Paint #diy ✅ 2026-12-22\n\t* [X] Sand ✅ 2026-12-20\n\t  coarse first\n"
        "- a plain bullet\n- [x](http://example.com)\n```\n- [ ] an example\n```\n"
        "1. [ ] Fix bug #123 📅 2027-01-15\n- [-] Skip it\n- [ ] Bins 🔁 every week 📅 2027-01-05\n"
        "- [x] Bins 🔁 every week 📅 2026-12-29 ✅ 2026-12-29\n",
    )
    quests = listed()
    assert result["added"] == 5
    assert (quests["Paint"]["xp"], quests["Sand"]["note"]) == (30 + 30 // 4, "coarse first")
    assert (quests["Fix bug #123"]["due"], quests["Skip it"]["status"]) == (
        "2027-01-15",
        "abandoned",
    )
    assert (quests["Bins"]["repeat"], quests["Bins"]["completions"]) == ("every Tue", 1)


@pytest.mark.parametrize(
    "text",
    [
        'Title,Due,Done\n"Call José, soon",2027-02-03,no\nTax,2026-11-30,yes\n',
        "My tasks\r\n\r\n TASK ; Due Date ;Status\r\n"
        "Call José, soon;03.02.2027;Open\r\n;;\r\nTax;30.11.2026;Done",
        "\ufeffsep=\t\nDone\tName\tdeadline\nFALSE\tCall José, soon\t2/3/27\nTRUE\tTax\t11/30/26\n",
        'title,due,done\n"Call José, soon","Feb 3, 2027",\nTax,30-Nov-26,x\ntitle,due,done\n',
        'title,due,done\n"Call José, soon",46421,0\nTax,2026-11-30 00:00:00,1\n',
    ],
)
def test_a_spreadsheet_as_people_save_it(bring, listed, text):
    assert bring("tasks.csv", text)["skipped"] == []
    found = {title: (q["due"], q["status"]) for title, q in listed().items()}
    assert found == {"Call José, soon": ("2027-02-03", "open"), "Tax": ("2026-11-30", "completed")}


def test_what_is_ambiguous_is_refused_with_its_option(grind, bring, listed, tmp_path):
    file = tmp_path / "tasks.csv"
    file.write_bytes("Title,Due\nCafé,03/04/2027\n".encode("cp1252"))
    assert "--encoding" in grind("import", file).err
    assert '"03/04/2027" (line 2)' in grind("import", file, "--encoding", "cp1252").err
    grind("import", file, "--encoding", "cp1252", "--dates", "dmy")
    assert listed()["Café"]["due"] == "2027-04-03"
