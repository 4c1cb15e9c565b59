"""An RRULE written in one zone, as a schedule on the player's own clock."""

from datetime import date, datetime, time

from grind_core.errors import GrindError
from grind_core.exchange.haul import Haul, Task
from grind_core.game.days import DAY, FOREVER
from grind_core.game.phrases.repeat import parse_repeat
from grind_core.game.phrases.when import When
from grind_core.game.schedules import DAY_CODES, Schedule, rule_parts


class Series:
    """The rule counts from `start`. Each occurrence falls due `shift` days on, for the player."""

    def __init__(self, haul: Haul, start: date, due: date) -> None:
        self.haul = haul
        self.start = start
        self.first = haul.when(due)
        self.zone = start.tzinfo if isinstance(start, datetime) else None
        self.shift = (self.first.day - self._written_day(start)).days

    def day_of(self, occurrence: date) -> date:
        return self.haul.when(self._written_day(occurrence) + self.shift * DAY).day

    def schedule(self, task: Task, rule: str) -> Schedule:
        parts = rule_parts(rule.upper())
        until = parts.pop("UNTIL", None)
        if self.shift and not self._move(parts):
            self.shift, self.first = 0, When(self.haul.when(self._written_day(self.start)).day)
            why = "its days cannot be moved to the due date on your clock, so they are as written"
            self.haul.keep_in_note(task, "Repeats", f"{rule} from {self.start}", why)
        text = ";".join(f"{name}={value}" for name, value in parts.items())
        schedule = parse_repeat(f"RRULE:{text}", self.haul.present, self.first)
        if schedule.at and self._drifts():
            why = (
                f"it stays at {schedule.at:%H:%M} on your clock when the clocks change in one zone"
            )
            self.haul.remark(task, why)
        return schedule._replace(
            at=schedule.at and schedule.at.replace(second=0),
            until=self._last_day(until)
            if until
            else schedule.until and min(schedule.until, FOREVER),
        )

    def _move(self, parts: dict[str, str]) -> bool:
        """Rewrite the rule so that each of its days is `shift` later, where that can be said."""
        picks, written = (
            {name for name in parts if name.startswith("BY")},
            self._written_day(self.start),
        )
        weekdays = parts.get("BYDAY", "").split(",")
        if parts.get("FREQ") not in ("DAILY", "WEEKLY"):
            days = (written, self.first.day)
            return not picks and written.month == days[1].month and max(d.day for d in days) <= 28
        if picks == {"BYDAY"} and {*weekdays, parts.get("WKST", "MO")} <= set(DAY_CODES):
            moved = {code: DAY_CODES[(n + self.shift) % 7] for n, code in enumerate(DAY_CODES)}
            parts["BYDAY"] = ",".join(sorted((moved[day] for day in weekdays), key=DAY_CODES.index))
            parts["WKST"] = moved[parts.get("WKST", "MO")]
            return True
        return not picks

    def _last_day(self, until: str) -> date:
        end = datetime.fromisoformat(until) if "T" in until else date.fromisoformat(until)
        if end.year >= FOREVER.year:
            return FOREVER
        last = self._written_day(end)
        if isinstance(end, datetime) and isinstance(self.start, datetime):
            clock = end.astimezone(self.zone) if end.tzinfo and self.zone else end
            last -= DAY * (clock.time() < self.start.time())
        if last < self._written_day(self.start):
            raise GrindError("it ends before it starts")
        return last + self.shift * DAY

    def _written_day(self, value: date) -> date:
        if not isinstance(value, datetime):
            return value
        return (value.astimezone(self.zone) if value.tzinfo and self.zone else value).date()

    def _drifts(self) -> bool:
        """Whether its zone and the player's change their clocks differently."""
        year, local = self.haul.today.year, self.haul.present.calendar.local
        noons = (datetime.combine(date(year, m, 20), time(12), self.zone) for m in range(1, 13))
        return self.zone is not None and len({local(noon).time() for noon in noons}) > 1
