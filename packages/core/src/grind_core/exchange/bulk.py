"""The turn of an import, which stores its facts by the thousand."""

import os

from grind_core.actions.turn import Turn
from grind_core.exchange.checking import json_text
from grind_core.game.days import Calendar
from grind_core.game.facts import Fact
from grind_core.vault import Vault, ledger
from grind_core.vault.projection import AT_ONCE


class BulkTurn(Turn):
    """The vault shows recorded entries after `store`, and quests and totals after `settle`."""

    def __init__(self, db: Vault, calendar: Calendar) -> None:
        super().__init__(db, calendar, "import", os.urandom(10).hex())
        self._waiting: list[Fact] = []

    def store(self) -> None:
        if self._waiting:
            ledger.append(self.db, self._waiting, json_text)
            self.projector.add(self._waiting)
            self._waiting.clear()

    def settle(self) -> None:
        self.store()
        self.projector.settle()

    def _keep(self, fact: Fact) -> None:
        self._waiting.append(fact)
        if len(self._waiting) >= AT_ONCE:
            self.store()
