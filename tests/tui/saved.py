"""Conversations written straight to the vault."""

from grind_core.agent import archive
from grind_core.agent.conversation import Conversation
from grind_core.models.messages import Text, UserMessage


def save_conversation(db, exchanges):
    """From pairs of what the user said and what the reply was."""
    id = archive.create(db)
    held = Conversation(db, id)
    with db.write():
        for said, reply in exchanges:
            held.add(UserMessage(said))
            held.add_reply([Text(reply)], "scripted")
    return id


def numbered(count):
    return ((f"Question {n}.", f"Answer {n}.") for n in range(count))
