"""Commands about what runs while nobody is watching."""

from contextlib import suppress
from typing import TYPE_CHECKING

from grind_core.actions.turn import Look
from grind_core.errors import GrindError
from grind_tui.slash import slash
from grind_tui.slash.game import open_quests
from grind_tui.widgets.transcript.blocks import Sheet

if TYPE_CHECKING:
    from grind_core.tools.approval import Answer
    from grind_core.vault.reminders import Reminder
    from grind_tui.screens.chat import ChatPage

MOST_TIME_WORDS = 12


@slash("/remind WHAT WHEN", "Set a reminder")
def remind(chat: "ChatPage", typed: str) -> None:
    """Set a reminder: Stretch in 20 minutes."""
    from grind_core.actions.reminders import set_reminder
    from grind_core.display.agenda import moment_name, reminder_data

    seen = Look(chat.session.db, chat.session.calendar)
    text, at = _what_and_when(seen, typed)

    def is_set(reminder: "Reminder") -> None:
        repeat = reminder_data(reminder, seen.calendar)["repeat"]
        when = moment_name(reminder.due, seen) + (f", then {repeat}" if repeat else "")
        chat.tell(f"Reminder set for {when}: {reminder.text}")

    chat.app.writer.run(lambda: set_reminder(seen, text, at), is_set)


def _what_and_when(seen: Look, typed: str) -> tuple[str, str]:
    """The time is the longest ending that reads as one."""
    from grind_core.actions.timetables import parse_timetable

    words = typed.replace(" --at ", " ").removeprefix("me to ").split()
    for start in range(max(len(words) - MOST_TIME_WORDS, 1), len(words)):
        with suppress(GrindError):
            parse_timetable(at := " ".join(words[start:]), seen.present)
            return " ".join(words[:start]), at
    raise GrindError("End with a time that is still to come: /remind Stretch in 20 minutes")


@slash("/snooze [FOR]", "Snooze the last reminder")
def snooze(chat: "ChatPage", typed: str) -> None:
    """Bring the last reminder back later: 10m, 3pm."""
    from grind_core.actions import reminders
    from grind_core.display.agenda import moment_name

    seen = Look(chat.session.db, chat.session.calendar)

    def snoozed(reminder: "Reminder") -> None:
        chat.app.dismiss_notices()
        chat.tell(f"Snoozed until {moment_name(reminder.due, seen)}: {reminder.text}")

    chat.app.writer.run(lambda: reminders.snooze(seen, None, typed or "10m"), snoozed)


@slash("/delegate [QUEST]", "Delegate a quest", open_quests)
def delegate(chat: "ChatPage", typed: str) -> None:
    """Hand a quest over, or see how far they are."""
    from grind_core.forge.delegation import progress
    from grind_tui.delegating import offer_delegation, progress_lines

    if typed:
        return offer_delegation(chat, typed)
    with chat.session.look() as seen:
        lines = [line for one in progress(seen) for line in ([], *progress_lines(one, one.title))]
    if not lines:
        return chat.tell("Nothing is delegated. /delegate QUEST hands one over.")
    return chat.transcript.add(Sheet(lambda width: lines[1:]))


@slash("/inbox", "Answer waiting questions")
def inbox(chat: "ChatPage", typed: str) -> None:
    """Answer what background jobs have asked."""
    from grind_core.forge.inbox import answer, request_of
    from grind_core.vault.inbox import open_questions
    from grind_tui.screens.dialogs.approval import Approval

    db = chat.session.db
    if not (waiting := open_questions(db)):
        return chat.tell("No questions are waiting.")

    def answered(given: "Answer | None") -> None:
        if given:
            chat.app.writer.run(
                lambda: answer(db, waiting[0].id, given), lambda _: chat.call_later(next_question)
            )

    def next_question() -> None:
        chat.run_command("/inbox")

    chat.app.push_screen(Approval(request_of(waiting[0]), "esc leaves it for later"), answered)
    return None
