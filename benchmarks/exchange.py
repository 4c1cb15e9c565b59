"""Import at two sizes, the refusal of large files, and moving a history of each size about.

python benchmarks/exchange.py [--formats taskwarrior,csv] [--scales 0,1,10]
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from measuring import (
    GRIND,
    LAUNCHER,
    SIZES,
    compile_sources,
    home_with,
    interleaved,
    run_once,
    verdict,
)

from grind_core.exchange.files import LARGEST_FILE, LARGEST_OWN_FILE
from grind_core.vault.connection import BUSY_SECONDS
from grind_core.vault.projection import TABLES

SMALL, LARGE = 10_000, 100_000
WORDS = ("call", "write", "fix", "plan", "read", "the", "report", "garden", "tax", "café", "mum")


def tasks(count):
    rng = random.Random(count)
    for number in range(count):
        day = date.today() - timedelta(days=rng.randrange(1, 3650))
        yield number, f"{' '.join(rng.sample(WORDS, 3))} {number}", day, rng.random() < 0.8


def taskwarrior(count):
    return json.dumps(
        [
            {"uuid": str(n), "description": title, "entry": f"{day:%Y%m%d}T080000Z", "tags": ["a"]}
            | ({"status": "completed", "end": f"{day:%Y%m%d}T180000Z"} if done else {})
            for n, title, day, done in tasks(count)
        ]
    )


def timewarrior(count):
    starts = (
        f"{date.today() - timedelta(1 + n // 48):%Y%m%d}T{n % 48 // 2:02}{n % 2 * 3}0"
        for n in range(count)
    )
    return json.dumps([{"start": f"{s}00Z", "end": f"{s}59Z", "tags": ["a"]} for s in starts])


def todotxt(count):
    return "\n".join(
        f"{f'x {day} ' * done}{day} {title} +a" for _, title, day, done in tasks(count)
    )


def spreadsheet(count):
    return "title,due,done\n" + "\n".join(f"{t},{day},{done}" for _, t, day, done in tasks(count))


def icalendar(count):
    todos = (
        f"BEGIN:VTODO\nUID:{n}\nSUMMARY:{title}\nDUE;VALUE=DATE:{day:%Y%m%d}\nEND:VTODO\n"
        for n, title, day, _ in tasks(count)
    )
    return f"BEGIN:VCALENDAR\n{''.join(todos)}END:VCALENDAR\n"


def write_loop(path, count):
    """Ten habits, with longer histories for more records."""
    rng, first = random.Random(count), date.today() - timedelta(count // 10)
    with zipfile.ZipFile(path, "w") as archive:
        habits = (f"{n},Habit {n},{'1,1' if n < 8 else '3,7'}" for n in range(1, 11))
        header = "Position,Name,FrequencyNumerator,FrequencyDenominator"
        archive.writestr("Habits.csv", "\n".join([header, *habits]))
        for n in range(1, 11):
            days = (first + timedelta(step) for step in range(count // 10))
            rows = (f"{day},{'YES_MANUAL' if rng.random() < 0.9 else 'NO'}" for day in days)
            archive.writestr(f"{n:03} Habit/Checkmarks.csv", "\n".join(["Date,Value", *rows]))


TEXTS = {
    "taskwarrior": taskwarrior,
    "timewarrior": timewarrior,
    "todotxt": todotxt,
    "csv": spreadsheet,
    "icalendar": icalendar,
}


# The floor of backup, restore and doctor. Comparing an index with its table grows as n log n.
COPY_AND_CHECK = [
    sys.executable,
    "-c",
    """
import os, sqlite3, tempfile
with tempfile.NamedTemporaryFile() as file:
    copy = sqlite3.connect(file.name)
    sqlite3.connect(os.environ["GRIND_HOME"] + "/vault.db").backup(copy)
    copy.execute("PRAGMA journal_mode = DELETE")
    copy.execute("PRAGMA cache_size = -200000")
    assert copy.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
""",
]


class Run(NamedTuple):
    seconds: float  # of CPU, which other work on the machine disturbs less
    peak_mb: float
    longest_wait: float  # of another writer, in seconds on the clock

    def __str__(self):
        return f"{self.seconds:6.2f} s {self.peak_mb:4.0f} MB {self.longest_wait:4.1f} s"


def timed(home, *args, status=0):
    return timed_command(home, [*GRIND, *map(str, args)], status)


def timed_command(home, words, status=0):
    command = [sys.executable, "-S", "-c", LAUNCHER, *words]
    environment = os.environ | {"GRIND_HOME": str(home), "TZ": "UTC", "GRIND_MODEL": "offline"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    longest = 0
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        while process.poll() is None:
            with closing(sqlite3.connect(home / "vault.db", timeout=600)) as writer:
                began = time.monotonic()
                writer.execute("BEGIN IMMEDIATE")
                longest = max(longest, time.monotonic() - began)
            time.sleep(0.05)
        printed, errors = process.communicate()
    ended, _, seconds, peak = map(float, printed.split())
    if ended != status:
        raise SystemExit(f"{words} ended with {ended:.0f}: {errors}")
    return Run(seconds, peak, longest)


def new_home(scratch):
    home = Path(tempfile.mkdtemp(dir=scratch))
    run_once([*GRIND, "status"], home)
    return home


def beside_the_floor(run, home, scratch):
    """Against the CPU that SQLite alone takes to store this home's game, from ready rows."""
    with (
        closing(sqlite3.connect(home / "vault.db")) as made,
        closing(sqlite3.connect(new_home(scratch) / "vault.db")) as empty,
    ):
        empty.execute("PRAGMA cache_size = -48000")
        tables = {
            name: made.execute(f"SELECT * FROM {name}").fetchall() for name in ("facts", *TABLES)
        }
        began = time.process_time()
        for name, rows in tables.items():
            if rows:
                marks = ",".join("?" * len(rows[0]))
                empty.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
        empty.commit()
    floor = time.process_time() - began
    return f"{run.seconds / floor:.1f}× the {floor:.1f} s that SQLite takes to store the same rows"


def import_both_sizes(scratch, format):
    runs = []
    for count in (SMALL, LARGE):
        file, home = scratch / f"{format}-{count}", new_home(scratch)
        if format == "loop":
            write_loop(file, count)
        else:
            file.write_text(TEXTS[format](count))
        runs.append(timed(home, "import", file))
    return *runs, home


def imports(scratch, formats):
    print(f"Import of {SMALL:,} and {LARGE:,} records: CPU, peak memory, another writer's wait")
    for format in formats:
        small, large, home = import_both_sizes(scratch, format)
        print(f"  {format:<12}{small} {large}  {verdict(large.seconds / small.seconds, 12)}")
        if format == formats[0]:
            print(f"{'':14}{beside_the_floor(large, home, scratch)}")
        shutil.rmtree(home)


def refusals(scratch):
    with (scratch / "big.txt").open("wb") as file:
        file.truncate(4 * LARGEST_FILE)
    with (
        zipfile.ZipFile(scratch / "big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("Habits.csv", "w") as member,
    ):
        for _ in range(LARGEST_FILE // 2**20 + 1):
            member.write(bytes(2**20))
    (scratch / "one.txt").write_text("Buy milk")
    home = new_home(scratch)
    baseline = timed(home, "import", scratch / "one.txt").seconds
    print(f"Refusal past the limit, against importing one line ({baseline * 1000:.0f} ms)")
    for name in ("big.txt", "big.zip"):
        seconds = timed(home, "import", scratch / name, status=1).seconds
        print(f"  {name:<12} {seconds * 1000:.0f} ms  {verdict(seconds / baseline, 1.5)}")


def moving(scratch, scale):
    """Each command's cost on one history, and the sizes of its export and its sync file."""
    first, second, third = home_with(scale, scratch / "first"), new_home(scratch), new_home(scratch)
    folder, export = scratch / "shared", scratch / "all.json"
    runs = {"SQLite's copy and check": timed_command(first, COPY_AND_CHECK)}
    runs["doctor"] = timed(first, "doctor")
    runs["export"] = timed(first, "export", export)
    runs["import of that export"] = timed(second, "import", export)
    runs["backup"] = timed(first, "backup")
    runs["restore"] = timed(second, "restore", *(first / "backups").glob("*-manual.db"))
    runs["first sync, sending"] = timed(first, "sync", folder)
    runs["first sync, receiving"] = timed(third, "sync", folder)
    size = export.stat().st_size
    if scale == 1:
        floor = beside_the_floor(runs["import of that export"], third, scratch)
        print(f"Importing an export of ten years takes {floor}")
    runs["sync, nothing new"] = timed(first, "sync")
    timed(third, "log", "Ran")
    runs["sync, sending a change"] = timed(third, "sync")
    runs["sync, receiving it"] = timed(first, "sync")
    return runs, (size, max(file.stat().st_size for file in folder.iterdir()))


def histories(scratch, scales):
    runs, sizes = {}, {}
    for name, scale in SIZES.items():
        if scale in scales:
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                runs[name], sizes[name] = moving(Path(folder), scale)
    print("A whole history: CPU, peak memory, another writer's wait")
    print(f"{'':24}" + "".join(f"{name:>25}" for name in runs))
    for command in next(iter(runs.values())):
        row = {name: of_size[command] for name, of_size in runs.items()}
        print(f"  {command:<22}" + "".join(f"{run!s:>25}" for run in row.values()), end="  ")
        years, tenfold = row.get("ten years"), row.get("ten times that")
        print(verdict(tenfold.seconds / years.seconds, 12) if years and tenfold else "")
    largest, (export, synced) = [*sizes.items()][-1]
    wait = max(run.longest_wait for run in runs[largest].values())
    print(f"With {largest}, against what is allowed")
    print(f"  export of {export / 2**20:,.0f} MB", verdict(export / LARGEST_OWN_FILE, 1))
    print(f"  sync file of {synced / 2**20:,.0f} MB", verdict(synced / LARGEST_OWN_FILE, 1))
    print(f"  longest wait of {wait:.1f} s", verdict(wait / BUSY_SECONDS, 1))


def daily_backup(home):
    (home / "backups").mkdir()

    def first_of_the_day():
        before = len(list((home / "backups").glob("vault-*")))
        (home / "backup-day").write_text("yesterday")
        cost, deadline = run_once([*GRIND, "today"], home), time.monotonic() + 60
        while len(list((home / "backups").glob("vault-*"))) == before:
            assert time.monotonic() < deadline, "the daily backup never came"
            time.sleep(0.1)
        return cost

    jobs = {"first": first_of_the_day, "later": lambda: run_once([*GRIND, "today"], home)}
    first, later = (cost.ms for cost in interleaved(jobs, 7).values())
    print(f"`grind today` that starts the day's backup: {first:.0f} ms against {later:.0f} ms")
    print(f"  {verdict(first / later, 1.2)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--formats", default=",".join([*TEXTS, "loop"]))
    parser.add_argument("--scales", default="0,1,10", help="of the history, in tens of years")
    options = parser.parse_args()
    compile_sources()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        imports(scratch, [name for name in options.formats.split(",") if name])
        refusals(scratch)
        histories(scratch, [int(scale) for scale in options.scales.split(",")])
        daily_backup(home_with(1, scratch / "daily"))
