"""Each game command, from start to exit, on an empty vault and on long histories.

python benchmarks/commands.py [--seed N] [--rounds N] [--scales 1 10] [--keep FOLDER]
"""

import argparse
import random
import shutil
import tempfile
from functools import partial
from pathlib import Path

from measuring import GRIND, TYPER_FLOOR, compile_sources, interleaved, run_once, verdict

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
AGAINST_FLOOR = dict.fromkeys(("quest add", "done", "status", "today"), 1.15)
AGAINST_EMPTY = dict.fromkeys((*AGAINST_FLOOR, "undo"), 1.2) | {"stats": 3}


def homes(folder, kept, seed, scales):
    made = {"empty": folder / "empty"}
    run_once([*GRIND, "quest", "add", "Read habit000 daily"], made["empty"])
    for scale in scales:
        original = kept / f"history-{seed}-{scale}"
        if not original.exists():
            script = Path(__file__).with_name("history.py")
            run_once([GRIND[0], script, original, str(seed), str(scale)])
        name = "ten years" if scale == 1 else f"{scale}× that"
        made[name] = shutil.copytree(original, folder / f"scale-{scale}")
    return made


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--scales", type=int, nargs="+", default=[1])
    parser.add_argument("--keep", type=Path, help="where to keep the histories between runs")
    options = parser.parse_args()
    compile_sources()
    with tempfile.TemporaryDirectory() as folder:
        vaults = homes(Path(folder), options.keep or Path(folder), options.seed, options.scales)
        jobs = {"floor": partial(run_once, TYPER_FLOOR)} | {
            (name, size): partial(run_once, [*GRIND, *args], home)
            for name, args in COMMANDS.items()
            for size, home in vaults.items()
        }
        costs = interleaved(jobs, options.rounds)
    report(costs, vaults, options.seed)


def report(costs, sizes, seed):
    floor = costs["floor"].ms
    print(f"Seed {seed}. Typer floor: {floor:.0f} ms, {costs['floor'].peak_mb:.0f} MB\n")
    print(f"{'':24}" + "".join(f"{size:>18}" for size in sizes))
    for name in COMMANDS:
        cells = (f"{costs[name, s].ms:.0f} ms {costs[name, s].peak_mb:4.0f} MB" for s in sizes)
        print(f"{name:24}" + "".join(f"{cell:>18}" for cell in cells))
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
