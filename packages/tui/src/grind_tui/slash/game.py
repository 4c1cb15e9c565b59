"""Commands that play the game with no model."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from grind_core.actions.views import list_quests
from grind_core.errors import GrindError
from grind_tui.session import Session
from grind_tui.slash import among, slash

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage

MOST_QUESTS = 30
_STOPS = (("done", "also complete the quest"), ("discard", "keep none of the time"))


def open_quests(session: Session, typed: str) -> list[tuple[str, str, str]]:
    from grind_core.display.lines import plain
    from grind_core.display.quests import details

    with session.look() as seen:
        found = list_quests(seen, typed, limit=MOST_QUESTS)
    titles = Counter(quest.title.casefold() for quest in found)
    return [
        (
            q.title if titles[q.title.casefold()] == 1 else q.id,
            q.title,
            plain([details(q, seen.today)]),
        )
        for q in found
    ]


def _options(typed: str, *names: str) -> tuple[str, dict[str, str]]:
    """The words, and the `--name value` pairs after them, as the shell commands take them."""
    words, *pairs = re.split(r"(?:^|\s)--([a-z]+)(?:=|\s|$)", typed)
    given = {name: value.strip() for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
    for name in given.keys() - set(names):
        known = ", ".join(f"--{one}" for one in names)
        raise GrindError(f"There is no option --{name} here. There is {known}.")
    return words.strip(), given


@slash("/add QUEST", "Add a quest")
def add(chat: "ChatPage", typed: str) -> None:
    """Add a quest: Read daily #mind."""
    from grind_core.actions.adding import NewQuest, add_quest

    names = ("type", "difficulty", "due", "repeat", "target", "note", "parent", "skill", "literal")
    title, given = _options(typed, *names)
    skills = [given.pop("skill")] if "skill" in given else []
    literal = given.pop("literal", None) is not None
    new = NewQuest(title, skills=skills, literal=literal)._replace(**given)  # type: ignore[arg-type]
    chat.play(lambda turn: add_quest(turn, new))


@slash("/done QUEST", "Complete a quest", open_quests)
def done(chat: "ChatPage", typed: str) -> None:
    """Complete a quest and collect its XP."""
    from grind_core.actions.completing import complete_quest

    quest, given = _options(typed, "on", "amount")
    on, amount = given.get("on"), given.get("amount")
    chat.play_past_timer(
        lambda turn, ended: complete_quest(turn, quest, on=on, amount=amount, ended=ended)
    )


@slash("/skip QUEST", "Skip a habit", open_quests)
def skip(chat: "ChatPage", typed: str) -> None:
    """Rest a habit for a day and keep its streak."""
    from grind_core.actions.resting import skip_quest

    quest, given = _options(typed, "on")
    chat.play(lambda turn: skip_quest(turn, quest, on=given.get("on")))


@slash("/start QUEST", "Start the timer", open_quests)
def start(chat: "ChatPage", typed: str) -> None:
    """Start the timer on a quest."""
    from grind_core.actions.timer import start_timer

    chat.play_past_timer(lambda turn, ended: start_timer(turn, typed, ended=ended))


@slash("/stop [done|WHEN]", "Stop the timer", lambda _, typed: among(_STOPS, typed))
def stop(chat: "ChatPage", typed: str) -> None:
    """Stop the timer."""
    from grind_core.actions.timer import stop_timer

    words, given = _options(typed, "at", "done", "discard")
    done = "done" in given or words.lower() == "done"
    at = given.get("at") or ("" if words.lower() == "done" else words)
    chat.play_past_timer(
        lambda turn, ended: stop_timer(turn, at=at or ended, done=done, discard="discard" in given)
    )


@slash("/log WHAT", "Log an activity")
def log(chat: "ChatPage", typed: str) -> None:
    """Record something done: Yoga for 30m #health."""
    from grind_core.actions.activities import log_activity
    from grind_core.game.phrases.amounts import read_duration

    title, given = _options(typed, "for", "on", "skill")
    duration, skills = given.get("for"), [given["skill"]] if "skill" in given else []
    tail = re.fullmatch(r"(.+) for ([^#]+?)((?: +#\S+)*)", title[:1000])
    if not duration and tail and not tail[2].isdecimal() and read_duration(tail[2]):
        title, duration = tail[1] + tail[3], tail[2]
    chat.play(
        lambda turn: log_activity(turn, title, duration=duration, skills=skills, on=given.get("on"))
    )


@slash("/undo [ID]", "Undo the last change")
def undo(chat: "ChatPage", typed: str) -> None:
    """Take back the last change, to a quest or a file."""
    from grind_core.actions import undoing

    chat.play(lambda turn: undoing.undo(turn, typed) if typed else undoing.undo_latest(turn))
