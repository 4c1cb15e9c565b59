"""Attaching a check to a quest. The caller has put its command through the gate."""

from pathlib import Path

from grind_core.actions.finding import find_quest
from grind_core.actions.turn import Look
from grind_core.errors import GrindError
from grind_core.game.quests import Quest
from grind_core.vault.checks import Check, checks


def checkable(seen: Look, typed: str) -> Quest:
    quest = find_quest(seen, typed)
    if quest.status != "open":
        raise GrindError(f'"{quest.title}" is {quest.status}, so it takes no check.')
    return quest


def attach_check(seen: Look, quest: Quest, command: str, workspace: Path, approved: bool) -> Check:
    with seen.db.write():
        checks.delete(seen.db, quest=quest.id)
        return checks.add(seen.db, Check(0, quest.id, command, str(workspace), approved))


def remove_check(seen: Look, quest: Quest) -> None:
    if not checks.delete(seen.db, quest=quest.id):
        raise GrindError(f'"{quest.title}" has no check.')
