"""Loop Habit Tracker: its zip of CSV files, that zip unpacked, or its database."""

import re
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import PurePosixPath
from typing import Any

from grind_core.errors import GrindError
from grind_core.exchange.dates import read_date, settle_order
from grind_core.exchange.haul import Done, Haul, Task
from grind_core.exchange.sources import SQLITE, Source
from grind_core.exchange.tables import Row, find_header, plain, records_under, rows_of
from grind_core.game.phrases.amounts import LARGEST_AMOUNT
from grind_core.game.phrases.when import When
from grind_core.game.quests import MINUTES, Target
from grind_core.game.schedules import Schedule, describe, require_usable_gap
from grind_core.text import counted

Entry = tuple[date, int, str]  # the day, its value and its note
DONE, SKIP = 2, 3
_VALUES = {"unknown": -1, "no": 0, "yesauto": 1, "yesmanual": DONE, "skip": SKIP}
_OLD_NAMES = {"numrepetitions": "freqnum", "interval": "freqden"}
_NAMES = _OLD_NAMES | {"frequencynumerator": "freqnum", "frequencydenominator": "freqden"}


def is_header(names: set[str]) -> bool:
    return "name" in names and bool(names & {"frequencynumerator", "numrepetitions"})


def read(source: Source, haul: Haul) -> None:
    if source.data.startswith(SQLITE):
        _read_database(source, haul)
    else:
        _read_tables(source, haul)


def _read_database(source: Source, haul: Haul) -> None:
    try:
        with closing(sqlite3.connect(":memory:")) as sql:
            # Bytes 18 and 19 would ask for a write-ahead log, which memory cannot have.
            sql.deserialize(source.data[:18] + b"\1\1" + source.data[20:])
            sql.row_factory = lambda cursor, row: {
                plain(column[0]): value
                for column, value in zip(cursor.description, row, strict=True)
            }
            listing = sql.execute(
                "SELECT lower(name) AS name FROM sqlite_schema WHERE type = 'table'"
            )
            tables = {table["name"] for table in listing}
            if "facts" in tables:
                raise GrindError(f"{source.name} is a Grind vault. `grind restore` takes those.")
            if not tables >= {"habits", "repetitions"}:
                raise GrindError(f"{source.name} is a database, but not Loop Habit Tracker's.")
            habits = sql.execute("SELECT * FROM habits ORDER BY position, id").fetchall()
            repetitions = sql.execute("SELECT * FROM repetitions").fetchall()
    except sqlite3.DatabaseError as error:
        raise GrindError(f"{source.name} cannot be read: {error}. Export it again.") from None
    entries: dict[object, list[Entry]] = {habit["id"]: [] for habit in habits}
    for row in repetitions:
        with haul.record(f"repetition {row.get('id')}"):
            # A day is stored as its midnight in UTC, whatever the phone's zone.
            day = haul.when(date(1970, 1, 1) + timedelta(milliseconds=row["timestamp"])).day
            entry = day, int(row.get("value", DONE)), str(row.get("notes") or "")
            entries.get(row["habit"], []).append(entry)
    for number, habit in enumerate(habits, 1):
        with haul.record(where := f"habit {number}"):
            haul.tasks.append(_task(haul, where, habit, entries[habit["id"]]))


def _read_tables(source: Source, haul: Haul) -> None:
    tables = source.tables()
    lists = sorted((p for p in tables if p.name == "Habits.csv"), key=lambda path: len(path.parts))
    header = find_header(tables[lists[0]], is_header) if lists else None
    if not header:
        raise GrindError(
            f"{source.name} is not an export of Loop Habit Tracker, which has a Habits.csv. "
            "Unpack any other archive, and import its files one at a time."
        )
    root = lists[0].parent
    own = {
        path.parent.name.partition(" ")[0].lstrip("0"): path
        for path in tables
        if path.name == "Checkmarks.csv" and path.parent.parent == root and path.parent != root
    }
    for column, (line, row) in enumerate(records_under(tables[lists[0]], header), 1):
        with haul.record(where := f"Habits.csv, line {line}"):
            habit = {_NAMES.get(name, name): value for name, value in row.items()}
            path = own.get(str(int(_number(row.get("position") or column))))
            shared = root / "Checkmarks.csv"
            if path:
                entries = _entries(haul, path, tables[path], 1, with_notes=True)
            else:
                entries = _entries(haul, shared, tables.get(shared, ""), column, with_notes=False)
            haul.tasks.append(_task(haul, where, habit, entries))
            if not path and shared not in tables:
                haul.remark(
                    haul.tasks[-1], "its history is in Checkmarks.csv: import the whole zip"
                )


def _entries(
    haul: Haul, path: PurePosixPath, text: str, column: int, with_notes: bool
) -> list[Entry]:
    header = find_header(text, lambda names: "date" in names)  # older files have none
    rows: list[Row] = list(rows_of(text, header.separator if header else ","))
    rows = [row for row in rows if not header or row.line > header.line]
    settle_order(haul, ((f"{path}, line {line}", cells[0]) for line, cells in rows))
    entries = []
    for line, cells in rows:
        with haul.record(f"{path}, line {line}"):
            when, word = read_date(haul, cells[0], past=True), cells[column]
            if not when:
                raise GrindError(f'"{cells[0]}" is not a date')
            value = _VALUES[plain(word)] if plain(word) in _VALUES else int(_number(word))
            entries.append(
                (when.day, value, ", ".join(cells[2:]).strip(", ") if with_notes else "")
            )
    return entries


def _task(haul: Haul, where: str, habit: dict[str, Any], entries: list[Entry]) -> Task:
    name = str(habit["name"] or "")
    task = Task(where, name, key=name)  # only newer databases have ids, and no CSV file does
    task.notes = [str(habit.get(field) or "") for field in ("question", "description")]
    task.notes += [f"{day}: {note}" for day, _, note in sorted(entries) if note]
    task.skips = [day for day, value, _ in entries if value == SKIP]
    times, days = int(_number(habit["freqnum"])), int(_number(habit["freqden"]))
    kind = plain(str(habit.get("type", "")))
    if kind in ("1", "numerical") or (not kind and any(value > SKIP for _, value, _ in entries)):
        done, times = _read_amounts(haul, task, habit, entries, days), 1
    else:
        done = [day for day, value, _ in entries if value == DONE]
    task.history = [Done(When(day)) for day in done]
    marked = [*done, *task.skips, *task.amounts]
    task.made = min(marked, default=haul.today)
    task.schedule, is_exact = _schedule(times, days, task.made)
    if not is_exact:
        was = f"{counted(times, 'time')} in {days} days"
        why = f"Grind cannot follow this schedule, so it is {describe(task.schedule)}"
        haul.keep_in_note(task, "Repeats", was, why)
    if plain(str(habit.get("archived"))) in ("1", "true"):
        task.abandoned = max(marked, default=haul.today)
    if habit.get("reminderhour") is not None:
        at = f"{int(habit['reminderhour']):02}:{int(habit.get('remindermin') or 0):02}"
        haul.remark(task, f"its reminder at {at} is not carried. `grind remind` sets one")
    return task


def _read_amounts(
    haul: Haul, task: Task, habit: dict[str, Any], entries: list[Entry], days: int
) -> list[date]:
    """Returns the days that count as done."""
    amounts = {day: value / 1000 for day, value, _ in entries if value >= 0 and value != SKIP}
    task.amounts = {day: amount for day, amount in amounts.items() if 0 < amount <= LARGEST_AMOUNT}
    goal, unit = _number(habit.get("targetvalue") or 0), str(habit.get("unit") or "").lower()[:30]
    target = Target(goal, MINUTES if unit in ("mins", "minute", "minutes") else unit)
    if plain(str(habit.get("targettype"))) in ("1", "atmost"):
        why = "Grind has no upper limits, so it has no target. Days within the limit count as done"
        haul.keep_in_note(task, "Target", f"at most {target.shown()}", why)
        return [day for day, amount in amounts.items() if amount <= goal]
    if days > 1 and goal:
        why = "a target here is for one day, so it has none. Days with any amount count as done"
        haul.keep_in_note(task, "Target", f"{target.shown()} in {days} days", why)
    elif 0 < goal <= LARGEST_AMOUNT:
        task.target = target
    return [day for day, amount in task.amounts.items() if not task.target or amount >= goal]


def _schedule(times: int, days: int, start: date) -> tuple[Schedule, bool]:
    """The nearest schedule that asks for no more than Loop did, and whether it is the same."""
    if times < 1 or days < 1:
        raise GrindError(f"{times} times in {days} days is no frequency")
    if times >= days:
        return Schedule("daily", start), True
    if days == 7 or (times > 1 and 7 * times >= days):
        return Schedule("weekly", start, 7 * times // days), days == 7
    if times == 1 and days in (30, 31):  # how Loop stores "once a month"
        return Schedule("after", start, 1, "month"), True
    require_usable_gap(gap := -(-days // times), "day")
    return Schedule("after", start, gap), times == 1


def _number(value: object) -> float:
    text = str(value)
    is_grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text)
    return float(text.replace(",", "" if is_grouped else "."))
