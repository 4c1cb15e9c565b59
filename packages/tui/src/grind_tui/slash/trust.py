"""Changing the trust level."""

from functools import partial
from typing import TYPE_CHECKING

from grind_core.errors import GrindError
from grind_core.trust.levels import AGENT, LADDER, SOVEREIGN, Level, unlocked_between
from grind_core.vault.trust import Grant, grants, set_grant, set_trust_level, trust_level
from grind_tui.ink import Spans
from grind_tui.screens.dialogs.dialog import confirm
from grind_tui.slash import among, choose, slash

if TYPE_CHECKING:
    from grind_tui.screens.chat import ChatPage

_NAMES = [(str(level.number), level.name) for level in LADDER]
_LADDER = [[(f"{level.name:<11}", "strong"), (level.unlocks, "")] for level in LADDER]


@slash("/trust [LEVEL]", "Change the trust level", lambda _, typed: among(_NAMES, typed))
def trust(chat: "ChatPage", typed: str) -> None:
    """What the companion may do, from 1 to 4."""
    now = trust_level(chat.session.db)
    if not typed:
        return choose(chat, "trust", _NAMES, str(now), [*_LADDER, [], *_record(chat)])
    named = (one for one in LADDER if typed.lower() in (str(one.number), one.name.lower()))
    if not (wanted := next(named, None)):
        raise GrindError("Choose a trust level of 1, 2, 3 or 4. /trust alone explains them.")
    if not (unlocked := unlocked_between(now, wanted.number)):
        return _change(chat, wanted)
    note: list[Spans] = [
        [(f"{chat.session.settings.companion_name} will be able to:", "")],
        *([(" · ", "dim"), (level.unlocks, "strong")] for level in unlocked),
        [],
        [(f"The workspace is {chat.session.workspace}", "dim")],
    ]
    if wanted.number >= AGENT:
        from grind_core.trust.sandbox import sandbox_report

        note.append([(sandbox_report().detail, "dim")])
    heading = f"Raise trust to {wanted}?"
    return confirm(chat.app, heading, note, "Raise it", lambda: _change(chat, wanted))


def _change(chat: "ChatPage", level: Level) -> None:
    change = partial(set_trust_level, chat.session.db, level.number)
    chat.app.writer.run(change, partial(_changed, chat, level))


def _changed(chat: "ChatPage", level: Level, before: int) -> None:
    db, network = chat.session.db, Grant(str(chat.session.workspace), "network", "")
    chat.tell(f"Trust is now {level}.")
    if before < level.number == SOVEREIGN and network not in grants(db):
        note = [[(f"Commands that run unasked in {network.workspace} have no network.", "")]]
        confirm(
            chat.app,
            "Let commands use the network?",
            note,
            "Let them",
            lambda: chat.app.writer.run(
                lambda: set_grant(db, network, True),
                lambda _: chat.tell("Commands in this workspace have the network."),
            ),
            no="Keep them offline",
        )


def _record(chat: "ChatPage") -> list[Spans]:
    from grind_core.actions.track_record import track_record

    tally, suggestions = track_record(chat.session.db, chat.session.workspace)
    counts = f"{tally.approved:,} approved, {tally.denied:,} denied, {tally.undone:,} undone"
    return [
        [(f"Its calls so far: {counts}", "dim")],
        *([(one.because, "")] for one in suggestions[:3]),
    ]
