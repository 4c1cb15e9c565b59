"""The gate, the sandbox, grep and read_file, each beside its baseline. Needs 1.3 GB of disk."""

import asyncio
import os
import random
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import median

from measuring import verdict

from grind_core.settings import load_settings
from grind_core.tools.builtin import COMPUTER_TOOLS
from grind_core.tools.executor import Call, Gate
from grind_core.tools.tool import tool
from grind_core.trust.sandbox import sandbox_report
from grind_core.vault import open_vault
from grind_core.vault.trust import set_trust_level

WORDS = [
    "quest",
    "habit",
    "streak",
    "timer",
    "ledger",
    "return",
    "import",
    "class",
    "while",
    "value",
    "index",
]


@tool(level=1)
def nothing(title: str):
    return title


def make_tree(root, files, per_folder):
    chance = random.Random(1)
    for number in range(files):
        folder = root / f"p{number // per_folder // 50}" / f"m{number // per_folder}"
        folder.mkdir(parents=True, exist_ok=True)
        lines = (" ".join(chance.choices(WORDS, k=8)) for _ in range(40))
        (folder / f"f{number}.py").write_text("\n".join(lines) + "\nneedle\n" * (number % 997 == 0))
    subprocess.run(["git", "init", "-q", root], check=True)
    return root


def caller(db, workspace, name, **given):
    gate = Gate(db, load_settings(), [*COMPUTER_TOOLS, nothing], workspace=workspace)

    async def run():
        (result,) = await gate.run_step([Call("id", name, given, "key")])
        assert not result.is_error, result.output

    return run


def program(folder, *words):
    async def run():
        subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    return run


async def compare(*jobs, rounds, clock=time.perf_counter):
    """Each job's median in ms. They take turns, after one round that is not counted."""
    times = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            began = clock()
            await job()
            taken.append(1000 * (clock() - began))
    return [median(taken[1:]) for taken in times]


async def sandbox(db, trees):
    print(sandbox_report().detail)
    for label, tree in trees.items():
        command = caller(db, tree, "bash", command="true")
        began = time.perf_counter()
        await command()
        first = 1000 * (time.perf_counter() - began)
        ours, bare = await compare(command, program(tree, "bash", "-c", "true"), rounds=30)
        met = "met" if ours - bare <= 30 else "MISSED"
        print(
            f"bash, {label}: {ours:.1f} ms, bare {bare:.1f} ms, adds {ours - bare:.1f} ms "
            f"(at most 30: {met}); the first command took {first:.0f} ms"
        )


async def searching(db, tree):
    for label, name, given, words in (
        ("grep, 51 matches", "grep", {"pattern": "needle"}, ["-n", "needle"]),
        ("grep, a regex", "grep", {"pattern": r"ne+\w{2}e$"}, ["-n", r"ne+\w{2}e$"]),
        ("glob, 111 files", "glob", {"pattern": "f499*.py"}, ["--files", "-g", "f499*.py"]),
        ("glob, each file", "glob", {"pattern": "**/*.py"}, ["--files", "-g", "*.py"]),
    ):
        ours, rg = await compare(
            caller(db, tree, name, **given), program(tree, "rg", *words), rounds=11
        )
        ratio = verdict(ours / rg, 1.3) if name == "grep" else f"{ours / rg:.2f}×"
        print(f"{label}: {ours:.0f} ms, ripgrep {rg:.0f} ms, {ratio}")


async def large_file(db, folder):
    with (folder / "big.log").open("wb") as file:
        file.writelines([(b"x" * 99 + b"\n") * 10_000] * 1000)
    read = caller(db, folder, "read_file", path="big.log", offset=9_999_000, limit=100)
    ours, sed = await compare(
        read, program(folder, "sed", "-n", "9999000,+99p", "big.log"), rounds=2
    )
    tracemalloc.start()
    await read()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"read_file, the end of 1 GB: {ours:.0f} ms, sed {sed:.0f} ms, peak {peak:.1f} MB")


async def main(scratch):
    os.environ["GRIND_HOME"] = str(scratch / "grind")
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    small = make_tree(scratch / "small/project", 1000, 10)
    large = make_tree(scratch / "large/project", 50_000, 10)
    with open_vault() as db:
        set_trust_level(db, 4)
        jobs = (
            caller(db, small, "nothing", title="x"),
            caller(db, small, "read_file", path="p0/m0/f1.py"),
        )
        for label, job in zip(("a level 1 call, logged", "read_file"), jobs, strict=True):
            (cpu,) = await compare(job, rounds=500, clock=time.process_time)
            print(f"{label}: {cpu:.2f} ms of CPU")
        await sandbox(db, {"1,000 files": small, "50,000 files in 5,000 folders": large})
        await searching(db, large)
        await large_file(db, small)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder).resolve()))
