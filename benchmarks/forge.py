"""What an idle daemon costs: its share of a core, its memory and its model requests.

python benchmarks/forge.py [SECONDS] [VAULT]

VAULT, such as one made by history.py, is copied and stands in for a new one in the busy case.
The dearest triggers are looked at every 300 seconds, so a shorter run flatters the crowded case.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from forge_load import Home, crowd
from measuring import GRIND, ROOT, compile_sources

sys.path.insert(0, str(ROOT))
from tests.support.chat import MODELS, environment
from tests.support.strict_api import StrictApi

MOST_PERCENT, MOST_MB = 0.1, 60
SETTLE_SECONDS = 8
SLEEPER = [sys.executable, "-c", "import time\nwhile True: time.sleep(2)"]
CALENDAR = """BEGIN:VCALENDAR
BEGIN:VEVENT
UID:a
SUMMARY:Stand-up
DTSTART:20200106T090000Z
RRULE:FREQ=DAILY
END:VEVENT
END:VCALENDAR
"""


def grind(home, *words):
    done = subprocess.run(
        [*GRIND, *words],
        env=os.environ | {"GRIND_HOME": str(home)},
        capture_output=True,
        cwd=home.parent,
    )
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return done.stdout


def furnish(home):
    """A rule of each kind, a folder of 1,000 files to watch, a calendar and reminders."""
    project = home.parent / "project"
    for number in range(1000):
        (folder := project / str(number % 20)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.md").touch()
    subprocess.run(["git", "init", "-q", project], check=True)
    (home.parent / "work.ics").write_text(CALENDAR)
    grind(home, "calendar", "add", "work.ics")
    for trigger in (
        ("--commit", "project"),
        ("--file", "project"),
        ("--process", "anki"),
        ("--event", "completed"),
        ("--at", "0 7 1 1 *"),
        ("--at", "every 2 weeks on monday at 7am"),
    ):
        grind(home, "forge", "add", *trigger, "--notify", "Noticed")
    for days in range(2, 7):
        grind(home, "remind", "Stretch", "--at", f"in {days} days")


def cpu_seconds(process):
    """With its workers. The scheduler's count, where there is one, is finer than clock ticks."""
    times, fine = process.cpu_times(), Path(f"/proc/{process.pid}/schedstat")
    own = int(fine.read_text().split()[0]) / 1e9 if fine.exists() else times.user + times.system
    return own + times.children_user + times.children_system


def main(seconds="180", vault=None):
    compile_sources()
    with tempfile.TemporaryDirectory() as scratch, StrictApi() as api:
        os.environ.update(environment(api.url), GRIND_MODEL=MODELS["messages"])
        homes = {"no rules": Path(scratch, "empty"), "six rules and more": Path(scratch, "busy")}
        for home in homes.values():
            home.mkdir()
            (home / "config.toml").write_text("desktop_notifications = false")
        if vault:
            shutil.copy(vault, homes["six rules and more"] / "vault.db")
        furnish(homes["six rules and more"])
        homes["200 rules and more"] = (crowded := Home(Path(scratch, "crowded"))).folder
        crowd(crowded, 10), crowded.grind("calendar", "add", "work.ics")
        sleeper = psutil.Popen(SLEEPER)
        try:
            running = {"Python that only sleeps": sleeper} | {
                f"daemon, {name}": psutil.Process(
                    json.loads(grind(home, "daemon", "start", "--json"))["pid"]
                )
                for name, home in homes.items()
            }
            time.sleep(SETTLE_SECONDS)
            before = {name: cpu_seconds(process) for name, process in running.items()}
            time.sleep(float(seconds))
            for name, process in running.items():
                percent = 100 * (cpu_seconds(process) - before[name]) / float(seconds)
                mb = process.memory_info().rss / 1e6
                met = "met" if percent < MOST_PERCENT and mb < MOST_MB else "MISSED"
                target = f"(under {MOST_PERCENT}% and {MOST_MB} MB: {met})" * (process != sleeper)
                print(f"{name:<28} {percent:.3f}% of a core  {mb:5.1f} MB  {target}")
        finally:
            sleeper.kill()
            for home in homes.values():
                grind(home, "daemon", "stop")
        print(f"model requests: {len(api.requests)} (none: {'MISSED' if api.requests else 'met'})")


if __name__ == "__main__":
    main(*sys.argv[1:])
