"""Fitting what was read to the game's rules. Whatever has to give is reported."""

from functools import lru_cache

from grind_core.errors import GrindError
from grind_core.exchange.haul import Haul, Task
from grind_core.game.quests import DEEPEST_STEP, LONGEST_NOTE, LONGEST_TITLE
from grind_core.game.skills import MOST_SKILLS, skill_paths
from grind_core.text import counted, one_line, shorten, valid_unicode


def fit(haul: Haul) -> None:
    for task in haul.tasks:
        _fit_words(haul, task)
    haul.tasks = [task for task in haul.tasks if task.title]
    for task in haul.tasks:
        _fit_dates(haul, task)
        if task.parent or task.after:
            _fit_relatives(haul, task)
    for task in haul.tasks:
        if depth_of(task) > DEEPEST_STEP - 1:
            haul.remark(task, f"steps nest at most {DEEPEST_STEP} deep, so it stands alone")
            task.parent = None
    _break_circles(haul)


def depth_of(task: Task) -> int:
    depth, goal = 0, task.parent
    while goal and depth < DEEPEST_STEP:
        depth, goal = depth + 1, goal.parent
    return depth


def fitted_skills(haul: Haul, where: str, names: list[str] | tuple[str, ...]) -> list[str]:
    paths: list[str] = []
    for name in names:
        if (found := _skills_named(name)) is None:
            haul.report(where, f'the tag "{shorten(name, 40)}" cannot be a skill')
        else:
            paths += found
    paths = list(dict.fromkeys(paths)) if paths[1:] else paths
    if len(paths) > MOST_SKILLS:
        haul.report(where, f"only the first {MOST_SKILLS} of {len(paths)} tags became skills")
    return paths[:MOST_SKILLS]


def fitted_title(text: str) -> str:
    return shorten(one_line(valid_unicode(text)), LONGEST_TITLE)


@lru_cache(4096)
def _skills_named(tag: str) -> tuple[str, ...] | None:
    try:
        return skill_paths([valid_unicode(tag).replace(",", " ")])
    except GrindError:
        return None


def _fit_words(haul: Haul, task: Task) -> None:
    title = fitted_title(task.title)
    if not title:
        haul.report(task.where, "left out: it has no title")
    elif len(title) == LONGEST_TITLE < len(one_line(task.title)):
        haul.keep_in_note(task, "Title", task.title, "the title is too long and was cut")
    note = valid_unicode("\n".join(filter(None, map(str.strip, task.notes))))
    if len(note) > LONGEST_NOTE:
        haul.remark(task, f"the note was cut to {LONGEST_NOTE:,} characters")
    task.title, task.notes = title, [shorten(note, LONGEST_NOTE)]
    task.skills = fitted_skills(haul, task.where, task.skills)


def _fit_dates(haul: Haul, task: Task) -> None:
    today = haul.today
    if task.history and (early := sum(done.when.day > today for done in task.history)):
        haul.remark(task, f"{counted(early, 'completion')} dated after today left out")
        task.history = [done for done in task.history if done.when.day <= today]
    if task.amounts:
        task.amounts = {day: amount for day, amount in task.amounts.items() if day <= today}
    if task.finished and task.finished.day > today:
        haul.remark(task, f"marked done on {task.finished.day}, which is still to come: done today")
        task.finished = None
    if task.abandoned:
        task.abandoned = min(task.abandoned, today)


def _fit_relatives(haul: Haul, task: Task) -> None:
    goal = task.parent
    if goal and (task.schedule or goal.schedule or not goal.title):
        if goal.title:
            name = shorten(goal.title, 40)
            haul.remark(task, f'neither a goal nor a step can repeat, so it is no step of "{name}"')
        task.parent = None
    waits = [other for other in task.after if other.title and not (task.schedule or other.schedule)]
    if len(waits) < len(task.after):
        haul.remark(task, "a repeating quest can neither wait nor be waited for")
    task.after = waits


def _break_circles(haul: Haul) -> None:
    """Drop each wait that closes a circle. Tasks of a file either wait or nest, seldom both."""
    is_on_path: dict[int, bool] = {}
    for root in haul.tasks:
        stack = [] if id(root) in is_on_path or not root.after else [(root, iter(root.after[:]))]
        while stack:
            task, waits = stack[-1]
            other = next(waits, None)
            is_on_path[id(task)] = other is not None
            if other is None:
                stack.pop()
            elif is_on_path.get(id(other)) or other is task.parent:
                haul.remark(task, f'it and "{shorten(other.title, 40)}" would wait on each other')
                task.after = [one for one in task.after if one is not other]
            elif id(other) not in is_on_path:
                stack.append((other, iter(other.after[:])))
