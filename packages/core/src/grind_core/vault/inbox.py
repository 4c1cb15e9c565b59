"""Approvals that unattended work is waiting for. A row goes once its answer is acted on."""

from datetime import datetime
from typing import Any, NamedTuple

from grind_core.vault.connection import Vault
from grind_core.vault.records import Records
from grind_core.vault.reminders import reminders


class Question(NamedTuple):
    id: int
    at: datetime
    owner: str  # "firing 3" or "assignment 7"
    source: str  # the same, for people
    request: dict[str, Any]
    answer: dict[str, Any] | None = None

    @property
    def reminder_key(self) -> str:
        return f"question {self.id}"


questions = Records("questions", Question)


def open_questions(db: Vault) -> list[Question]:
    return questions.all(db, answer=None)


def withdraw(db: Vault, owner: str) -> None:
    """The question goes, and with it the word that an answer is needed."""
    for question in questions.all(db, owner=owner):
        reminders.delete(db, key=question.reminder_key)
        questions.delete(db, id=question.id)


def is_waiting(db: Vault, owner: str) -> bool:
    return bool(questions.first(db, owner=owner, answer=None))
