"""The file, shell and web tools through the gate, beside their baselines. Needs 1.3 GB of disk.

python benchmarks/tools.py [sandbox] [searching] [large_file] [growth]

Memory is Python's peak during one call. The tools that read the vault are in calls.py.
"""

import asyncio
import gc
import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import cache
from itertools import count
from pathlib import Path
from statistics import median

from measuring import ROOT, Cost, print_table, verdict

from grind_core.settings import load_settings
from grind_core.tools.builtin import COMPUTER_TOOLS
from grind_core.tools.executor import Call, Gate
from grind_core.trust.sandbox import sandbox_report
from grind_core.vault import open_vault
from grind_core.vault.trust import set_trust_level

sys.path.append(str(ROOT))
from tests.support.pages import Pages

WORDS = ["quest", "habit", "streak", "timer", "ledger", "return", "import", "class", "while"]
ANSWER_SECONDS = 1.0  # assumed, from the user's message to the end of the model's first call
EMPTY_SANDBOX = [
    "bwrap",
    "--unshare-all",
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
]
SIZES = {"small": 1, "100 times that": 100, "1,000 times that": 1000}


def lines(number):
    chance = random.Random(number)
    return [f"{' '.join(chance.choices(WORDS, k=8))} {n}\n" for n in range(number)]


@cache
def tree(scratch, files):
    root, text = scratch / str(files) / "project", "".join(lines(40))
    for number in range(files):
        folder = root / f"p{number // 500}" / f"m{number // 10}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"f{number}.py").write_text(text + "needle\n" * (number % 997 == 0))
    subprocess.run(["git", "init", "-q", root], check=True)
    return root


def gate_in(db, workspace, **settings):
    return Gate(db, load_settings(**settings), COMPUTER_TOOLS, workspace=workspace)


def caller(gate, name, *inputs, fails=False):
    """A job that makes the call with each input in turn."""
    turns = count()

    async def run():
        result = await gate.run(Call("id", name, inputs[next(turns) % len(inputs)], "key"))
        assert result.is_error == fails, result.output

    return run


def program(folder, *words):
    async def run():
        subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    return run


async def timed(job):
    began = time.perf_counter()
    await job()
    return 1000 * (time.perf_counter() - began)


async def compare(*jobs, rounds):
    """Each job's median in ms. They take turns, after one round that is not counted."""
    times = [[await timed(job) for job in jobs] for _ in range(rounds + 1)]
    return [median(taken) for taken in zip(*times[1:], strict=True)]


async def peak_mb(job):
    tracemalloc.start()
    await job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


async def first_command(workspace, seconds):
    """Runs in a process of its own, which has searched nothing yet."""
    with open_vault() as db:
        gate = gate_in(db, workspace)
        _ = [tool.schema for tool in gate.offered()]  # as the request would
        gc.freeze()  # as the app and `grind ask` do
        gate.heard("Run it")
        await asyncio.sleep(float(seconds))
        print(await timed(caller(gate, "bash", {"command": "true"})))


async def sandbox(db, scratch):
    def first(root, seconds):
        words = [sys.executable, __file__, "--first", root, str(seconds)]
        return float(subprocess.run(words, capture_output=True, check=True).stdout)

    print(sandbox_report().detail)
    for files in (1000, 50_000):
        root = tree(scratch, files)
        listing = program(root, "find", "-name", ".env")
        command = caller(gate_in(db, root), "bash", {"command": "true"})
        shells = (program(root, *words, "bash", "-c", "true") for words in ([], EMPTY_SANDBOX))
        later, bare, least = await compare(command, *shells, rounds=30)
        runs = [
            (first(root, ANSWER_SECONDS), first(root, 0), await timed(listing)) for _ in "12345"
        ]
        ahead, at_once, floor = map(median, zip(*runs, strict=True))
        print(f"bash in {files:,} files, over a bare shell's {bare:.1f} ms:")
        for label, ms in (("a later command", later), (f"the first, {ANSWER_SECONDS} s on", ahead)):
            met = "met" if ms - bare <= 30 else "MISSED"
            print(f"  {label}: +{ms - bare:.1f} ms (at most 30: {met})")
        print(f"  their floor, bubblewrap hiding nothing: +{least - bare:.1f} ms")
        print(f"  the first, with no model to wait for: +{at_once - bare:.0f} ms")
        print(f"  its floor, `find` listing the tree: {floor:.0f} ms")


async def searching(db, scratch):
    root = tree(scratch, 50_000)
    for label, name, pattern, words in (
        ("grep, 51 matches", "grep", "needle", ["-n", "needle"]),
        ("grep, a regex", "grep", r"ne+\w{2}e$", ["-n", r"ne+\w{2}e$"]),
        ("glob, 111 files", "glob", "f499*.py", ["--files", "-g", "f499*.py"]),
        ("glob, each file", "glob", "**/*.py", ["--files", "-g", "*.py"]),
    ):
        job = caller(gate_in(db, root), name, {"pattern": pattern})
        ours, rg = await compare(job, program(root, "rg", *words), rounds=11)
        ratio = verdict(ours / rg, 1.3) if name == "grep" else f"{ours / rg:.2f}×"
        print(f"{label}: {ours:.0f} ms, ripgrep {rg:.0f} ms, {ratio}")


async def large_file(db, scratch):
    with (scratch / "big.log").open("wb") as file:
        file.writelines([(b"x" * 99 + b"\n") * 10_000] * 1000)
    given = {"path": "big.log", "offset": 9_999_000, "limit": 100}
    read = caller(gate_in(db, scratch), "read_file", given)
    ours, sed = await compare(
        read, program(scratch, "sed", "-n", "9999000,+99p", "big.log"), rounds=2
    )
    peak = await peak_mb(read)
    print(f"read_file, the end of 1 GB: {ours:.0f} ms, sed {sed:.0f} ms, peak {peak:.1f} MB")


def jobs_of_size(db, scratch, pages, scale):
    """At scale 1: a text of 100 lines (5 KB), a page of 3 KB, and a tree of 50 files."""
    (folder := scratch / f"work-{scale}").mkdir()
    gate = gate_in(db, folder, fetch_allow_hosts=[pages.host], search_backend="duckduckgo")
    searcher, rows = gate_in(db, tree(scratch, 50 * scale)), lines(100 * scale)
    text, middle = "".join(rows), rows[len(rows) // 2]
    for name in ("read", "one", "all"):
        (folder / name).write_text(text)
    (folder / "line").write_text(text.replace("\n", " "))
    paragraphs = "".join(f"<p>{row}{row.upper()}</p>" for row in rows[: 25 * scale])
    page = pages.serve("/page", f"<html><body><main>{paragraphs}</main></body></html>", "text/html")
    hit = '<div class="body"><h2>{0}</h2><a href="https://example.com/{1}">{0}</a></div>'
    hits = "".join(hit.format(row, n) for n, row in enumerate(rows[: 10 * scale]))
    pages.serve("/search", f"<html><body>{hits}</body></html>", "text/html")

    def there_and_back(path, old, new):
        both = [{"old_text": a, "new_text": b} for a, b in ((old, new), (new, old))]
        return [{"path": path, "replace_all": path != "one"} | each for each in both]

    wholes = [{"path": "new", "content": each} for each in (text, "".join(reversed(rows)))]
    missed = {"path": "one", "old_text": f"{middle[:20]} nearly", "new_text": ""}
    return {
        "read_file": caller(gate, "read_file", {"path": "read"}),
        "write_file": caller(gate, "write_file", *wholes),
        "edit_file, one line": caller(gate, "edit_file", *there_and_back("one", middle, "new\n")),
        "edit_file, everywhere": caller(gate, "edit_file", *there_and_back("all", "quest", "task")),
        "edit_file, in a long line": caller(
            gate, "edit_file", *there_and_back("line", "while", "a\nb")
        ),
        "edit_file, a near miss": caller(gate, "edit_file", missed, fails=True),
        "glob": caller(searcher, "glob", {"pattern": "*.py"}),
        "grep": caller(searcher, "grep", {"pattern": "needle"}),
        "bash, long output": caller(gate, "bash", {"command": "cat read"}),
        "bash, long command": caller(gate, "bash", {"command": ": a ../b/c && :;" * scale}),
        "fetch_url, text": caller(gate, "fetch_url", {"url": pages.serve("/text", text)}),
        "fetch_url, a page": caller(gate, "fetch_url", {"url": page}),
        "web_search": caller(gate, "web_search", {"query": "habits"}),
    }


async def growth(db, scratch):
    from ddgs.engines.duckduckgo import Duckduckgo

    costs = {}
    with Pages() as pages:
        Duckduckgo.search_url = f"http://{pages.host}/search"
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "DDGS_PROXY"):
            os.environ.pop(name, None)
        for size, scale in SIZES.items():
            jobs = jobs_of_size(db, scratch, pages, scale)
            for name, job in jobs.items():
                (ms,) = await compare(job, rounds=3)
                costs[name, size] = Cost(ms, await peak_mb(job))
    print_table(costs, jobs, SIZES)
    _, middle, largest = SIZES
    ratio, name = max((costs[name, largest].ms / costs[name, middle].ms, name) for name in jobs)
    print(f"The steepest, for ten times the input: {name}, {verdict(ratio, 12)}")


async def main(scratch, wanted):
    os.environ["GRIND_HOME"] = str(scratch / "grind")
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    with open_vault() as db:
        set_trust_level(db, 4)
        for part in (sandbox, searching, large_file, growth):
            if part.__name__ in wanted or not wanted:
                await part(db, scratch)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--first"]:
        asyncio.run(first_command(*sys.argv[2:]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(main(Path(folder).resolve(), sys.argv[1:]))
