"""Habitica's user data, as the site exports it or its API answers. Only tasks and tags are read."""

from bisect import bisect_left
from datetime import UTC, date, datetime, time, timedelta, timezone
from itertools import islice
from typing import Any

from grind_core.errors import GrindError
from grind_core.exchange.haul import Done, Haul, Reward, Task
from grind_core.exchange.readers.records import text_of
from grind_core.exchange.sources import Source
from grind_core.game.days import DAY, FOREVER, Calendar, days_from
from grind_core.game.phrases.when import When
from grind_core.game.schedules import DAY_CODES, Schedule, from_rule, occurrences
from grind_core.text import counted

Record = dict[str, Any]
_WEEKDAYS = ("m", "t", "w", "th", "f", "s", "su")
_BEFORE_THE_NEW_DAY = timedelta(minutes=1)


def read(source: Source, haul: Haul) -> None:
    try:
        document = (
            source.json.get("data", source.json) if type(source.json) is dict else source.json
        )
        user = document if isinstance(document, dict) else {"tasks": document}
        reader, lists = _Reader(haul, user), user["tasks"]
        lists = lists if isinstance(lists, dict) else {"tasks": lists}
        places = [(f"{name} {n}", r) for name in lists for n, r in enumerate(lists[name] or (), 1)]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, OSError):
        raise GrindError(
            f"{source.name} holds no tasks in Habitica's form. Export the user data as JSON."
        ) from None
    for where, record in places:
        with haul.record(where):
            reader.take(where, record)


class _Reader:
    def __init__(self, haul: Haul, user: Record) -> None:
        self.haul = haul
        self.tags = {tag.get("id"): text_of(tag.get("name")) for tag in user.get("tags") or ()}
        self.calendar = haul.present.calendar
        # Its days are the ones that the user saw there, wherever they import it.
        settings = user.get("preferences") or {}
        if settings.get("timezoneOffset") is not None:
            zone = timezone(timedelta(minutes=-float(settings["timezoneOffset"])))
            self.calendar = Calendar(zone, time(int(settings.get("dayStart") or 0) % 24))
        turns = [row["date"] for row in (user.get("history") or {}).get("exp") or ()]
        turned = user.get("lastCron")
        self.last_day = self.calendar.day_of(_instant(turned)) if turned else None
        self.new_days = sorted(map(_instant, filter(None, [*turns, turned])))

    def take(self, where: str, record: Record) -> None:
        haul, kind = self.haul, record["type"]
        key, title = str(record.get("id") or record["_id"]), text_of(record["text"])
        if kind == "reward":
            haul.rewards.append(Reward(key, where, title, round(float(record.get("value") or 0))))
            return
        priority = float(record.get("priority") or 1)
        task = Task(where, title, key=key, notes=[text_of(record.get("notes"))])
        task.difficulty = "hard" if priority >= 2 else "medium" if priority > 1 else "easy"
        task.made = self._when(record["createdAt"]).day if record.get("createdAt") else None
        task.skills = [self.tags[tag] for tag in record.get("tags") or () if tag in self.tags]
        if record.get("reminders"):
            haul.remark(task, "its reminders are not carried. `grind remind` sets one")
        readers = {"todo": self._todo, "daily": self._daily, "habit": self._habit}
        if kind not in readers:
            raise GrindError(f'Habitica has no type of task "{kind}"')
        haul.tasks += readers[kind](task, record)

    def _todo(self, task: Task, record: Record) -> list[Task]:
        task.due = When(self._picked_day(record["date"])) if record.get("date") else None
        task.is_done = record.get("completed") is True
        if task.is_done and record.get("dateCompleted"):
            task.finished = self._when(record["dateCompleted"])
        steps = []
        for number, item in enumerate(record.get("checklist") or (), 1):
            key, where = f"{task.key}/{item.get('id', number)}", f"{task.where}, item {number}"
            step = Task(where, text_of(item.get("text")), key, made=task.made, parent=task)
            step.difficulty, step.skills = "easy", task.skills
            if item.get("completed") is True:
                step.is_done = True
                step.finished = task.finished or (
                    self._when(record["updatedAt"]) if record.get("updatedAt") else None
                )
            elif task.is_done:
                step.abandoned = task.finished.day if task.finished else self.haul.today
            steps.append(step)
        return [task, *steps]

    def _habit(self, task: Task, record: Record) -> list[Task]:
        """A counter with no schedule. The period in which it resets is the nearest thing to one."""
        if not record.get("up", True):
            raise GrindError(f'"{task.title}" only counts slips, and Grind never punishes')
        period, start = record.get("frequency") or "daily", task.made or self.haul.today
        weekly = Schedule("weekly", start) if period == "weekly" else None
        task.schedule = weekly or from_rule({"FREQ": period.upper()}, start, clamp=True)
        value = 0.0
        for row in filter(None, record.get("history") or ()):
            if row.get("scoredUp", float(row.get("value") or 0) > value):
                task.history.append(Done(self._when(row["date"])))
            value = float(row.get("value") or 0)
        self.haul.remark(
            task, f"a +/- habit has no schedule. Here it is {period}, and a day's + clicks are one"
        )
        return [task]

    def _daily(self, task: Task, record: Record) -> list[Task]:
        haul, today = self.haul, self.haul.today
        start = self._picked_day(record["startDate"]) if record.get("startDate") else task.made
        run = self._read_history(task, record)
        if items := record.get("checklist"):
            task.notes += [f"- {text_of(item.get('text'))}" for item in items]
            haul.remark(task, "steps do not repeat, so its checklist is kept in the note")
        try:
            task.schedule = _schedule(record, start or today)
        except GrindError as error:
            haul.cannot_repeat(
                task, f"{record.get('frequency')}, every {record.get('everyX')}", error
            )
            return [task]
        if not task.schedule:
            task.schedule = Schedule("daily", start or today)
            last = max((done.when.day + DAY for done in task.history), default=start or today)
            task.pause = min(last, today), FOREVER
            haul.remark(task, "it is never due there, so here it is a daily, paused")
        self._carry_streak(task, task.schedule, run, int(record.get("streak") or 0))
        return [task]

    def _read_history(self, task: Task, record: Record) -> list[date]:
        """Returns the days done since the last miss."""
        days: dict[date, When] = {}
        run: list[date] = []
        value = 0.0
        for row in filter(None, record.get("history") or ()):
            # Older rows have only a value, which rises with each completion.
            worth = float(row.get("value") or 0)
            if row.get("completed", worth > value):
                when = self._ticked(row["date"])
                if when.day in days and when.day - DAY not in days:
                    days[when.day - DAY] = When(when.day - DAY)  # the first was for yesterday
                    run.append(when.day - DAY)
                days[when.day] = when
                run.append(when.day)
            elif row.get("isDue", worth < value):
                run.clear()
            value = worth
        if record.get("completed") is True and (day := self.last_day):
            run.append(days.setdefault(day, When(day)).day)
        task.history = [Done(when) for when in days.values()]
        return sorted(set(run))

    def _carry_streak(self, task: Task, schedule: Schedule, run: list[date], streak: int) -> None:
        """Habitica thins out old rows, and forgives days away. Its own count is the truth."""
        last = run[-1] if run else self.last_day and self.last_day - DAY
        if streak < 1 or not last:
            return
        run = run[-streak:]
        known, due = {done.when.day for done in task.history}, _due_days(schedule, last)
        earlier = [day for day in reversed(due) if not run or day < run[0]]
        gaps = [day for day in due if run and day > run[0] and day not in known]
        missing = streak - len(run)
        if inferred := [day for day in islice(earlier, missing) if day not in known]:
            task.history += [Done(When(day)) for day in inferred]
            why = f"its streak of {streak} is longer than its history, so"
            self.haul.remark(task, f"{why} {counted(len(inferred), 'earlier day')} count as done")
        task.skips += gaps

    def _ticked(self, value: Any) -> When:
        """What is ticked just before the new day starts is "yesterday's activity"."""
        moment, when = _instant(value), self._when(value)
        following = self.new_days[bisect_left(self.new_days, moment) :][:1]
        is_late = following and following[0] - moment < _BEFORE_THE_NEW_DAY
        return When(when.day - DAY) if is_late else when

    def _when(self, value: Any) -> When:
        moment = _instant(value)
        day, here = self.calendar.day_of(moment), self.haul.when(moment)
        return here if here.day == day else When(day)

    def _picked_day(self, value: Any) -> date:
        """A local midnight, which is an hour off if the clocks have changed since."""
        local = self.calendar.local(_instant(value))
        day = local.date() + DAY if local.time() == time(23) else local.date()
        return self.haul.when(day).day


def _schedule(record: Record, start: date) -> Schedule | None:
    """None for a daily that is never due."""
    frequency, every = str(record.get("frequency") or "weekly").upper(), record.get("everyX", 1)
    repeat = record.get("repeat") or dict.fromkeys(_WEEKDAYS, True)
    weekdays = [code for code, name in zip(DAY_CODES, _WEEKDAYS, strict=True) if repeat.get(name)]
    if not int(every) or (frequency == "WEEKLY" and not weekdays):
        return None
    parts = {"FREQ": frequency, "INTERVAL": str(int(every))}
    if frequency == "WEEKLY":
        parts["BYDAY"] = ",".join(weekdays)
        if int(every) > 1:
            parts["WKST"] = DAY_CODES[start.weekday()]  # it counts weeks from the start date
    elif frequency == "MONTHLY" and record.get("weeksOfMonth") and weekdays:
        weeks = record["weeksOfMonth"]
        parts["BYDAY"] = ",".join(f"{int(week) + 1}{day}" for week in weeks for day in weekdays)
    elif frequency == "MONTHLY" and record.get("daysOfMonth"):
        parts["BYMONTHDAY"] = ",".join(str(int(day)) for day in record["daysOfMonth"])
    return from_rule(parts, start, clamp=True)


def _due_days(schedule: Schedule, last: date) -> list[date]:
    if schedule.kind == "daily":
        return days_from(schedule.start, last)
    return list(occurrences(schedule._replace(until=last), schedule.start))


def _instant(value: Any) -> datetime:
    if isinstance(value, str) and not value.isdecimal():
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    seconds = float(value) / (1000 if float(value) > 1e11 else 1)  # no row is from before 1973
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
