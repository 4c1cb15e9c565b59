"""todo.txt, with the tags that its common clients add: due, t, rec, and topydo's id and p."""

import re
from collections import defaultdict

from grind_core.errors import GrindError
from grind_core.exchange.dates import settle_order
from grind_core.exchange.haul import Done, Haul, Task
from grind_core.exchange.readers.timing import past_date, set_due, set_repeat
from grind_core.exchange.sources import Source
from grind_core.game.days import DAY
from grind_core.game.schedules import UNITS, Schedule, from_rule, require_usable_gap

_DATE = r"(?:(\d{4}-\d\d-\d\d)\s+)?"
_START = re.compile(rf"(x\s+)?(?:\(([A-Z])\)\s+)?{_DATE}(?:\(([A-Z])\)\s+)?{_DATE}")
_TAG = re.compile(r"(due|t|rec|pri|id|p|grind|repeat):(\S+)")
_FREQUENCIES = {unit[0]: frequency for frequency, unit in UNITS.items()}
WORD_JOINER = "\u2060"  # unseen, and keeps a word of a title from being read as a tag


def read(source: Source, haul: Haul) -> None:
    lines = [(f"line {n}", line.strip()) for n, line in enumerate(source.text.split("\n"), 1)]
    settle_order(
        haul, ((at, day) for at, line in lines for day in re.findall(r"\bdue:(\S+)", line))
    )
    read_lines = [_line(haul, where, line) for where, line in lines if line]
    series = defaultdict(list)
    for task, tags in read_lines:
        if "rec" in tags or "repeat" in tags:
            series[task.title, task.context].append((task, tags))
        else:
            haul.tasks.append(task)
    for members in series.values():
        haul.tasks += _as_habit(haul, members)
    goals = {tags["id"]: task for task, tags in read_lines if "id" in tags}
    kept = {id(task) for task in haul.tasks}
    for task, tags in read_lines:
        goal = goals.get(tags.get("p", ""))
        task.parent = goal if id(goal) in kept else None


def _line(haul: Haul, where: str, line: str) -> tuple[Task, dict[str, str]]:
    start = _START.match(line)
    assert start  # every part of it is optional
    done, priority, first, late_priority, second = start.groups()
    # An open task has one date. A second is part of its text.
    rest = line[start.end() if done or not second else start.start(5) :]
    words, skills, tags = [], [], {}
    for word in rest.split():
        if (tag := _TAG.fullmatch(word)) and tag[1] not in tags:
            tags[tag[1]] = tag[2]
        else:
            words.append(word)
            skills += [word[1:]] if re.match(r"[+@]\w", word) else []
    # Projects and contexts at the end are labels. Inside the sentence they are part of it.
    while words[1:] and re.match(r"[+@]\w", words[-1]):
        words.pop()
    title = " ".join(word.removeprefix(WORD_JOINER) for word in words)
    task = Task(where, title, skills=skills, is_done=bool(done), grind_id=tags.get("grind"))
    task.finished = past_date(haul, task, "Completed", first or "") if done else None
    made = past_date(haul, task, "Created", (second if done else first) or "")
    task.made, task.context = made and made.day, " ".join(sorted(skills))
    if priority := priority or late_priority or tags.get("pri"):
        task.notes.append(f"Priority: {priority}")
    if "due" in tags:
        set_due(haul, task, tags["due"])
    hidden = past_date(haul, task, "Starts", tags.get("t", ""))
    if hidden and hidden.day > haul.today and not done and "rec" not in tags:
        task.pause = haul.today, hidden.day - DAY
    elif hidden:
        task.notes.append(f"Starts: {hidden.day}")
    return task, tags


def _as_habit(haul: Haul, members: list[tuple[Task, dict[str, str]]]) -> list[Task]:
    """Clients leave a done line for each time, and add an open one for the next."""
    unfinished = [member for member in members if not member[0].is_done]
    finished = [task for task, _ in members if task.is_done]
    if not unfinished:
        for task in finished:
            task.was_repeating = True
        return finished
    habit, tags = unfinished[-1]
    if "repeat" in tags:
        set_repeat(haul, habit, tags["repeat"].replace("_", " "))
    else:
        try:
            habit.schedule = _schedule(haul, habit, tags["rec"])
        except GrindError as error:
            haul.cannot_repeat(habit, f"rec:{tags['rec']}", error)
    if not habit.schedule:
        return [task for task, _ in members]
    habit.history = [Done(t.finished, t.due and t.due.day) for t in finished if t.finished]
    past = [done.due or done.when.day for done in habit.history]
    if past and habit.schedule.kind in ("after", "daily"):
        habit.schedule = habit.schedule._replace(start=min(habit.schedule.start, *past))
    for task, _ in unfinished[:-1]:
        haul.remark(task, f"the same repeating task as on {habit.where}, so they are one")
    return [habit, *(task for task in finished if not task.finished)]


def _schedule(haul: Haul, task: Task, text: str) -> Schedule:
    """`rec:1w` counts from the last completion, and `rec:+1w` from the due date."""
    found = re.fullmatch(r"(\+?)(\d{0,5})([dwmyb])", text.lower())
    if not found or (found[3] == "b" and found[2] not in ("", "1")):
        raise GrindError("it knows days, weeks, months, years and every business day")
    count, start = int(found[2] or 1), task.due.day if task.due else haul.today
    if found[3] == "b":
        return from_rule({"FREQ": "WEEKLY", "BYDAY": "MO,TU,WE,TH,FR"}, start, clamp=True)
    frequency = _FREQUENCIES[found[3]]
    if found[1] or (count, frequency) == (1, "DAILY"):
        return from_rule({"FREQ": frequency, "INTERVAL": str(count)}, start, clamp=True)
    require_usable_gap(count, UNITS[frequency])
    return Schedule("after", start, count, UNITS[frequency])
