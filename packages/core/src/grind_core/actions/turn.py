"""The frame around every action: one moment, one transaction, one batch of facts."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from grind_core.config import read_calendar_settings
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import Calendar, day_name
from grind_core.game.facts import Fact
from grind_core.game.habits import Habit
from grind_core.game.phrases.when import Present, parse_past_days
from grind_core.game.quests import Quest
from grind_core.jsonable import jsonable
from grind_core.vault import Vault, batches, entries, habits, ledger
from grind_core.vault.projection import Projector

if TYPE_CHECKING:
    from grind_core.settings import Settings

LEFT_TO_THE_COMPANION = "delegate"  # the actor whose completions earn the player nothing
# Told of each turn that recorded something, once it is saved. A higher layer adds its own.
WATCHERS: list[Callable[["Turn"], None]] = []


def load_calendar() -> Calendar:
    return Calendar(*read_calendar_settings())


def calendar_of(settings: "Settings") -> Calendar:
    """For callers that hold settings, which may differ from config.toml."""
    return Calendar(*settings.calendar_settings())


class Look:
    """The game as it stands at one moment."""

    def __init__(self, db: Vault, calendar: Calendar) -> None:
        self.db = db
        self.calendar = calendar
        self.now = calendar.local(db.now())
        self.today = calendar.day_of(self.now)
        self.present = Present(calendar, self.now)

    def habit(self, quest: Quest, since: date | None = None) -> Habit:
        first = min(since or self.today, self.today)
        return habits.load(self.db, quest, first, self.calendar.week_start)

    def past_days(self, phrase: str | None) -> list[date]:
        """The days a phrase names, oldest first. With no phrase, today."""
        days = parse_past_days(phrase, self.present) if phrase else [self.today]
        if days[-1] > self.today:
            raise GrindError(
                f"{day_name(days[-1], self.today)} is in the future. "
                f"Today is {day_name(self.today, self.today)}: give that or an earlier day."
            )
        return days


class Turn(Look):
    """A look at the game that may also change it."""

    def __init__(self, db: Vault, calendar: Calendar, actor: str, batch: str) -> None:
        super().__init__(db, calendar)
        self.actor = actor
        self.batch = batch
        self.counts_before = entries.player_counts(db)
        self.projector = Projector(db, self.today, calendar.week_start)
        self.recorded = 0
        self.completed: list[Fact] = []
        self._device = ledger.device_id(db)
        self._counter = ledger.last_counter(db)
        self._in_bulk = False

    def record(
        self,
        kind: str,
        subject: str,
        payload: dict[str, Any],
        day: date | None = None,
        at: datetime | None = None,
    ) -> Fact:
        """Append a fact that happened now, on another `day`, or `at` another moment."""
        day = day or self.calendar.day_of(at or self.now)
        moment = at or (self.now if day == self.today else None)
        self.recorded += 1
        fact = Fact(
            f"{self.batch}-{self.recorded}",
            self.batch,
            self._device,
            self._counter + self.recorded,
            self.actor,
            kind,
            subject,
            jsonable(payload),
            self.now,
            moment and self.calendar.local(moment).replace(microsecond=0),
            day,
        )
        self._keep(fact)
        return fact

    def _keep(self, fact: Fact) -> None:
        ledger.append(self.db, [fact])
        self.projector.add([fact])
        if fact.kind == facts.COMPLETED:
            self.completed.append(fact)
        if fact.kind == facts.UNDONE:
            self.projector.void(fact.subject)
        if not self._in_bulk:
            self.projector.settle()

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Record many facts cheaply. Quests, totals and streaks catch up when the block ends."""
        outer, self._in_bulk = self._in_bulk, True
        yield
        self._in_bulk = outer
        if not outer:
            self.projector.settle()


@contextmanager
def look(db: Vault, calendar: Calendar | None = None) -> Iterator[Look]:
    seen = Look(db, calendar or load_calendar())
    if not db.sql.in_transaction:
        habits.catch_up(db, seen.today, seen.calendar.week_start)
    with db.read():
        yield seen


@contextmanager
def begin(
    db: Vault,
    calendar: Calendar | None = None,
    *,
    actor: str = "user",
    key: str | None = None,
    conversation: str | None = None,
) -> Iterator[Turn]:
    """Everything recorded inside is one batch, or on an error nothing. A `key` acts only once."""
    calendar = calendar or load_calendar()
    batch = _digest(key) if key else os.urandom(10).hex()
    with db.write():
        if key and batches.starting_with(db, batch):
            raise GrindError("That change was already made, so nothing was done again.")
        turn = Turn(db, calendar, actor, batch)
        yield turn
        if conversation and turn.recorded:
            batches.note_origin(db, batch, conversation)
    for watch in WATCHERS if turn.recorded else ():
        watch(turn)


def _digest(key: str) -> str:
    from hashlib import sha256

    return sha256(key.encode()).hexdigest()[:20]
