"""Extensions: calls to `grind mcp serve`, the size of "hello", and what they cost others.

python benchmarks/extensions.py [serve] [hello] [turn] [start] [--years VAULT]

VAULT is a long history from history.py. Without it, one is made, which takes half a minute.
"""

import argparse
import asyncio
import os
import pty
import resource
import select
import shutil
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from history import make_history
from mcp import Client, StdioServerParameters
from measuring import GRIND, ROOT, Cost, compile_sources, interleaved, run_once, verdict

from grind_core.agent import run_agent
from grind_core.agent.outfit import Outfit
from grind_core.extensions.closing import close_extensions
from grind_core.settings import load_settings
from grind_core.testing import ScriptedModel, collect
from grind_core.vault import open_vault
from grind_core.vault.trust import set_trust_level

sys.path.append(str(ROOT))
from tests.support.chat import MODELS, environment
from tests.support.extensions import NOTES_SERVER, write
from tests.support.strict_api import StrictApi


def home_at(folder, name, *, loaded=False):
    """At trust 4. A loaded one has 100 MCP tools, which it has seen before, and 50 agent skills."""
    home = folder / name
    if not home.exists():
        with open_vault(home / "vault.db") as db:
            set_trust_level(db, 4)
        for n in range(50 * loaded):
            about = f"Use when the user asks about subject {n}. " + "More detail. " * 20
            text = f"---\nname: subject-{n}\ndescription: {about}\n---\n" + "A step.\n" * 200
            write(home / f"skills/how-to-handle-subject-{n}/SKILL.md", text)
        if loaded:
            run_once(
                [*GRIND, "mcp", "add", "records", "--", sys.executable, NOTES_SERVER, "94"], home
            )
    return home


async def serve(folder, options):
    print("A call over stdio, against a server on the same SDK that only adds two numbers")
    years = folder / "years"
    if options.years:
        years.mkdir()
        shutil.copy(options.years, years / "vault.db")
    else:
        make_history(years, seed=41)
    grind = [*GRIND, "mcp", "serve"]
    servers = {
        "floor": ([sys.executable, NOTES_SERVER], folder),
        "empty": (grind, home_at(folder, "served")),
        "ten years": (grind, years),
    }
    times, clients = {}, {}

    async def timed(key, work):
        began = time.perf_counter()
        result = await work
        times.setdefault(key, []).append(1000 * (time.perf_counter() - began))
        assert not getattr(result, "is_error", False), result
        return result

    for round in range(5):
        async with AsyncExitStack() as stack:
            for name, ((command, *args), home) in servers.items():
                env = {"GRIND_HOME": str(home)}
                client = Client(StdioServerParameters(command=command, args=args, env=env))
                clients[name] = await timed((name, "start"), stack.enter_async_context(client))
            for n in range(40):
                await timed(("floor", "call"), clients["floor"].call_tool("add", {"a": n, "b": 1}))
                title = f"Errand r{round}n{n}x"
                calls = {"create_quest": {"title": title}, "complete_quest": {"quest": title}}
                for name in ("empty", "ten years"):
                    for tool, given in (calls | {"get_status": {}}).items():
                        await timed((name, tool), clients[name].call_tool(tool, given))
    ms = {key: median(taken) for key, taken in times.items()}
    print(f"  the floor: start {ms['floor', 'start']:.0f} ms, a call {ms['floor', 'call']:.1f} ms")
    for what in ("start", "get_status", "create_quest", "complete_quest"):
        empty, old = ms["empty", what], ms["ten years", what]
        floor = ms["floor", "start" if what == "start" else "call"]
        figures = f"{empty:6.1f} ms, {empty / floor:.2f}× the floor; ten years {old:6.1f} ms"
        print(f"  {what:15}{figures}  {verdict(old / empty, 1.5)}")


async def hello(folder, options):
    print('The request for "hello" at trust 4: bare, and with 100 MCP tools and 50 agent skills')
    homes = [home_at(folder, "bare"), home_at(folder, "loaded", loaded=True)]
    with StrictApi() as api:
        os.environ |= environment(api.url)
        for wire, model in MODELS.items():
            for home in homes:
                run_once([*GRIND, "ask", "hello", "--json", "--model", model], home)
            bare, loaded = (request.size for request in api.requests[-2:])
            assert "mcp__records__add" in str(api.requests[-1].body)
            growth = verdict((loaded - bare) / 4000, 1)
            print(f"  {wire:12}{bare:,} to {loaded:,} bytes; of 4 KB {growth}")


async def turn(folder, options):
    print("CPU of a whole turn on the scripted model, and the part spent fitting it out")
    spent = [0.0]
    build, prepare = Outfit.__init__, Outfit.prepare

    def timed_build(*given):
        spent[0] -= time.process_time()
        build(*given)
        spent[0] += time.process_time()

    async def timed_prepare(*given):
        spent[0] -= time.process_time()
        prepared = await prepare(*given)
        spent[0] += time.process_time()
        return prepared

    Outfit.__init__, Outfit.prepare = timed_build, timed_prepare
    times = {home_at(folder, "bare"): [], home_at(folder, "loaded", loaded=True): []}
    for _ in range(40):
        for home, taken in times.items():
            os.environ["GRIND_HOME"], spent[0] = str(home), 0
            with open_vault() as db:
                settings, began = load_settings(), time.process_time()
                await collect(
                    run_agent("Hi", settings=settings, db=db, provider=ScriptedModel("Hi"))
                )
                taken.append((1000 * (time.process_time() - began), 1000 * spent[0]))
    Outfit.__init__, Outfit.prepare = build, prepare
    await close_extensions()
    for home, taken in times.items():
        whole, part = map(median, zip(*taken, strict=True))
        print(f"  {home.name:8}{whole:5.1f} ms, of which {part:.1f} ms")


def cpu_of(command, home):
    """A few milliseconds are at stake, which wall time on a busy machine cannot show."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_once(command, home)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(1000 * (sum(after[:2]) - sum(before[:2])), 0)


def first_frame(home):
    """Until `grind chat` has drawn its input box on a terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (40, 140))
    variables = os.environ | {"GRIND_HOME": str(home), "TERM": "xterm-256color"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    began, drawn = time.perf_counter(), b""
    with subprocess.Popen([*GRIND, "chat", "--new"], env=variables, **streams) as chat:
        try:
            while b"ay something" not in drawn:
                if time.perf_counter() - began > 20:
                    raise SystemExit(f"The chat never came up: {drawn[-500:]!r}")
                if select.select([ours], [], [], 1)[0]:
                    drawn += os.read(ours, 1 << 16)
            return Cost(1000 * (time.perf_counter() - began), 0)
        finally:
            chat.kill()
            os.close(ours)
            os.close(theirs)


async def start(folder, options):
    print("With 100 MCP tools and 50 agent skills, against none (CPU; chat: wall time)")
    homes = {"bare": home_at(folder, "bare"), "loaded": home_at(folder, "loaded", loaded=True)}
    for words in (["log", "Walk"], ["ask", "status", "--json", "--model", "offline"]):
        jobs = {n: lambda h=h, w=words: cpu_of([*GRIND, *w], h) for n, h in homes.items()}
        bare, loaded = (cost.ms for cost in interleaved(jobs, 15).values())
        print(f"  grind {words[0]:5}{loaded:5.0f} ms, {bare:.0f} ms  {verdict(loaded / bare, 1.1)}")
    jobs = {name: lambda home=home: first_frame(home) for name, home in homes.items()}
    bare, loaded = (cost.ms for cost in interleaved(jobs, 15).values())
    print(f"  grind chat {loaded:5.0f} ms, {bare:.0f} ms  {verdict(loaded / bare, 1.05)}")

    print("CPU of `grind log` with no hooks, against the same with the hooks' watcher taken out")
    stub = "sys.modules['grind_core.extensions.game_hooks'] = types.SimpleNamespace(watch_game=int)"
    jobs = {
        code: lambda code=code: cpu_of(
            [
                sys.executable,
                "-c",
                f"import sys, types, grind_cli; {code}; grind_cli.main()",
                "log",
                "x",
            ],
            homes["bare"],
        )
        for code in ("pass", stub)
    }
    watched, unwatched = (cost.ms for cost in interleaved(jobs, 31).values())
    print(f"  {watched:.1f} ms, {unwatched:.1f} ms  {verdict(watched / unwatched, 1.03)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--years", type=lambda text: Path(text).absolute())
    options = parser.parse_args()
    compile_sources()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in (serve, hello, turn, start):
            if part.__name__ in options.parts or not options.parts:
                asyncio.run(part(Path(folder), options))


if __name__ == "__main__":
    main()
