"""What the models were asked and what it cost, summed by day, model and conversation."""

from datetime import date
from typing import Literal, NamedTuple

from grind_core.vault import Vault

Grouping = Literal["day", "model", "conversation"]


class Spent(NamedTuple):
    requests: int = 0
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float = 0.0  # of the requests whose price is known
    unpriced_requests: int = 0
    seconds: float = 0.0

    @property
    def cache_hit_rate(self) -> float:
        return self.cache_read_tokens / self.input_tokens if self.input_tokens else 0.0


_SUMS = ", ".join(f"coalesce(sum({name}), 0)" for name in Spent._fields)
_ADD = (
    f"INSERT INTO usage (day, model, conversation, {', '.join(Spent._fields)})"
    f" VALUES (?, ?, ?{', ?' * len(Spent._fields)}) ON CONFLICT DO UPDATE SET "
    + ", ".join(f"{name} = {name} + excluded.{name}" for name in Spent._fields)
)


def add(db: Vault, day: date, model: str, conversation: str, spent: Spent) -> None:
    db.sql.execute(_ADD, (str(day), model, conversation, *spent))


def on_day(db: Vault, day: date) -> Spent:
    return _total(db, "day = ?", str(day))


def since(db: Vault, first: date) -> Spent:
    return _total(db, "day >= ?", str(first))


def of_conversation(db: Vault, id: str) -> Spent:
    return _total(db, "conversation = ?", id)


def grouped(db: Vault, by: Grouping, first: date) -> dict[str, Spent]:
    """From day `first` on: days in order, models and conversations dearest first."""
    order = "day" if by == "day" else "sum(cost_usd) DESC, sum(input_tokens) DESC"
    rows = db.sql.execute(
        f"SELECT {by}, {_SUMS} FROM usage WHERE day >= ? GROUP BY 1 ORDER BY {order}", (str(first),)
    )
    return {key: Spent(*sums) for key, *sums in rows}


def _total(db: Vault, where: str, value: str) -> Spent:
    return Spent(*db.sql.execute(f"SELECT {_SUMS} FROM usage WHERE {where}", (value,)).fetchone())
