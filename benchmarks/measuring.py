"""Timing whole commands against one another, and printing ratios."""

import compileall
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
GRIND = [sys.executable, shutil.which("grind", path=Path(sys.executable).parent)]
TYPER_FLOOR = [sys.executable, str(ROOT / "benchmarks/floors/typer_floor.py"), "add", "x"]


class Cost(NamedTuple):
    ms: float
    peak_mb: float


def compile_sources():
    compileall.compile_dir(ROOT / "packages", quiet=1)


def run_once(command, home=None):
    """Wall time and peak memory of one process."""
    environment = os.environ | {"GRIND_HOME": str(home or ""), "TZ": "UTC"}
    began = time.perf_counter()
    process = subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    ms = 1000 * (time.perf_counter() - began)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Cost(ms, usage.ru_maxrss / 1024)


def interleaved(jobs, rounds):
    """Each job's median cost. The jobs take turns, so that a busy moment weighs on all of them."""
    costs = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            costs[name].append(job())
    return {
        name: Cost(median(c.ms for c in runs[1:]), max(c.peak_mb for c in runs))
        for name, runs in costs.items()
    }


def verdict(ratio, target):
    return f"{ratio:.2f}× (at most {target}×: {'met' if ratio <= target else 'MISSED'})"
