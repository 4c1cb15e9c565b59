"""Each command, from start to exit, on an empty vault and on long histories.

python benchmarks/commands.py [--rounds N] [--largest 1|10]

Import, export, backup, restore and sync are in exchange.py, and the daemon is in forge.py.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from measuring import (
    GRIND,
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
    "undo": ["undo"],
    "log": ["log", "Tidied", "--for", "20m"],
    "status": ["status"],
    "today": ["today"],
    "prompt (after a change)": ["prompt"],
    "prompt": ["prompt"],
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
OTHERS = {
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


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--largest", type=int, default=10)
    options = parser.parse_args()
    compile_sources()
    with tempfile.TemporaryDirectory() as folder:
        sizes = {name: scale for name, scale in SIZES.items() if scale <= options.largest}
        homes = {name: home_with(n, Path(folder) / f"scale-{n}") for name, n in sizes.items()}

        def jobs(commands):
            return {
                (name, size): partial(run_once, [*GRIND, *args], home)
                for name, args in commands.items()
                for size, home in homes.items()
            }

        floor = {"floor": partial(run_once, TYPER_FLOOR)}
        costs = interleaved(floor | jobs(COMMANDS), options.rounds) | interleaved(jobs(OTHERS), 3)
    report(costs, homes)


def report(costs, sizes):
    floor = costs["floor"].ms
    print(f"Seed {SEED}. Typer floor: {floor:.0f} ms, {costs['floor'].peak_mb:.0f} MB\n")
    print_table(costs, COMMANDS | OTHERS, sizes)
    print()
    for size in ("empty", "ten years"):
        for name, target in AGAINST_FLOOR.items():
            print(f"{name}, {size} / floor: {verdict(costs[name, size].ms / floor, target)}")
        ratio = costs["prompt", size].ms / costs["status", size].ms
        print(f"prompt / status, {size}: {verdict(ratio, 0.5)}")
    for name, target in AGAINST_EMPTY.items():
        ratio = costs[name, "ten years"].ms / costs[name, "empty"].ms
        print(f"{name}, ten years / empty: {verdict(ratio, target)}")


if __name__ == "__main__":
    main()
