"""The commands that quests must pass."""

from typing import NamedTuple

from grind_core.vault.records import Records


class Check(NamedTuple):
    id: int
    quest: str
    command: str
    workspace: str
    approved: bool  # the user typed this very command, or said yes to it


checks = Records("checks", Check)
