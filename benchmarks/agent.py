"""The agent: CPU per step, time to the first request, and reading a long conversation.

python benchmarks/agent.py [steps] [enter] [start] [read] [--rounds N]
    [--peers PYTHON] [--llm PROGRAM] [--pi PROGRAM]

PYTHON is that of an environment with `pydantic-ai-slim[anthropic,openai]` and `openai-agents`.
`llm` needs `llm-anthropic` beside it, and `pi` is npm's `@mariozechner/pi-coding-agent`.
The scripted server runs in another process, so its work is not counted.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from statistics import median

from measuring import GRIND, ROOT, compile_sources, verdict
from peers.command_lines import llm_line, pi_line

from grind_core.agent import archive, run_agent, warm_up
from grind_core.agent.choice import connect
from grind_core.agent.conversation import Conversation
from grind_core.models.messages import AssistantMessage, Text, ToolMessage, UserMessage
from grind_core.models.provider import Request, ToolSpec
from grind_core.settings import load_settings
from grind_core.tools.quests import QUEST_TOOLS
from grind_core.tools.tool import tool
from grind_core.vault import open_vault

sys.path.append(str(ROOT))
from tests.support.chat import MODELS, environment
from tests.support.strict_api import Call, Reply, StrictApi

STEPS = 200
CLIENTS = {"anthropic": "Anthropic", "openai": "OpenAI"}
SPARINGLY = "import grind_core.models.lean_sdk as lean; lean.import_sdks_sparingly()"
SENTENCE = "A sentence of the length that people and companions tend to write in a chat. " * 2


def serve(pipe, arrived):
    def answer(request):
        arrived.value = request.at
        sent = json.dumps(request.body)
        wanted, done = re.search(r"loop (\d+)", sent), sent.count("The number is")
        if wanted and done < int(wanted[1]):
            return Reply("One more step.", calls=[Call("echo", {"n": done})])
        return Reply("That is all.")

    api = StrictApi(window=1_000_000)
    api.otherwise = answer
    pipe.send(api.url)
    api.serve_forever()


@tool(level=1, changes=False)
def echo(n: int) -> str:
    """Repeat a number."""
    return f"The number is {n}."


async def turn(db, text, settings, **options):
    events = [event async for event in run_agent(text, settings=settings, db=db, **options)]
    assert events[-1].reason == "end", events[-2:]
    return events


def settings_for(model):
    return load_settings(model=model, max_steps=0, max_daily_steps=0, max_daily_cost=0)


def conversation_of(db, count):
    held = Conversation(db, archive.create(db))
    with db.write():
        for n in range(count // 2):
            held.add(UserMessage(f"{n} {SENTENCE}", context={"time": f"Now: minute {n}"}))
            held.add(AssistantMessage((Text(f"{n} {SENTENCE}"),), "earlier:model"))
    return held.id


async def bare_requests(model):
    """The floor of a step: the same requests and streams, with no gate, events or saving."""
    provider, began = connect(model, settings_for(model)), time.process_time()
    tools = [ToolSpec(one.name, one.description, one.schema) for one in (*QUEST_TOOLS, echo)]
    messages = [UserMessage(f"loop {STEPS}")]
    for n in range(STEPS):
        request = Request("Go.", messages, tools, cache_key=str(began))
        step = AssistantMessage(tuple((await provider.reply(request, lambda *_: 0)).parts))
        messages = [*messages, step, ToolMessage(step.calls[0].id, "echo", f"The number is {n}.")]
    return 1000 * (time.process_time() - began) / STEPS


async def steps(db, options, arrived):
    print(f"CPU per step of a {STEPS}-step tool loop (Grind saves each message; the peers do not)")
    for wire, model in MODELS.items():
        peers = ["pydantic-ai", *["openai-agents"] * (wire != "messages")] if options.peers else []
        costs = {name: [] for name in ("grind", "floor", *peers)}
        await turn(db, "loop 3", settings_for(model), tools=[echo])
        for _ in range(options.rounds):
            began = time.process_time()
            events = await turn(db, f"loop {STEPS}", settings_for(model), tools=[echo])
            costs["grind"].append(1000 * (time.process_time() - began) / STEPS)
            assert sum(event.type == "tool-result" for event in events) == STEPS
            costs["floor"].append(await bare_requests(model))
            for peer in peers:
                line = [
                    options.peers,
                    ROOT / "benchmarks/peers/agent_steps.py",
                    peer,
                    model,
                    str(STEPS),
                ]
                costs[peer].append(float(subprocess.check_output(line).split()[-1]))
        ours = median(costs["grind"])
        print(f"  {wire:12} {ours:5.2f} ms (at most 5 ms: {'met' if ours <= 5 else 'MISSED'})")
        print(f"    the requests alone, through the SDK {median(costs['floor']):.2f} ms")
        for peer in peers:
            theirs = median(costs[peer])
            print(f"    {peer:14} {theirs:5.1f} ms  {verdict(ours / theirs, 0.33)}")


async def enter(db, options, arrived):
    print("From calling run_agent to the request arriving, warmed up")
    for wire, model in MODELS.items():
        settings = settings_for(model)
        warm_up(settings)
        times = {conversation_of(db, count): [] for count in (0, 1000)}
        for _ in range(3 * options.rounds):
            for id, taken in times.items():
                began = time.monotonic()
                await turn(db, "hello", settings, conversation=id)
                taken.append(1000 * (arrived.value - began))
        empty, long = map(median, times.values())
        met = "met" if long <= 25 else "MISSED"
        print(f"  {wire:12} empty {empty:.1f} ms, 1,000 messages {long:.1f} ms (at most 25: {met})")


async def start(db, options, arrived):
    print("`grind ask`, from start to the request arriving, against importing the SDK alone")
    compile_sources()
    for wire, model in MODELS.items():
        sdk = "anthropic" if wire == "messages" else "openai"
        floors = {
            f"import {sdk}": f"import {sdk}",
            "as Grind imports it": f"{SPARINGLY}; import {sdk}; {sdk}.Async{CLIENTS[sdk]}",
        }
        lines = {"grind": [*GRIND, "ask", "hello", "--model", model]}
        for name, line in (("llm", llm_line), ("pi", pi_line)):
            if program := getattr(options, name):
                lines[name] = line(program, wire, db.path.parent / name)
        times, theirs = {name: [] for name in lines}, {name: [] for name in floors}
        for _ in range(3 * options.rounds):
            for name, code in floors.items():
                began, code = time.monotonic(), f"import gc, os; gc.disable(); {code}; os._exit(0)"
                subprocess.run([sys.executable, "-c", code], check=True)
                theirs[name].append(1000 * (time.monotonic() - began))
            for name, line in lines.items():
                began = time.monotonic()
                said = subprocess.check_output(line, input=b"", cwd=db.path.parent)
                assert b"That is all." in said, (name, said)
                times[name].append(1000 * (arrived.value - began))
        took, (plain, sparing) = median(times.pop("grind")), map(median, theirs.values())
        print(f"  {wire:12} {took:4.0f} ms, {sdk} {plain:4.0f} ms  {verdict(took / plain, 1.25)}")
        print(f"    as Grind imports it {sparing:4.0f} ms; Grind takes {took / sparing:.2f}×")
        for name, taken in times.items():
            print(f"    {name:10} {median(taken):4.0f} ms; Grind takes {took / median(taken):.2f}×")


async def read(db, options, arrived):
    print("The last page of a transcript, and its gauge")
    times = {conversation_of(db, count): [] for count in (100, 10_000)}
    for _ in range(20 * options.rounds):
        for id, taken in times.items():
            began = time.perf_counter()
            archive.transcript(db, id)
            archive.gauge(db, id)
            taken.append(1000 * (time.perf_counter() - began))
    short, long = map(median, times.values())
    print(f"  100 messages {short:.2f} ms, 10,000 {long:.2f} ms  {verdict(long / short, 1.5)}")


async def measure(options, arrived):
    with open_vault() as db:
        for part in (steps, enter, start, read):
            if part.__name__ in options.parts or not options.parts:
                await part(db, options, arrived)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    for peer in ("--peers", "--llm", "--pi"):
        parser.add_argument(peer)
    options = parser.parse_args()
    (ours, theirs), arrived = multiprocessing.Pipe(), multiprocessing.Value("d")
    multiprocessing.Process(target=serve, args=(theirs, arrived), daemon=True).start()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= environment(ours.recv()) | {"GRIND_HOME": home}
        asyncio.run(measure(options, arrived))


if __name__ == "__main__":
    main()
