"""Approvals for work that nobody is watching. The work stops, and an answer starts it again."""

import asyncio
from dataclasses import replace

from grind_core.actions.reminders import tell
from grind_core.errors import GrindError
from grind_core.jsonable import jsonable
from grind_core.text import one_line, shorten
from grind_core.tools.approval import Answer, ApprovalRequest, as_answer
from grind_core.vault import Vault
from grind_core.vault.inbox import Question, questions, withdraw
from grind_core.vault.reminders import reminders


class Parked(asyncio.CancelledError):
    """Ends a turn as a cancel would, with the call that asked not run."""


def request_of(question: Question) -> ApprovalRequest:
    read = ApprovalRequest(**question.request)
    return replace(read, notes=tuple(read.notes), rules=tuple(read.rules))


def find_question(db: Vault, id: int) -> Question:
    question = questions.get(db, id)
    if not question or question.answer:
        raise GrindError(f"Question {id} is not waiting. `grind inbox` shows those that are.")
    return question


def answer(db: Vault, id: int, given: Answer | bool) -> Question:
    with db.write():
        question, choice = find_question(db, id), as_answer(given)
        if choice.choice in ("conversation", "always") and not question.request["rules"]:
            raise GrindError("This must be asked each time, so it takes only a plain yes or no.")
        reminders.delete(db, key=question.reminder_key)
        return questions.update(db, question, answer=jsonable(choice))


class Desk:
    """The `approve` of one piece of work. Making it takes any answer out of the inbox."""

    def __init__(self, db: Vault, owner: str, source: str) -> None:
        self.db, self.owner, self.source = db, owner, source
        self.parked = False
        with db.write():
            self.answered = questions.first(db, owner=owner)
            withdraw(db, owner)

    async def __call__(self, request: ApprovalRequest) -> Answer:
        question, self.answered = self.answered, None
        if question and question.answer:
            given = Answer(**question.answer)
            # A yes holds only for what was shown: the file may have changed since.
            if given.choice == "no" or _shown(request) == _shown(request_of(question)):
                return given
        if not self.parked:
            self._ask(request)
        raise Parked

    def _ask(self, request: ApprovalRequest) -> None:
        db, self.parked = self.db, True
        with db.write():
            asked = Question(0, db.now(), self.owner, self.source, jsonable(request))
            asked = questions.add(db, asked)
            # The command or the diff stays off the phone.
            text = f"{shorten(one_line(self.source), 120)} needs approval for {request.tool}"
            tell(db, "inbox", f"{text}: grind inbox", key=asked.reminder_key)


def _shown(request: ApprovalRequest) -> tuple[object, ...]:
    return request.tool, request.subject, request.body, request.notes
