"""Each tool that reads the vault: through the gate, in a `run_agent()` turn, and over MCP.

python benchmarks/calls.py [--largest 1|10]

Memory is Python's peak during one call, and for MCP the server's resident size. The tools that
work on files, commands and pages do not depend on the vault, and are in tools.py.
"""

import argparse
import asyncio
import os
import tempfile
import time
import tracemalloc
from itertools import count
from pathlib import Path
from statistics import median

import psutil
from mcp import Client, StdioServerParameters
from measuring import GRIND, SIZES, Cost, compile_sources, home_with, print_table

from grind_core.actions.briefing import briefing
from grind_core.actions.turn import calendar_of
from grind_core.agent import archive, run_agent
from grind_core.agent.run import BUILT_IN
from grind_core.settings import load_settings
from grind_core.testing import ScriptedModel, call, collect
from grind_core.tools.executor import Call, Gate
from grind_core.vault import open_vault

ROUNDS = 5
# In this order a round can be repeated.
CALLS = [
    ("create_quest", {"title": "Ring the plumber tomorrow #home"}),
    ("update_quest", {"quest": "plumber", "difficulty": "hard"}),
    ("start_timer", {"quest": "plumber"}),
    ("stop_timer", {}),
    ("abandon_quest", {"quest": "plumber"}),
    ("complete_quest", {"quest": "habit000"}),
    ("undo", {}),
    ("log_activity", {"title": "Tidied", "duration": "20m"}),
    ("list_quests", {}),
    ("get_status", {}),
    ("analyze_patterns", {}),
    ("suggest_quest", {}),
    ("rewards", {}),
    ("remember", {"text": "Likes tea"}),
    ("recall", {"query": "tea"}),
    ("remind", {"text": "Stretch", "at": "in 2 days"}),
]
TURN = "run_agent(), with one call"


async def measured(jobs, peak_of):
    """Each job's median time, and its memory in one more round."""
    times, peaks = {name: [] for name in jobs}, {}
    for _ in range(ROUNDS + 1):
        for name, job in jobs.items():
            began = time.perf_counter()
            await job()
            times[name].append(1000 * (time.perf_counter() - began))
    for name, job in jobs.items():
        peaks[name] = await peak_of(job)
    return {name: Cost(median(times[name][1:]), peaks[name]) for name in jobs}


async def python_peak(job):
    tracemalloc.start()
    await job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


async def in_process(home):
    os.environ["GRIND_HOME"] = str(home)
    settings, keys = load_settings(timezone="UTC"), count()
    with open_vault() as db:
        gate = Gate(db, settings, BUILT_IN, conversation=archive.create(db), workspace=home.parent)

        def through_the_gate(name, given):
            async def job():
                result = await gate.run(Call("id", name, given, f"key {next(keys)}"))
                assert not result.is_error, result.output

            return job

        async def turn():
            model = ScriptedModel(call("log_activity", title="Ran"), "Logged.")
            events = run_agent("I ran", settings=settings, db=db, provider=model)
            assert (await collect(events)).reason == "end"

        jobs = {name: through_the_gate(name, given) for name, given in CALLS}

        async def picture_of_now():
            briefing(db, calendar_of(settings))

        return await measured(jobs | {TURN: turn, "briefing": picture_of_now}, python_peak)


async def over_mcp(home):
    command, *args = *GRIND, "mcp", "serve"
    environment = {"GRIND_HOME": str(home), "TZ": "UTC"}
    async with Client(StdioServerParameters(command=command, args=args, env=environment)) as client:
        served = {tool.name for tool in (await client.list_tools()).tools}
        [server] = psutil.Process().children()

        def calling(name, given):
            async def job():
                result = await client.call_tool(name, given)
                assert not result.is_error, result

            return job

        async def resident(job):
            await job()
            return server.memory_info().rss / 2**20

        jobs = {name: calling(name, given) for name, given in CALLS if name in served}
        return await measured(jobs, resident)


async def main(folder, largest):
    homes = {name: home_with(n, folder / f"scale-{n}") for name, n in SIZES.items() if n <= largest}
    for heading, way in (("In process", in_process), ("Over MCP", over_mcp)):
        costs = {}
        for size, home in homes.items():
            rows = await way(home)
            costs |= {(name, size): cost for name, cost in rows.items()}
        print(heading)
        print_table(costs, rows, homes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--largest", type=int, default=10)
    compile_sources()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), parser.parse_args().largest))
