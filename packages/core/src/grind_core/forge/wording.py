"""Having a model word a brief. The facts stay those that were computed."""

from datetime import timedelta

from grind_core.actions.reminders import LONGEST_TEXT, tell
from grind_core.forge.journal import note
from grind_core.forge.nudges import MOST_WORDING_FAILURES
from grind_core.forge.turns import Ending, unattended_turn
from grind_core.models.messages import Document, UserMessage
from grind_core.settings import Settings
from grind_core.text import shorten
from grind_core.vault import Vault
from grind_core.vault.reminders import reminders

PATIENCE = timedelta(minutes=4)
_REQUEST = (
    "Word the attached brief as a note to me of at most 100 words, in plain text. "
    "Keep its names, times and numbers, add none, and call no tool."
)


async def word(db: Vault, settings: Settings, brief: str) -> Ending:
    brisk = settings.model_copy(update={"max_steps": 2, "max_turn_minutes": 3, "thinking": "off"})
    message = UserMessage(_REQUEST, (Document("brief", brief),))
    ending = await unattended_turn(db, brisk, message, actor="rule", ceiling=1, plan=True)
    if ending.said and not ending.problem:
        db.set_local("wording_failures", 0)
        return ending
    return Ending(brief, ending.problem or "The model said nothing.")


async def word_briefs(db: Vault, settings: Settings) -> None:
    for brief in reminders.all(db, state="unworded"):
        # Should this process die, the plain brief goes out a little later.
        reminders.update(db, brief, state="waiting", due=db.now() + PATIENCE)
        text, problem = await word(db, settings, brief.text)
        reminders.update(db, brief, text=shorten(text, LONGEST_TEXT), due=db.now())
        if problem:
            note(db, f"A brief was not worded: {problem}")
            db.set_local("wording_failures", failures := db.local("wording_failures", 0) + 1)
            if failures == MOST_WORDING_FAILURES:
                cure = "Briefs stay plain until `grind brief --worded` works."
                tell(db, "problem", f"Wording a brief failed {failures} times. {problem} {cure}")
