"""Import at two sizes, the refusal of large files, and export, sync and backup over ten years.

python benchmarks/exchange.py [--formats taskwarrior,csv] [--vault TEN_YEARS.db]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
import zipfile
from datetime import date, timedelta
from pathlib import Path
from statistics import median

from history import make_history
from measuring import GRIND, compile_sources, interleaved, run_once, verdict

from grind_core.exchange.files import LARGEST_FILE
from grind_core.vault import open_vault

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


def cpu_seconds(home, *args):
    """CPU time, which other work on the machine disturbs less, and peak memory."""
    process = subprocess.Popen(
        [*GRIND, *map(str, args)],
        env=os.environ | {"GRIND_HOME": str(home), "TZ": "UTC"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, process.returncode


def timed(home, *args):
    seconds, peak, status = cpu_seconds(home, *args)
    if status:
        raise SystemExit(f"grind {args} failed")
    return seconds, peak


def new_home(scratch, vault=None):
    home = Path(tempfile.mkdtemp(dir=scratch))
    if vault:
        shutil.copy(vault, home / "vault.db")
    open_vault(home / "vault.db").close()
    return home


def imports(scratch, formats):
    print(f"Import, CPU time of {LARGE:,} records against {SMALL:,}")
    for format in formats:
        files = {count: scratch / f"{format}-{count}" for count in (SMALL, LARGE)}
        for count, file in files.items():
            if format == "loop":
                write_loop(file, count)
            else:
                file.write_text(TEXTS[format](count))
        runs = [timed(new_home(scratch), "import", files[n]) for n in (SMALL, LARGE, SMALL)]
        small, (large, peak) = median(seconds for seconds, _ in runs[::2]), runs[1]
        print(
            f"  {format:<12} {small:5.2f} s  {large:5.1f} s  {peak:4.0f} MB",
            verdict(large / small, 12),
            flush=True,
        )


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
    baseline, _ = timed(home, "import", scratch / "one.txt")
    print(f"Refusal past the limit, against importing one line ({baseline * 1000:.0f} ms)")
    for name in ("big.txt", "big.zip"):
        seconds, _, status = cpu_seconds(home, "import", scratch / name)
        assert status == 1
        print(f"  {name:<12} {seconds * 1000:.0f} ms  {verdict(seconds / baseline, 1.5)}")


def ten_years(scratch, vault):
    first, second, third = new_home(scratch, vault), new_home(scratch), new_home(scratch)
    folder, export = scratch / "shared", scratch / "all.json"
    print("Ten years of history, CPU time")
    for name, home, *args in [
        ("export", first, "export", export),
        ("import of that export", second, "import", export),
        ("backup", first, "backup"),
        ("restore", first, "restore", "latest"),
        ("first sync, sending", first, "sync", folder),
        ("first sync, receiving", third, "sync", folder),
        ("sync, nothing new", first, "sync"),
        ("log one thing", third, "log", "Ran"),
        ("sync, sending it", third, "sync"),
        ("sync, receiving it", first, "sync"),
    ]:
        seconds, peak = timed(home, *args)
        print(f"  {name:<24} {seconds:5.2f} s  {peak:4.0f} MB", flush=True)
    daily_backup(first)


def daily_backup(home):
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
    parser.add_argument("--vault", type=Path, help="one that history.py made, to save time")
    options = parser.parse_args()
    compile_sources()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        imports(scratch, [name for name in options.formats.split(",") if name])
        refusals(scratch)
        if not options.vault:
            make_history(scratch / "history")
        ten_years(scratch, options.vault or scratch / "history/vault.db")
