"""Goals handed to the companion, and how far it is with each step."""

from typing import NamedTuple

from grind_core.vault.connection import Vault
from grind_core.vault.records import Records


class Delegation(NamedTuple):
    id: int
    quest: str
    workspace: str
    ceiling: int  # the trust level it was handed over at, which it never exceeds
    budget: float  # dollars; 0 for no limit
    most_requests: int
    cost: float = 0
    requests: int = 0
    replans: int = 0
    status: str = "working"  # or done, failed, stopped
    report: str = ""


class Assignment(NamedTuple):
    """The companion's part in one quest: the goal itself, or a step."""

    id: int
    delegation: int
    quest: str
    # plan: to be broken into steps. split: it was. work: to be done. reported: the companion says
    # that it is, and the quest is yet to be completed. Then done or failed.
    stage: str
    writes: tuple[str, ...] | None = None  # all that it may change; None if it must run alone
    result: str = ""  # or why it last failed
    failures: int = 0
    conversation: str | None = None

    @property
    def owner(self) -> str:
        return f"assignment {self.id}"


delegations, assignments = Records("delegations", Delegation), Records("assignments", Assignment)


def charge(db: Vault, id: int, cost: float) -> None:
    query = "UPDATE delegations SET requests = requests + 1, cost = cost + ? WHERE id = ?"
    db.sql.execute(query, (cost, id))
