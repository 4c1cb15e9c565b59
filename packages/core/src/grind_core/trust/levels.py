"""The four levels of trust."""

from typing import NamedTuple


class Level(NamedTuple):
    number: int
    name: str
    unlocks: str

    def __str__(self) -> str:
        return f"{self.number} ({self.name})"


LADDER = (
    Level(1, "Advisor", "manage quests, the timer and memories"),
    Level(2, "Scribe", "read and search files, fetch pages and search the web"),
    Level(3, "Agent", "write and edit files and run commands, each with your approval"),
    Level(4, "Sovereign", "edit the workspace and run sandboxed commands without asking"),
)
ADVISOR, SCRIBE, AGENT, SOVEREIGN = 1, 2, 3, 4


def level_of(number: int) -> Level:
    return LADDER[number - 1]


def unlocked_between(before: int, after: int) -> tuple[Level, ...]:
    """What to show before the user confirms a raise."""
    return LADDER[before:after]


def locked_note(level: int) -> str:
    """For the system prompt, so that the companion can say which level a request needs."""
    locked = {SCRIBE: "reading files and the web", AGENT: "editing files and running commands"}
    needs = [f"{what} needs level {number}" for number, what in locked.items() if number > level]
    note = f"Trust level: {level_of(level)}."
    if needs:
        note += f" Locked: {'; '.join(needs)}. If asked, say so: the user runs `grind trust N`."
    return note
