"""Timing whole commands against one another, and printing ratios."""

import compileall
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
GRIND = [sys.executable, shutil.which("grind", path=Path(sys.executable).parent)]
TYPER_FLOOR = [sys.executable, str(ROOT / "benchmarks/floors/typer_floor.py"), "add", "x"]
# benchmarks/run sets both, so that its parts share one set of histories.
SEED = int(os.environ.get("BENCH_SEED") or random.randrange(10**6))
KEPT = Path(os.environ.get("BENCH_KEEP") or Path(tempfile.gettempdir()) / "grind-histories")
SIZES = {"empty": 0, "ten years": 1, "ten times that": 10}
# A child's peak memory starts at its parent's, so a bare interpreter starts the command.
LAUNCHER = """
import os, sys, time
quiet, began = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)], time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
ms, cpu = 1000 * (time.perf_counter() - began), used.ru_utime + used.ru_stime
print(os.waitstatus_to_exitcode(status), ms, cpu, used.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    ms: float
    peak_mb: float


def compile_sources():
    compileall.compile_dir(ROOT / "packages", quiet=1)


def home_with(scale, home):
    """A home of its own with that much history. At scale 0 it has one habit and no history."""
    if not scale:
        run_once([*GRIND, "quest", "add", "Read habit000 daily"], home)
        return home
    original = KEPT / f"history-{SEED}-{scale}"
    if not original.exists():
        script, draft = ROOT / "benchmarks/history.py", Path(tempfile.mkdtemp())
        run_once([sys.executable, script, draft, str(SEED), str(scale)])
        KEPT.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, original)
    shutil.copytree(original, home)
    return home


def print_table(costs, rows, columns):
    print(f"{'':26}" + "".join(f"{column:>22}" for column in columns))
    for row in rows:
        cells = (costs[row, column] for column in columns)
        print(f"{row:26}" + "".join(f"{c.ms:>10,.1f} ms {c.peak_mb:5.0f} MB" for c in cells))


def run_once(command, home=None):
    """Wall time and peak memory of one process, which finds `home` as it would a user's."""
    places = {}
    if home:
        user = home / "user"
        if not user.exists():
            user.mkdir(parents=True)
            (user / "grind").symlink_to("..")
        places = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(user))
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", LAUNCHER, *command],
        env=os.environ | places | {"GRIND_HOME": "", "TZ": "UTC"},
        stdin=subprocess.DEVNULL,
    )
    status, ms, _, peak_mb = map(float, printed.split())
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(ms, peak_mb)


def interleaved(jobs, rounds):
    """Each job's median cost. The jobs take turns, so that a busy moment weighs on all of them."""
    costs = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            costs[name].append(job())
    return {
        name: Cost(median(c.ms for c in runs[1:]), max(c.peak_mb for c in runs[1:]))
        for name, runs in costs.items()
    }


def verdict(ratio, target):
    return f"{ratio:.2f}× (at most {target}×: {'met' if ratio <= target else 'MISSED'})"
