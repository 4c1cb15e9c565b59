"""Each command, from start to exit, on an empty vault and on long histories.

python benchmarks/commands.py [--rounds N] [--largest 1|10]

Import, export, backup, restore and sync are in exchange.py, and the daemon is in forge.py.
"""

import argparse
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from measuring import (
    GRIND,
    ROOT,
    SEED,
    SIZES,
    TYPER_FLOOR,
    compile_sources,
    home_with,
    interleaved,
    print_table,
    run_once,
    verdict,
)

# In this order a round leaves the game as it found it, but for one finished quest.
COMMANDS = {
    "quest add": ["quest", "add", "Ring the plumber tomorrow 3pm #home"],
    "start": ["start", "plumber"],
    "stop": ["stop"],
    "quest edit": ["quest", "edit", "plumber", "--difficulty", "hard"],
    "done (bounty)": ["done", "plumber"],
    "done": ["done", "habit000"],
    "prompt": ["prompt"],  # straight after a change, which is when it is first met
    "undo": ["undo"],
    "log": ["log", "Tidied", "--for", "20m"],
    "status": ["status"],
    "today": ["today"],
    "quest show": ["quest", "show", "habit000"],
    "quest list": ["quest", "list"],
    "history": ["history"],
    "skills": ["skills"],
    "achievements": ["achievements"],
    "rewards": ["rewards"],
    "suggest": ["suggest"],
    "review week": ["review", "week"],
    "stats": ["stats"],
}
# These once more as the day's first look, which works out how each habit stands.
FIRST_OF_THE_DAY = {
    f"{name} (day's first)": COMMANDS[name] for name in ("prompt", "today", "stats")
}
# What any prompt needs to find the vault and open it, with none of Grind's code.
LIBRARIES_FLOOR = [
    sys.executable,
    "-c",
    "import gc; gc.disable(); import json, pathlib, platformdirs, sqlite3; gc.freeze()",
]
# What the day's first costs `grind prompt` before it reads a single row.
RULES_FLOOR = [
    sys.executable,
    "-c",
    "import gc; gc.disable(); import grind_cli.prompt_line, grind_core.vault.outlooks,"
    " dateutil.rrule, dateutil.relativedelta; gc.freeze()",
]
# These judge each open habit, which an empty vault lacks. Their floor is the same player, with the
# same habits, after three months.
PER_HABIT = ("stats", "review week", "suggest")
OTHERS = {
    "quest list --all": ["quest", "list", "--all"],
    "quest pause": ["quest", "pause", "--all"],
    "quest resume": ["quest", "resume", "--all"],
    "ask (offline)": ["ask", "what's due", "--model", "offline"],
    "remind": ["remind", "Stretch", "--at", "in 2 days"],
    "memory add": ["memory", "add", "Likes tea"],
    "forge tick": ["forge", "tick"],
    "daemon status": ["daemon", "status"],
    "mcp list": ["mcp", "list"],
    "trust log": ["trust", "log"],
    **{
        name: [name]
        for name in (
            "brief",
            "calendar",
            "config",
            "conversations",
            "delegate",
            "extensions",
            "forge",
            "inbox",
            "memory",
            "trust",
            "usage",
            "--help",
        )
    },
}
AGAINST_FLOOR = dict.fromkeys(("quest add", "done", "status", "today"), 1.15)
AGAINST_EMPTY = dict.fromkeys((*AGAINST_FLOOR, "undo"), 1.2) | {"stats": 3}
AGAINST_EMPTY |= {"today (day's first)": 1.2, "stats (day's first)": 3}


def on_a_new_day(command, home):
    with closing(sqlite3.connect(home / "vault.db")) as sql, sql:
        sql.execute("UPDATE outlooks SET day = date(day, '-1 day')")
    return run_once(command, home)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--largest", type=int, default=10)
    options = parser.parse_args()
    compile_sources()
    with tempfile.TemporaryDirectory() as folder:
        sizes = {name: scale for name, scale in SIZES.items() if scale <= options.largest}
        homes = {name: home_with(n, Path(folder) / f"scale-{n}") for name, n in sizes.items()}

        def jobs(commands, run=run_once):
            return {
                (name, size): partial(run, [*GRIND, *args], home)
                for name, args in commands.items()
                for size, home in homes.items()
            }

        floors = {"floor": partial(run_once, TYPER_FLOOR), "rules": partial(run_once, RULES_FLOOR)}
        floors["libraries"] = partial(run_once, LIBRARIES_FLOOR)
        young = Path(folder) / "young"
        run_once([sys.executable, ROOT / "benchmarks/history.py", young, str(SEED), "1", "91"])
        floors |= {
            (name, "three months"): partial(run_once, [*GRIND, *COMMANDS[name]], young)
            for name in PER_HABIT
        }
        everyday = floors | jobs(COMMANDS) | jobs(FIRST_OF_THE_DAY, on_a_new_day)
        costs = interleaved(everyday, options.rounds) | interleaved(jobs(OTHERS), 3)
    report(costs, homes)


def report(costs, sizes):
    floor = costs["floor"].ms
    print(f"Seed {SEED}. Typer floor: {floor:.0f} ms, {costs['floor'].peak_mb:.0f} MB\n")
    print_table(costs, COMMANDS | FIRST_OF_THE_DAY | OTHERS, sizes)
    print()
    for size in ("empty", "ten years"):
        for name, target in AGAINST_FLOOR.items():
            print(f"{name}, {size} / floor: {verdict(costs[name, size].ms / floor, target)}")
        for name in ("prompt", "prompt (day's first)"):
            ratio = costs[name, size].ms / costs["status", size].ms
            print(f"{name} / status, {size}: {verdict(ratio, 0.5)}")
    libraries = costs["libraries"].ms / costs["status", "ten years"].ms
    print(f"Floor of any prompt, Python and four libraries / status: {libraries:.2f}×")
    rules = costs["rules"].ms / costs["status", "ten years"].ms
    print(f"Floor of the day's first prompt, its imports alone / status: {rules:.2f}×")
    for name, target in AGAINST_EMPTY.items():
        ratio = costs[name, "ten years"].ms / costs[name, "empty"].ms
        print(f"{name}, ten years / empty: {verdict(ratio, target)}")
    for name in PER_HABIT:
        ratio = costs[name, "ten years"].ms / costs[name, "three months"].ms
        print(f"{name}, ten years / three months: {verdict(ratio, 1.2)}")


if __name__ == "__main__":
    main()
