"""Commands about what runs while nobody is watching."""

from typing import TYPE_CHECKING

from grind_core.errors import GrindError
from grind_tui.slash import slash

if TYPE_CHECKING:
    from grind_core.tools.approval import Answer
    from grind_tui.screens.chat import ChatPage


@slash("/snooze [FOR]", "Snooze the last reminder")
def snooze(chat: "ChatPage", typed: str) -> None:
    """Bring the last reminder back later: 10m, 3pm."""
    from grind_core.actions import reminders
    from grind_core.actions.turn import Look
    from grind_core.display.agenda import moment_name

    seen = Look(chat.session.db, chat.session.calendar)
    reminder = reminders.snooze(seen, None, typed or "10m")
    chat.app.clear_notifications()
    chat.tell(f"Snoozed until {moment_name(reminder.due, seen)}: {reminder.text}")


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
            try:
                answer(db, waiting[0].id, given)
            except GrindError as refusal:  # it was answered elsewhere meanwhile
                chat.complain(str(refusal))
            chat.call_later(chat.run_command, "/inbox")

    chat.app.push_screen(Approval(request_of(waiting[0]), "esc leaves it for later"), answered)
    return None
