"""What a quest is."""

from datetime import date, datetime
from typing import Any, NamedTuple

from grind_core.errors import GrindError
from grind_core.game.schedules import Schedule, read_schedule
from grind_core.text import one_line, valid_unicode

HABIT_TYPES = ("daily", "weekly", "ritual")
GOAL_TYPES = ("epic", "chain")
QUEST_TYPES = ("bounty", *HABIT_TYPES, *GOAL_TYPES)
MINUTES = "min"
LONGEST_TITLE = 1_000
LONGEST_NOTE = 100_000
DEEPEST_STEP = 20


class Target(NamedTuple):
    amount: float
    unit: str  # MINUTES for time

    def shown(self, amount: float | None = None) -> str:
        """`20 pages`, or `5/20 pages` on the way there."""
        so_far = "" if amount is None else f"{round(amount, 2):.10g}/"
        return f"{so_far}{round(self.amount, 2):.10g} {self.unit}".strip()


class Era(NamedTuple):
    """A schedule and the day it took effect. Changing a schedule leaves the past as it was."""

    since: date
    schedule: Schedule


class Quest(NamedTuple):
    id: str
    short: str  # the start of `id`: what the player sees and types
    title: str
    made: date
    type: str = "bounty"
    difficulty: str = "medium"
    skills: tuple[str, ...] = ()
    note: str = ""
    due: date | None = None
    due_at: datetime | None = None
    eras: tuple[Era, ...] = ()
    target: Target | None = None
    parent: str | None = None
    after: tuple[str, ...] = ()  # quests that must be over before this one opens
    abandoned: date | None = None
    deleted: bool = False
    # The rest is derived, and is in no payload.
    finished: date | None = None
    position: int = 0

    @property
    def schedule(self) -> Schedule | None:
        return self.eras[-1].schedule if self.eras else None

    @property
    def status(self) -> str:
        if self.deleted:
            return "deleted"
        return "completed" if self.finished else "abandoned" if self.abandoned else "open"


def read_quest(id: str, stored: dict[str, Any]) -> Quest:
    """A quest from the merged payloads of its facts."""
    fields: dict[str, Any] = stored | {
        name: tuple(stored.get(name, ())) for name in ("skills", "after")
    }
    for name in ("made", "due", "abandoned", "finished"):
        if stored.get(name):
            fields[name] = date.fromisoformat(stored[name])
    if stored.get("due_at"):
        fields["due_at"] = datetime.fromisoformat(stored["due_at"])
    if stored.get("target"):
        fields["target"] = Target(**stored["target"])
    fields["eras"] = tuple(
        Era(date.fromisoformat(era["since"]), read_schedule(era["schedule"]))
        for era in stored.get("eras", ())
    )
    return Quest(id, **fields)


def checked_title(text: str) -> str:
    title = one_line(valid_unicode(text))
    if not title:
        raise GrindError("A title cannot be empty. Give a few words, besides any #skill.")
    if len(title) > LONGEST_TITLE:
        raise GrindError(
            f"That title has {len(title):,} characters. The limit is {LONGEST_TITLE:,}: "
            "put the rest in a note."
        )
    return title


def checked_note(text: str) -> str:
    if len(text) > LONGEST_NOTE:
        raise GrindError(f"That note has {len(text):,} characters. The limit is {LONGEST_NOTE:,}.")
    return valid_unicode(text).strip()


def one_of(name: str, given: str, choices: tuple[str, ...]) -> str:
    choice = given.strip().lower()
    if choice not in choices:
        raise GrindError(f'"{given}" is not a {name}. Choose from {", ".join(choices)}.')
    return choice
