"""What Tab offers in a shell: each a value and a description."""

from collections.abc import Callable, Iterable

from grind_cli import session
from grind_core.actions.turn import Look, look
from grind_core.errors import GrindError
from grind_core.text import printable

Offers = list[tuple[str, str]]


def open_quests(incomplete: str) -> Offers:
    from grind_core.actions.finding import handles

    return _offers(lambda seen: handles(seen, incomplete))


def resting_quests() -> Offers:
    from grind_core.actions.views import list_quests

    statuses = ("paused", "abandoned")
    return _offers(
        lambda seen: ((q.id, q.title) for s in statuses for q in list_quests(seen, status=s))
    )


def known_skills() -> Offers:
    from grind_core.actions.player import skills

    return _offers(lambda seen: ((skill.path, f"level {skill.level}") for skill in skills(seen)))


def recent_changes() -> Offers:
    from grind_core.actions.history import history

    return _offers(lambda seen: ((c.id, c.summary) for c in history(seen) if not c.undone))


def rewards_by_word() -> Offers:
    from grind_core.actions.rewards import list_rewards

    return _offers(lambda seen: ((r.title.split()[0], r.title) for r in list_rewards(seen)))


def _offers(find: Callable[[Look], Iterable[tuple[str, str]]]) -> Offers:
    try:
        with session.vault() as db, look(db) as seen:
            return [(printable(value), printable(about)) for value, about in find(seen)]
    except GrindError:
        return []
