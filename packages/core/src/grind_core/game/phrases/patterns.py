"""Turning a calendar pattern in words into the parts of an RRULE."""

from grind_core.game.phrases.times import PARTS_OF_DAY
from grind_core.game.phrases.words import (
    MONTHS,
    UNITS,
    WEEKDAY_PLURALS,
    WEEKDAY_WORDS,
    number,
    ordinal,
)
from grind_core.game.schedules import DAY_CODES

_FREQUENCIES = {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}
ADVERBS = {
    "daily": "every day",
    "everyday": "every day",
    "nightly": "every day",
    "weekly": "every week",
    "fortnightly": "every 2 weeks",
    "monthly": "every month",
    "quarterly": "every 3 months",
    "yearly": "every year",
    "annually": "every year",
}
_SYNONYMS = ADVERBS | {
    "fortnight": "2 weeks",
    "quarter": "3 months",
    "each": "every",
    "ev": "every",
}
_SYNONYMS |= {"begin": "first", "beginning": "first", "start": "first", "end": "last"}
_SYNONYMS |= {"through": "to", "thru": "to", "-": "to", "but": "except"}
_FILLERS = ("every", "on", "of", "and", "&", "in", "at", "a", "per", "once")
DAY_SETS: dict[str, tuple[int, ...]] = dict.fromkeys(
    ("weekday", "weekdays", "workday", "workdays"), (0, 1, 2, 3, 4)
)
DAY_SETS |= dict.fromkeys(("weekend", "weekends"), (5, 6))
DAY_SETS |= {word: (day,) for word, day in (WEEKDAY_WORDS | WEEKDAY_PLURALS).items()}


class _Unreadable(Exception):
    pass


class _Pattern:
    """Collects what the words say, one after another. A word it cannot place spoils it all."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.unit: str | None = None
        self.interval = 1
        self.weekdays: set[tuple[int, int]] = set()  # which in the month (0 for each), and weekday
        self.month_days: list[int] = []
        self.months: list[int] = []
        self.positions: list[int] = []
        self.pending: list[int] = []  # ordinals whose noun is still to come
        self.within_month = any(UNITS.get(w) in ("month", "year") or w in MONTHS for w in words)
        while self.words:
            self._take(self.words.pop(0))
        self.month_days += self.pending

    def _take(self, word: str) -> None:
        following = self.words[0] if self.words else ""
        nth, count = ordinal(word), 2 if word == "other" else number(word)
        names_a_day = UNITS.get(following) == "day" and self.within_month
        if following in UNITS and not names_a_day and (nth or count is not None):
            self._every(count or nth or 0, UNITS[self.words.pop(0)])
        elif word == "other" and following in DAY_SETS and len(DAY_SETS[following]) <= 2:
            self._every(2, "week")
        elif word == "last":
            self.pending.append(-1)
        elif nth and (self.words[:2] == ["to", "last"]):
            self.pending.append(-nth)
            del self.words[:2]
        elif nth or (count and word != "other" and self.within_month and not names_a_day):
            self.pending.append(nth or count or 0)
        elif word in DAY_SETS:
            self._on_weekdays(DAY_SETS[word])
        elif word in MONTHS:
            self.months.append(MONTHS[word])
        elif word == "day" and self.within_month and (self.pending or number(following)):
            self.month_days, self.pending = self.month_days + self.pending, []
        elif word in UNITS:
            self._every(1, UNITS[word])
        elif word in PARTS_OF_DAY:
            self.unit = self.unit or (None if self.weekdays else "day")
        elif word not in _FILLERS:
            raise _Unreadable

    def _every(self, interval: int, unit: str) -> None:
        if self.unit:
            raise _Unreadable
        self.interval, self.unit = interval, unit

    def _on_weekdays(self, days: tuple[int, ...]) -> None:
        if self.words[:1] == ["to"] and len(days) == 1:
            last = DAY_SETS.get(self.words[1], ()) if len(self.words) > 1 else ()
            if len(last) != 1:
                raise _Unreadable
            days = tuple((days[0] + step) % 7 for step in range((last[0] - days[0]) % 7 + 1))
            del self.words[:2]
        if self.pending and len(days) == 5:
            self.positions, self.pending = self.pending, []
        elif self.pending and len(days) > 1:
            raise _Unreadable
        # "first monday and friday" means the first of each.
        which = self.pending or {nth for nth, _ in self.weekdays} or [0]
        self.weekdays |= {(nth, day) for nth in which for day in days}
        self.pending = []

    def parts(self) -> dict[str, str]:
        numbered = any(nth for nth, _ in self.weekdays) or bool(self.positions)
        implied = "year" if self.months else "month" if self.month_days else None
        unit = self.unit or implied or ("week" if self.weekdays else None)
        if unit == "day" and self.weekdays and self.interval == 1:
            unit = "week"
        if (
            unit is None
            or (self.weekdays and self.month_days)
            or (unit == "day" and self.weekdays)
            or (unit in ("day", "week") and (numbered or self.month_days or self.months))
            or (unit == "year" and not self.months and (self.weekdays or self.month_days))
            or (self.months and (unit != "year" or not (self.weekdays or self.month_days)))
            or any(abs(day) > 31 for day in self.month_days)
            or any(abs(nth) > 5 for nth, _ in self.weekdays)
        ):
            raise _Unreadable
        lists = {
            "BYDAY": [f"{nth or ''}{DAY_CODES[day]}" for nth, day in sorted(self.weekdays)],
            "BYMONTHDAY": self.month_days,
            "BYMONTH": self.months,
            "BYSETPOS": self.positions,
        }
        return {"FREQ": _FREQUENCIES[unit], "INTERVAL": str(self.interval)} | {
            name: ",".join(map(str, values))  # type: ignore[call-overload]
            for name, values in lists.items()
            if values
        }


def read_rule(words: list[str]) -> dict[str, str] | None:
    pieces = " ".join(words).replace("-", " - ").replace("–", " - ").replace("/", " ").split()
    text = " ".join(_SYNONYMS.get(word, word) for word in pieces)
    expanded = text.replace("working day", "weekday").replace("business day", "weekday").split()
    words = [word for word in expanded if word != "the"]
    try:
        if "except" not in words:
            return _Pattern(words).parts()
        at = words.index("except")
        return _without(_Pattern(words[:at]), _Pattern(words[at + 1 :]))
    except _Unreadable:
        return None


def _without(pattern: _Pattern, exceptions: _Pattern) -> dict[str, str]:
    """Only "daily except sundays" and the like can be said in one rule."""
    if pattern.parts() == {"FREQ": "DAILY", "INTERVAL": "1"}:
        pattern.weekdays = {(0, day) for day in range(7)}
    plain = exceptions.parts()["FREQ"] == "WEEKLY" and exceptions.interval == 1
    if not plain or pattern.parts()["FREQ"] != "WEEKLY" or pattern.weekdays <= exceptions.weekdays:
        raise _Unreadable
    pattern.weekdays -= exceptions.weekdays
    return pattern.parts()
