import json
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from time import tzset
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rruleset, rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from grind_core.errors import GrindError
from grind_core.game.days import Calendar, days_from
from grind_core.game.phrases.amounts import parse_amount, parse_duration
from grind_core.game.phrases.quick_add import read_line
from grind_core.game.phrases.repeat import parse_repeat
from grind_core.game.phrases.when import Present, parse_past_days, parse_when
from grind_core.game.schedules import describe, occurrences
from grind_core.jsonable import jsonable

MONDAY = Present(Calendar(UTC), datetime(2027, 1, 4, 9, tzinfo=UTC))
RECORDED = Path(__file__).parents[3] / "shared/phrases/recurrence.json"


def test_quick_add_prints_what_it_understood(grind):
    out = grind("quest", "add", "Run 5k every mon, wed, fri #fitness/cardio !hard").out
    assert out.startswith("+ Added Run 5k\n")
    assert out.endswith("ritual · every Mon, Wed, Fri · next Mon 4 Jan · hard · #fitness/cardio\n")
    assert "due Tue 5 Jan 15:00" in grind("quest", "add", "Call the dentist tomorrow 3pm").out


@pytest.mark.parametrize(
    ("line", "title", "understood"),
    [
        ("Read daily", "Read", "daily"),
        ("Check in daily", "Check in", "daily"),
        ("Pay rent monthly on the 31st", "Pay rent", "every month on the 31st"),
        ("Read chapter 3 every month", "Read chapter 3", "every month on the 4th"),
        ("Gym 3 times per week", "Gym", "3x a week"),
        ("Gym 3x/week", "Gym", "3x a week"),
        ("Do 20 squats 4 days a week", "Do 20 squats", "4x a week"),
        ("Call home weekly", "Call home", "weekly"),
        ("Hike on weekends", "Hike", "every Sat, Sun"),
        ("Stretch every morning at 7", "Stretch", "daily at 07:00"),
        ("Bins every other tuesday", "Bins", "every 2 weeks on Tue"),
        ("Every monday take out the bins", "take out the bins", "every Mon"),
        ("Invoice on the last day of each month", "Invoice", "every month on the last day"),
        ("Club first friday of every month", "Club", "every month on the 1st Fri"),
        ("Haircut every 6 weeks after done", "Haircut", "6 weeks after done"),
        ("Call the vet in 3 days", "Call the vet", "2027-01-07"),
        ("Sit daily for 30 days", "Sit", "daily until 2027-02-02"),
        ("Run every morning at 6", "Run", "daily at 06:00"),
        ("Run daily at 6 in the morning", "Run", "daily at 06:00"),
        ("Wake up at 7 daily", "Wake up", "daily at 07:00"),
        ("Run tomorrow morning at 6", "Run", "2027-01-05T06:00:00+00:00"),
        ("Party tonight at 12", "Party", "2027-01-05T00:00:00+00:00"),
        ("Party tonight at 1", "Party", "2027-01-05T01:00:00+00:00"),
        ("Gym mon wed fri", "Gym", "every Mon, Wed, Fri"),
        ("Gym mon/wed/fri", "Gym", "every Mon, Wed, Fri"),
        ("Gym tues & thurs 6pm", "Gym", "every Tue, Thu at 18:00"),
        ("Gym every day but sunday", "Gym", "every Mon, Tue, Wed, Thu, Fri, Sat"),
        ("Submit friday next week", "Submit", "2027-01-15"),
        ("Submit due:friday", "Submit", "2027-01-08"),
        ("Cake march 14 every year", "Cake", "every year on the 14th of Mar"),
        ("Water plants every! 3 days", "Water plants", "3 days after done"),
        ("Enjoy the sun tomorrow", "Enjoy the sun", "2027-01-05"),
        ("Taxes by 31 January", "Taxes", "2027-01-31"),
        ("Submit form due friday", "Submit form", "2027-01-08"),
        ("Call the bank next tuesday at 3", "Call the bank", "2027-01-12T15:00:00+00:00"),
        ("Tea in 20 minutes", "Tea", "2027-01-04T09:20:00+00:00"),
        ("Renew passport 2027-06-01", "Renew passport", "2027-06-01"),
        ("Pay bill on the 15th", "Pay bill", "2027-01-15"),
    ],
)
def test_quick_add(line, title, understood):
    read = read_line(line, MONDAY)
    meaning = (
        describe(read.schedule) if read.schedule else jsonable(read.due.moment or read.due.day)
    )
    assert (read.title, meaning) == (title, understood)


@pytest.mark.parametrize(
    "line",
    [
        "Read 1984",
        "Watch Friday Night Lights",
        "Write weekly report template",
        "Fix bug #123",
        "Learn C#",
        "Call May",
        "Read John 3:16",
        "Study for the SAT",
        "Enjoy the sun",
        "Plan for tomorrow",
        "Shop Black Friday",
        "Read 1/2",
        "Daily",
        "Book hotel for 3 days",
        "Watch the 5th",
        "Wow !important",
    ],
)
def test_words_that_only_look_like_dates_stay_in_the_title(line):
    assert read_line(line, MONDAY) == (line, (), None, None, None, False)


@pytest.mark.parametrize(
    "line",
    [
        "Run every 2nd friday",
        "Swim 3x a month",
        "Gym twice monthly",
        "Gym semi annually",
        "Gym biweekly",
        "Gym 3x a week except sunday",
        "Gym not on sundays",
        "Gym 3 or 4 times a week",
        "Stretch daily next week",
        "Submit friday 20 jan",
        "Sit daily for 10 minutes",
    ],
)
def test_half_a_phrase_is_never_taken_and_the_receipt_says_so(grind, line):
    out = grind("quest", "add", line).out
    assert out.startswith(f"+ Added {line}\n") and "No schedule was read" in out


def test_the_last_working_day(player):
    assert player.add("Pay last working day of every month")["upcoming"][0] == "2027-01-29"


def test_a_log_line_gives_its_length_and_day(player):
    [paid] = player.run("log", "Ran for 30 min yesterday #fitness", "--json").json["awards"]
    assert (paid["title"], paid["day"], paid["xp"]) == ("Ran", "2027-01-03", 20)
    assert "Logged Planned for today" in player.do("log", "Planned for today")
    assert "not a duration" in player.refused("log", "Ran", "--for", "1.5")


def test_literal_keeps_everything(player):
    assert player.add("Read daily #x", "--literal")["title"] == "Read daily #x"


@pytest.mark.parametrize(
    ("phrase", "ahead", "behind"),
    [
        ("friday", "2027-01-08", "2027-01-01"),
        ("Monday", "2027-01-04", "2027-01-04"),
        ("mon 8am", "2027-01-11T08:00", "2027-01-04T08:00"),
        ("5pm", "2027-01-04T17:00", "2027-01-03T17:00"),
        ("8:15 a.m.", "2027-01-05T08:15", "2027-01-04T08:15"),
        ("3:30", "2027-01-04T15:30", "2027-01-04T03:30"),
        ("Dec 25th", "2027-12-25", "2026-12-25"),
        ("the 31st", "2027-01-31", "2026-12-31"),
        ("29 feb", "2028-02-29", "2024-02-29"),
        ("last monday", "2026-12-28", None),
        ("next friday", "2027-01-15", None),
        ("noon tomorrow", "2027-01-05T12:00", None),
        ("tomorrow evening", "2027-01-05T18:00", None),
        ("tonight at 9", "2027-01-04T21:00", None),
        ("in two weeks", "2027-01-18", None),
        ("3 days ago", "2027-01-01", None),
        ("end of the month", "2027-01-31", None),
        ("Fri 8 Jan 2027", "2027-01-08", None),
        ("31/01/2027", "2027-01-31", None),
        ("1/31/2027", "2027-01-31", None),
        ("01.02.2027", "2027-02-01", None),
        ("2027-02-01 14:30", "2027-02-01T14:30", None),
        ("2027-02-01T14:30+02:00", "2027-02-01T12:30", None),
    ],
)
def test_days_and_times(phrase, ahead, behind):
    for past, expected in ((False, ahead), (True, behind or ahead)):
        when = parse_when(phrase, MONDAY, past=past)
        assert jsonable(when.moment or when.day)[:16] == expected


def test_minutes_from_now_cross_midnight_and_clock_changes():
    late = MONDAY._replace(now=datetime(2027, 1, 4, 23, 50, tzinfo=UTC))
    assert parse_when("in 20 minutes", late).moment == datetime(2027, 1, 5, 0, 10, tzinfo=UTC)
    berlin = ZoneInfo("Europe/Berlin")
    spring = Present(Calendar(berlin), datetime(2027, 3, 28, 1, 30, tzinfo=berlin))
    assert f"{parse_when('in 2 hours', spring).moment:%H:%M}" == "04:30"


def test_several_days():
    assert parse_past_days("fri..sun", MONDAY) == days_from(date(2027, 1, 1), date(2027, 1, 3))
    assert parse_past_days("today, 3 days ago", MONDAY) == [date(2027, 1, 1), date(2027, 1, 4)]


@pytest.mark.parametrize(
    ("option", "phrase", "why"),
    [
        ("--due", "01/02/2027", "day/month or month/day"),
        ("--due", "30 feb", "not a date"),
        ("--due", "tue 8 jan", "is a Friday"),
        ("--due", "in 999999999 years", "not a date"),
        ("--due", "whenever", "Cannot read"),
        ("--repeat", "biweekly", "Cannot read"),
        ("--repeat", "9x a week", "at most 7"),
        ("--repeat", "every 0 days", "1 day to 50 years"),
        ("--repeat", "FREQ=HOURLY", "at most daily"),
        ("--repeat", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never falls"),
        ("--repeat", "FREQ=WEEKLY;BYDAY=XX", "not a valid"),
        ("--repeat", "daily until 2020-01-01", "before it first falls due"),
        ("--type", "ritual", "needs a schedule"),
        ("--difficulty", "brutal", "easy, medium"),
        ("--target", "20 pages", "repeating quest"),
    ],
)
def test_options_refuse_what_they_cannot_read(player, option, phrase, why):
    assert why in player.refused("quest", "add", "Thing", option, phrase)


def test_amounts_and_durations():
    amounts = ["20 Pages", "1.5h", "10,000 steps", "2,5 km", "8"]
    assert [parse_amount(text) for text in amounts] == [
        (20, "pages"),
        (90, "min"),
        (10_000, "steps"),
        (2.5, "km"),
        (8, ""),
    ]
    spellings = ["90", "1h 30m", "1:30", "1.5 hours", "1 hour and 30 minutes", "an hour and a half"]
    assert {parse_duration(text) for text in spellings} == {5400}


def days_of(schedule, most=40):
    if schedule.kind == "daily":
        return days_from(schedule.start, schedule.until or schedule.start + timedelta(most))[:most]
    return list(islice(occurrences(schedule, schedule.start), most))


@pytest.mark.skipif(not RECORDED.exists(), reason="needs the recorded phrases")
def test_recorded_phrases_are_understood_or_refused_but_never_wrong():
    recorded = json.loads(RECORDED.read_text())
    start, understood = datetime.fromisoformat(recorded["now"]), 0
    for case in recorded["cases"]:
        try:
            schedule = parse_repeat(case["text"], Present(Calendar(UTC), start.replace(tzinfo=UTC)))
        except GrindError:
            continue
        parts, rules = dict(case["expect"]), rruleset()
        if exception := parts.pop("exrule", None):
            rules.exrule(rrulestr(exception, dtstart=start))
        rules.rrule(rrulestr(";".join(f"{k}={v}".upper() for k, v in parts.items()), dtstart=start))
        ours = [datetime.combine(day, schedule.at or start.time()) for day in days_of(schedule)]
        assert ours == list(islice(rules, 40)), case["text"]
        understood += 1
    assert understood >= 0.85 * len(recorded["cases"])


VOCABULARY = """every other 2 3 31 0 day days week weeks month months year on the 1st 2nd 31st
last to mon tue fri sundays weekday weekends feb nov of and at 7pm 9:30 daily weekly monthly yearly
3x a except until from tomorrow after done in ago next 2027-02-03
1/2 #a !hard - ² ٣ freq=daily ;"""
phrases = st.lists(st.sampled_from(VOCABULARY.split()), min_size=1, max_size=7).map(" ".join)


@settings(max_examples=600)
@given(phrases | st.text(max_size=30))
def test_any_text_is_read_or_refused_and_what_is_printed_reads_back(text):
    for read in (parse_when, parse_past_days, read_line, lambda t, _: parse_amount(t)):
        try:
            read(text, MONDAY)
        except GrindError as refusal:
            assert str(refusal)
    try:
        schedule = parse_repeat(text, MONDAY)
    except GrindError:
        return
    again = parse_repeat(
        f"{describe(schedule)}",
        MONDAY._replace(now=datetime.combine(schedule.start, MONDAY.now.timetz())),
    )
    assert again._replace(clamp=True) == schedule._replace(clamp=True)


rules = st.builds(
    "FREQ={};INTERVAL={}".format,
    st.sampled_from(
        [
            "DAILY",
            "WEEKLY;BYDAY=SU,TU",
            "WEEKLY;WKST=SU;BYDAY=SU,MO",
            "MONTHLY",
            "MONTHLY;BYDAY=-1FR",
            "YEARLY",
        ]
    ),
    st.integers(2, 9),
)


@given(rules, st.dates(date(2020, 1, 1), date(2030, 1, 1)), st.integers(0, 4000))
def test_jumping_ahead_finds_the_days_that_stepping_would(rule, start, ahead):
    begin = datetime.combine(start, datetime.min.time())
    schedule = parse_repeat(rule, MONDAY._replace(now=begin.replace(tzinfo=UTC)))
    stepped = rrulestr(rule, dtstart=begin).xafter(begin + timedelta(ahead), 3, inc=True)
    jumped = islice(occurrences(schedule, start + timedelta(ahead)), 3)
    assert list(jumped) == [moment.date() for moment in stepped]


def test_a_time_that_the_clocks_skip_comes_late_in_the_systems_zone_too(monkeypatch):

    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        tzset()
        moment = Calendar().on_the_clock(date(2027, 3, 14), time(2, 30))
    tzset()
    assert moment.isoformat() == "2027-03-14T03:30:00-04:00"
