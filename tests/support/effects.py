"""A tool whose every run leaves a line in a file, and a turn in a process that can be killed.

python -m tests.support.effects CONVERSATION FILE
"""

import asyncio
import os
import signal
import sys

from grind_core.agent import run_agent
from grind_core.settings import load_settings
from grind_core.tools.tool import tool
from grind_core.vault import open_vault


def effect_tool(path, die=lambda: os.kill(os.getpid(), signal.SIGKILL)):
    @tool(level=1)
    async def effect(name: str, fatal: bool = False):
        with open(path, "a") as file:
            file.write(f"{name}\n")
        if fatal:
            die()
        await asyncio.sleep(0)
        return f"did {name}"

    return effect


async def main(conversation, path):
    with open_vault() as db:
        options = {"conversation": conversation, "tools": [effect_tool(path)]}
        async for _ in run_agent("Go on", settings=load_settings(), db=db, **options):
            pass


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
