"""What things pay, and the levels that XP adds up to."""

from math import isqrt
from typing import NamedTuple

BASE_XP = 20
TIMED_SECONDS = 5 * 60
# Factors are held in hundredths, so that an award is exact until its one rounding.
DIFFICULTIES = {"easy": 100, "medium": 150, "hard": 200, "epic": 300}
PROOFS = {"self-report": 100, "timed": 110, "verified": 130, "timed and verified": 150}
TIERS = (
    (100, "Eternal Fire", 150),
    (60, "Wildfire", 145),
    (30, "Inferno", 140),
    (14, "Blaze", 130),
    (7, "Flame", 120),
    (3, "Spark", 110),
    (0, "", 100),
)
TITLES = (
    (100, "Mythic"),
    (75, "Legend"),
    (50, "Grandmaster"),
    (40, "Master"),
    (30, "Champion"),
    (20, "Hero"),
    (15, "Veteran"),
    (10, "Adventurer"),
    (5, "Pathfinder"),
    (2, "Apprentice"),
    (1, "Novice"),
)


class Award(NamedTuple):
    xp: int
    factors: str  # the sum, as shown to the player


class Level(NamedTuple):
    number: int
    title: str
    earned: int  # XP since this level began
    span: int  # XP from this level to the next


def price(difficulty: str, run: int = 1, proof: str = "self-report", steps_xp: int = 0) -> Award:
    _, tier, streak_factor = _tier(run)
    factors = {difficulty: DIFFICULTIES[difficulty], tier: streak_factor, proof: PROOFS[proof]}
    exact = BASE_XP * DIFFICULTIES[difficulty] * streak_factor * PROOFS[proof] + steps_xp * 250_000
    shown = "".join(
        f" × {factor / 100:g} {name}"
        for name, factor in factors.items()
        if factor != 100 or name == difficulty
    )
    bonus = f" + ¼ of {steps_xp} from steps" if steps_xp else ""
    return Award(exact // 1_000_000, f"{BASE_XP}{shown}{bonus}")


def price_log(seconds: int) -> Award:
    extra = min(seconds // 180, 20)
    return Award(10 + extra, f"10 + {extra} for time" if extra else "10")


def proof_of(seconds_timed: float, verified: bool) -> str:
    if seconds_timed >= TIMED_SECONDS:
        return "timed and verified" if verified else "timed"
    return "verified" if verified else "self-report"


def gold_for(xp: int) -> int:
    return xp // 10


def tier_of(run: int) -> str:
    return _tier(run)[1]


def xp_for_level(number: int) -> int:
    return 50 * number * (number - 1)


def level_of(xp: int) -> Level:
    number = (1 + isqrt(1 + 4 * (xp // 50))) // 2
    title = next(name for least, name in TITLES if number >= least)
    return Level(number, title, xp - xp_for_level(number), 100 * number)


def _tier(run: int) -> tuple[int, str, int]:
    return next(tier for tier in TIERS if run >= tier[0])
