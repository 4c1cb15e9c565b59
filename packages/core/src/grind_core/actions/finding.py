"""From what the player typed to the quest they mean, and from a quest to its relatives."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import islice

from grind_core.actions.turn import Look
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.facts import Fact
from grind_core.game.quests import DEEPEST_STEP, Quest
from grind_core.text import one_line, shorten, valid_unicode
from grind_core.vault import quests

MOST_LISTED = 10


class NoSuchQuest(GrindError):
    """Nothing has that id or those words."""


def find_quest(seen: Look, typed: str, prefer: Callable[[Quest], bool] | None = None) -> Quest:
    """An id, then open quests, then closed ones. Within each, an exact title wins."""
    text = one_line(valid_unicode(typed))
    if not text:
        raise GrindError("Name a quest, by its id or by words from its title.")
    if found := quests.with_id(seen.db, text):
        return _only(found, text)
    groups = (list(quests.matching(seen.db, text, among)) for among in (quests.OPEN, quests.CLOSED))
    if prefer:
        everything = [quest for group in groups for quest in group]
        groups = (group for group in ([q for q in everything if prefer(q)], everything))
    for group in groups:
        exact = [quest for quest in group if quest.title.casefold() == text.casefold()]
        if found := exact or (group if quests.search_words(text) else []):
            return _only(found, text)
    raise NoSuchQuest(f'No quest matches "{shorten(text, 60)}".{_nearest(seen, text)}')


def handles(seen: Look, start: str, most: int = 200) -> list[tuple[str, str]]:
    """Open quests to offer for what is typed so far: a word that finds each, and its title."""
    found = list(
        islice(quests.select(seen.db, quests.OPEN, order="repeats DESC, position DESC"), 2000)
    )
    titles = [quests.search_words(quest.title) for quest in found]
    known = sorted(word for words in titles for word in set(words))

    def is_unique(word: str) -> bool:
        following = bisect_left(known, word) + 1
        return following == len(known) or not known[following].startswith(word)

    offers = []
    for quest, words in zip(found, titles, strict=True):
        fitting = [word for word in words if word.startswith(start.casefold())]
        handle = next(filter(is_unique, fitting), None) or next(
            iter(fitting if start else ()), quest.short
        )
        if handle.startswith(start.casefold()):
            offers.append((start + handle[len(start) :], quest.title))
    return offers[:most]


def ancestors(seen: Look, quest: Quest) -> Iterator[Quest]:
    # Bounded, since two devices can each make one goal a step of the other.
    for _ in range(DEEPEST_STEP + 1):
        parent = quests.get(seen.db, quest.parent) if quest.parent else None
        if not parent or parent.deleted:
            return
        yield (quest := parent)


def descendants(seen: Look, quest: Quest) -> list[Quest]:
    family, known = [quest], {quest.id}
    for member in family:
        steps = [step for step in quests.steps_of(seen.db, member.id) if step.id not in known]
        known.update(step.id for step in steps)
        family += steps
    return family[1:]


def blockers(seen: Look, quest: Quest) -> list[Quest]:
    """The open quests that this one, or a goal it belongs to, must wait for."""
    waits: list[Quest] = []
    if not quest.parent and not quest.after:
        return waits
    line = [quest, *ancestors(seen, quest)]
    for step, goal in zip(line, [*line[1:], None], strict=True):
        named = (quests.get(seen.db, id) for id in step.after)
        waits += [other for other in named if other and other.status == "open"]
        if goal and goal.type == "chain":
            waits += quests.open_step_before(seen.db, step)
    return waits


def title_of(seen: Look, fact: Fact) -> str:
    if fact.subject == facts.EVERY_QUEST:
        return "everything"
    if "title" in fact.payload:
        return str(fact.payload["title"])
    return quests.title_of(seen.db, fact.subject)


def _only(found: list[Quest], text: str) -> Quest:
    if len(found) == 1:
        return found[0]
    shorts = [quest.short for quest in found[:MOST_LISTED]]
    lines = [
        f"\n  {quest.short if shorts.count(quest.short) == 1 else quest.id}  "
        + shorten(quest.title, 70)
        for quest in found[:MOST_LISTED]
    ]
    more = f"\n  and {len(found) - MOST_LISTED:,} more" if len(found) > MOST_LISTED else ""
    raise GrindError(
        f'"{shorten(text, 60)}" matches {len(found):,} quests. Give more words, or an id:'
        + "".join(lines)
        + more
    )


def _nearest(seen: Look, text: str) -> str:
    from difflib import SequenceMatcher

    wanted = quests.search_words(text)
    for quest in islice(quests.select(seen.db, quests.OPEN, order="repeats DESC"), 500):
        words = quests.search_words(quest.title)[:20]
        if any(SequenceMatcher(None, a, b).ratio() > 0.74 for a in wanted[:3] for b in words):
            return f' Did you mean {quest.short} "{shorten(quest.title, 60)}"?'
    return " `grind quest list` shows the open ones."
