"""Commands over saved conversations and memories: `python benchmarks/conversations.py`.

Ten years is a chat of twelve messages and one memory for each day.
"""

import asyncio
import random
import tempfile
import time
from datetime import date, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

from measuring import GRIND, SEED, SIZES, Cost, compile_sources, interleaved, print_table, run_once

from grind_core.actions import memory
from grind_core.actions.turn import look
from grind_core.agent import archive, run_agent
from grind_core.agent.conversation import Conversation
from grind_core.models.messages import Text, UserMessage
from grind_core.settings import validate_settings
from grind_core.testing import collect
from grind_core.vault import memories, open_vault, usage

DAYS, ROUNDS = 3652, 3
CHANCE = random.Random(SEED)
# As in speech, a word is about as common as its rank is low.
WORDS = ["".join(CHANCE.choices("abdeiklmnorstu", k=CHANCE.randint(3, 9))) for _ in range(20_000)]
ODDS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
COMMON, RARE = WORDS[0], WORDS[2_000]


def sentence(length):
    return " ".join(CHANCE.choices(WORDS, cum_weights=ODDS, k=length))


def fill(db, count):
    """Returns the conversations' ids."""
    ids = []
    with db.write(), look(db) as seen:
        for number in range(count):
            held = Conversation(db, archive.create(db))
            for _ in range(6):
                held.add(UserMessage(sentence(15), context={"time": f"Now: chat {number}"}))
                held.add_reply([Text(sentence(60))], "scripted")
            day = date.today() - timedelta(DAYS * (count - 1 - number) // count)
            usage.add(db, day, "scripted", held.id, usage.Spent(6, 12_000, 500))
            memories.save(db, memory.draft(seen, sentence(10)))
            ids.append(held.id)
    return ids


def turn(db, text):
    settings, began = validate_settings({}, {"model": "offline"}), time.perf_counter()
    outcome = asyncio.run(collect(run_agent(text, settings=settings, db=db)))
    assert outcome.results and not outcome.results[0].is_error, outcome
    return Cost(1000 * (time.perf_counter() - began), 0)


def jobs_on(db, ids):
    def run(*words):
        return partial(run_once, [*GRIND, *words], db.path.parent)

    forgotten = iter(range(2, len(ids)))
    return {
        "conversations": run("conversations"),
        "search, a rare word": run("conversations", "search", RARE),
        "search, the commonest": run("conversations", "search", COMMON),
        "conversations show": run("conversations", "show", ids[0]),
        "conversations delete": lambda: run("conversations", "delete", "--yes", ids.pop())(),
        "usage": run("usage"),
        "memory": run("memory"),
        "memory edit": lambda: run("memory", "edit", "1", sentence(10))(),
        "memory forget": lambda: run("memory", "forget", str(next(forgotten)))(),
        "a turn with recall": partial(turn, db, f"recall {RARE} {WORDS[50]} {COMMON}"),
    }


if __name__ == "__main__":
    compile_sources()
    costs = {}
    for size, scale in SIZES.items():
        with tempfile.TemporaryDirectory() as home, open_vault(Path(home) / "vault.db") as vault:
            jobs = jobs_on(vault, fill(vault, DAYS * scale or 2 * ROUNDS + 2))
            costs |= {(name, size): cost for name, cost in interleaved(jobs, ROUNDS).items()}
    print_table(costs, jobs, SIZES)
