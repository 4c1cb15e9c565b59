"""A peer's CPU per step in the tool loop of benchmarks/agent.py. Runs in the peers' environment.

python agent_steps.py pydantic-ai|openai-agents PROVIDER:MODEL STEPS
"""

import asyncio
import os
import sys
import time


async def echo(n: int) -> str:
    """Repeat a number."""
    return f"The number is {n}."


async def with_pydantic_ai(model):
    from pydantic_ai import Agent, UsageLimits

    provider, _, name = model.partition(":")
    if provider == "compatible":
        os.environ["OPENAI_BASE_URL"] = os.environ["GRIND_BASE_URL"]
    prefix = {"openai": "openai-responses", "compatible": "openai-chat"}.get(provider, provider)
    agent = Agent(f"{prefix}:{name}", tools=[echo], instructions="Be brief.")

    async def drain(context, events):
        async for _ in events:
            pass

    limits = UsageLimits(request_limit=None)
    return lambda text: agent.run(text, event_stream_handler=drain, usage_limits=limits)


async def with_openai_agents(model):
    import agents

    agents.set_tracing_disabled(True)
    provider, _, name = model.partition(":")
    agents.set_default_openai_api("responses" if provider == "openai" else "chat_completions")
    agent = agents.Agent(
        "bench", instructions="Be brief.", model=name, tools=[agents.function_tool(echo)]
    )

    async def run(text):
        async for _ in agents.Runner.run_streamed(agent, text, max_turns=10_000).stream_events():
            pass

    return run


async def main(peer, model, steps):
    run = await (with_pydantic_ai if peer == "pydantic-ai" else with_openai_agents)(model)
    await run("loop 3")
    began = time.process_time()
    await run(f"loop {steps}")
    print(1000 * (time.process_time() - began) / int(steps))


asyncio.run(main(*sys.argv[1:]))
