"""What a reader finds in another app's file, in Grind's terms."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cached_property
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.game.days import Calendar
from grind_core.game.phrases.when import Present, When
from grind_core.game.quests import Quest, Target
from grind_core.game.schedules import Schedule
from grind_core.text import one_line, shorten

YEARS = range(1900, 2200)
MOST_PREVIEWED = 20
Progress = Callable[[str, int, int], None]  # what is being done, how much of it is, and of how much


class Skipped(NamedTuple):
    where: str
    why: str


class Done(NamedTuple):
    when: When
    due: date | None = None  # the occurrence it was for, where the other app says


@dataclass(slots=True)
class Task:
    """A quest to be. With no `key`, it is known by its title and its `context`."""

    where: str
    title: str
    key: str | None = None
    context: str = ""
    grind_id: str | None = None  # in a file that Grind wrote
    made: date | None = None
    type: str | None = None
    difficulty: str = "medium"
    skills: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    due: When | None = None
    due_floats: bool = False  # "tomorrow", which reads differently on each day
    schedule: Schedule | None = None
    target: Target | None = None
    parent: "Task | None" = None
    after: list["Task"] = field(default_factory=list)
    is_done: bool = False
    finished: When | None = None  # None too when the file does not say when
    was_repeating: bool = False  # one finished time of a habit that is not in this file
    abandoned: date | None = None
    history: list[Done] = field(default_factory=list)
    amounts: dict[date, float] = field(default_factory=dict)
    skips: list[date] = field(default_factory=list)
    pause: tuple[date, date] | None = None


class Activity(NamedTuple):
    key: str
    where: str
    title: str
    when: When
    seconds: int = 0
    skills: tuple[str, ...] = ()


class Reward(NamedTuple):
    key: str
    where: str
    title: str
    cost: int


@dataclass
class Tally:
    """What an import has made of its file."""

    quests: int = 0
    first_quests: list[Quest] = field(default_factory=list)
    activities: int = 0
    rewards: int = 0
    completions: int = 0
    updated: set[str] = field(default_factory=set)
    unchanged: int = 0

    def count(self, new: Quest) -> None:
        self.quests += 1
        if self.quests <= MOST_PREVIEWED:
            self.first_quests.append(new)


@dataclass
class Haul:
    present: Present
    date_order: str | None = None  # "dmy" or "mdy", if the user said
    tasks: list[Task] = field(default_factory=list)
    activities: list[Activity] = field(default_factory=list)
    rewards: list[Reward] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @cached_property
    def today(self) -> date:
        return self.present.today

    def report(self, where: str, why: str) -> None:
        self.skipped.append(Skipped(where, why))

    def remark(self, task: Task, why: str) -> None:
        self.report(task.where, f'"{shorten(one_line(task.title), 40)}": {why}')

    def keep_in_note(self, task: Task, label: str, text: str, why: str) -> None:
        """For something Grind has no place for: the words stay, and the user is told."""
        task.notes.append(f"{label}: {text}")
        self.remark(task, f'{why.rstrip(".")}. "{shorten(text, 60)}" is kept in the note')

    def cannot_repeat(self, task: Task, text: str, why: object = "") -> None:
        reason = f" ({str(why).rstrip('.')})" if why else ""
        self.keep_in_note(
            task, "Repeats", text, f"Grind cannot follow this schedule{reason}, so it is done once"
        )

    @contextmanager
    def record(self, where: str) -> Iterator[None]:
        """One record of the wrong shape is reported, and spoils no other."""
        try:
            yield
        except GrindError as error:
            self.report(where, f"left out: {error}")
        except KeyError as error:
            self.report(where, f"left out: it has no {error}")
        except (ValueError, TypeError, AttributeError, IndexError, ArithmeticError) as error:
            self.report(where, f"left out: a value cannot be read ({shorten(str(error), 80)})")

    def when(self, value: date | datetime) -> When:
        """A day stays as it is. A moment without a zone is on the player's clock."""
        if not YEARS[0] < value.year < YEARS[-1]:
            raise GrindError(f"{value} is not between the years {YEARS[0]} and {YEARS[-1]}")
        if not isinstance(value, datetime):
            return When(value)
        calendar = self.present.calendar
        if value.tzinfo is None:
            local = calendar.on_the_clock(value.date(), value.time())
        else:
            local = calendar.local(value)
        # In the moment's own offset, since each look at the system's zone is slow.
        day = Calendar(local.tzinfo, calendar.day_start).day_of(local)
        return When(day, local.replace(microsecond=0) if local.microsecond else local)

    def deadline(self, value: date | datetime) -> When:
        """Apps and spreadsheets with no plain dates write one as its first or last second."""
        when = self.when(value)
        if when.moment and when.moment.time() in (time(), time(23, 59, 59)):
            return When(when.moment.date())
        return when
