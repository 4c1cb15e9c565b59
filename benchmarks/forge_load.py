"""The forge when it is crowded: CPU of each command and pass, at one size and at ten times that.

python benchmarks/forge_load.py [VAULT]

VAULT, such as one made by history.py, is copied and stands in for a new one at both sizes.
Commands run in this process, so their start-up is left out.
"""

import io
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta
from pathlib import Path
from statistics import median

from measuring import ROOT, SEED, verdict

from grind_cli.app import run
from grind_core.forge.engine import Forge
from grind_core.vault import open_vault, system_clock

sys.path.insert(0, str(ROOT))
from tests.support.forge import Hook

RULES, REMINDERS, EVENTS = (
    20,
    100,
    3_000,
)  # at the smaller size. Ten times the first two is the most
MOST_GROWTH = 12
SCHEDULES = ("{m} 7 * * 1-5", "every weekday at 7:{m:02}", "monthly on the 3rd at 8:{m:02}")


class Home:
    def __init__(self, folder, webhook="", vault=None):
        self.folder, self.ahead = folder, timedelta()
        (folder / "project").mkdir(parents=True)
        os.chdir(folder)
        os.environ["GRIND_HOME"] = str(folder)
        settings = f'desktop_notifications = false\nwebhook_url = "{webhook}"'
        (folder / "config.toml").write_text(settings)
        if vault:
            shutil.copy(vault, folder / "vault.db")

    def clock(self):
        return system_clock() + self.ahead

    def grind(self, *words):
        (self.folder / "backup-day").unlink(missing_ok=True)  # a backup is no part of this
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
            status = run(words, self.clock)
        if status:
            raise SystemExit(f"{words}: {said.getvalue()}")


def calendar_text(events, now):
    """Ten years of meetings and half a year to come. One in ten is a series, most of them over."""
    chance, parts = random.Random(SEED), []
    for number in range(events):
        start = now + timedelta(days=chance.randint(-3650, 180), minutes=chance.randrange(600))
        lines = [
            f"UID:{number}@example.com",
            f"SUMMARY:Meeting {number}",
            f"DTSTART;TZID=Europe/Berlin:{start:%Y%m%dT%H%M00}",
            f"DTEND;TZID=Europe/Berlin:{start + timedelta(hours=1):%Y%m%dT%H%M00}",
            "DESCRIPTION:" + "What it is about. " * 12,
            *(f"ATTENDEE;CN=Guest {n};PARTSTAT=ACCEPTED:mailto:{n}@example.com" for n in range(4)),
        ]
        if number % 10 == 0:
            until = f";UNTIL={start + timedelta(days=chance.randint(30, 400)):%Y%m%dT000000Z}"
            lines.append("RRULE:FREQ=WEEKLY" + until * bool(number % 200))
        parts.append("\r\n".join(["BEGIN:VEVENT", *lines, "END:VEVENT"]))
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *parts, "END:VCALENDAR", ""])


def crowd(home, scale):
    subprocess.run(["git", "init", "-q", "project"], check=True)
    for number in range(100):
        Path(f"project/{number}.md").touch()
    for number in range(RULES * scale - 1):
        watchers = [("--commit", "project"), ("--file", "project"), ("--process", f"app{number}")]
        events = [("--event", "logged"), ("--event", "completed")]
        timed = [("--at", schedule.format(m=number % 60)) for schedule in SCHEDULES]
        triggers = [*watchers, *events, *timed, *timed[:2]]
        home.grind("forge", "add", *triggers[number % 10], "--notify", f"Rule {number}")
    for number in range(REMINDERS * scale - 1):
        at = "in 2 hours" if number % 2 else SCHEDULES[number % 3].format(m=number % 60)
        home.grind("remind", f"Reminder {number}", "--at", at)
    Path("work.ics").write_text(calendar_text(EVENTS * scale, home.clock()))


def cpu_ms(work, rounds=1):
    taken = []
    for _ in range(rounds):
        began = time.process_time()
        work()
        taken.append(1000 * (time.process_time() - began))
    return median(taken)


def costs(home):
    def command(line, rounds=3):
        return line, cpu_ms(lambda: home.grind(*line.split()), rounds)

    def wake_a_minute_on():
        home.ahead += timedelta(minutes=1)
        forge.wake()

    yield command("calendar add work.ics", 1)
    yield command("calendar refresh", 1)
    yield command("forge add --at hourly --notify Last", 1)
    yield command("remind Last --at 3h", 1)
    home.grind("forge", "tick")
    for line in ("calendar", "calendar --days 180", "calendar list", "forge", "forge test 1"):
        yield command(line)
    for line in ("remind", "brief morning", "brief evening", "daemon status", "inbox", "delegate"):
        yield command(line)
    yield command("forge tick")
    with open_vault(clock=home.clock) as db:
        forge = Forge(db)
        forge.tick(), forge.tick()
        yield "the daemon's pass, each minute", cpu_ms(wake_a_minute_on, 5)
        home.grind("log", "Walk")
        yield "its pass after a log", cpu_ms(forge.wake)
    home.ahead += timedelta(days=7)
    yield "tick after a week away, sending all", command("forge tick", 1)[1]
    yield command("forge log")


def main(vault=None):
    vault, found = vault and Path(vault).absolute(), {}
    with Hook() as hook:
        for scale in (1, 1, 10):  # the first time round pays for the imports
            with tempfile.TemporaryDirectory() as scratch:
                home = Home(Path(scratch), hook.url, vault if found else None)
                crowd(home, scale)
                found[scale] = dict(costs(home))
    print(f"{RULES} rules, {REMINDERS} reminders and {EVENTS:,} events, against ten times as many")
    for name, small in found[1].items():
        large = found[10][name]
        print(
            f"  {name:37}{small:7,.0f} ms {large:7,.0f} ms  {verdict(large / small, MOST_GROWTH)}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
