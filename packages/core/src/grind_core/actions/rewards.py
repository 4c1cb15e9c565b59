"""Rewards that the player defines and buys with gold."""

import os
from typing import NamedTuple

from grind_core.actions.receipts import Receipt, receipt
from grind_core.actions.turn import Look, Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.quests import checked_title
from grind_core.game.totals import PLAYER
from grind_core.text import one_line, shorten
from grind_core.vault import entries
from grind_core.vault.quests import search_words

DEAREST = 1_000_000


class Reward(NamedTuple):
    id: str
    title: str
    cost: int


def list_rewards(seen: Look) -> list[Reward]:
    return [Reward(*row) for row in entries.rewards(seen.db)]


def define_reward(turn: Turn, title: str, cost: int) -> Receipt:
    """Add a reward, or give the one with that title a new price."""
    title = checked_title(title)
    if not 1 <= cost <= DEAREST:
        raise GrindError(f"A reward costs 1 to {DEAREST:,} gold. A medium quest pays 3.")
    same = (one.id for one in list_rewards(turn) if one.title.casefold() == title.casefold())
    turn.record(
        facts.REWARD_DEFINED, next(same, os.urandom(8).hex()), {"title": title, "cost": cost}
    )
    return receipt(turn, "reward defined", f"{title} costs {cost:,} gold")


def remove_reward(turn: Turn, typed: str) -> Receipt:
    reward = _find(turn, typed)
    turn.record(facts.REWARD_REMOVED, reward.id, {"title": reward.title})
    return receipt(turn, "reward removed", f"Removed the reward {reward.title}")


def buy_reward(turn: Turn, typed: str) -> Receipt:
    reward, gold = _find(turn, typed), entries.total(turn.db, PLAYER, "gold")
    if gold < reward.cost:
        raise GrindError(f'"{reward.title}" costs {reward.cost:,} gold, and you have {gold:,}.')
    turn.record(facts.REWARD_BOUGHT, reward.id, {"title": reward.title, "cost": reward.cost})
    summary = (
        f"Bought {reward.title} for {reward.cost:,} gold, leaving {gold - reward.cost:,}. Enjoy!"
    )
    return receipt(turn, "bought", summary)


def _find(seen: Look, typed: str) -> Reward:
    rewards, text, words = list_rewards(seen), one_line(typed).casefold(), search_words(typed)
    found = [one for one in rewards if text in (one.id, one.title.casefold())] or [
        one
        for one in rewards
        if words and all(f" {word}" in " " + " ".join(search_words(one.title)) for word in words)
    ]
    if not found:
        raise GrindError(f'No reward matches "{shorten(typed, 60)}". `grind rewards` lists them.')
    if len(found) > 1:
        raise GrindError(f'"{typed}" matches {", ".join(one.title for one in found)}. Which one?')
    return found[0]
