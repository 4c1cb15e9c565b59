"""Logging something that was never planned."""

from collections.abc import Sequence
from datetime import date, datetime

from grind_core.actions.receipts import Paid, Receipt, receipt
from grind_core.actions.turn import LEFT_TO_THE_COMPANION, Turn
from grind_core.errors import GrindError
from grind_core.game import facts
from grind_core.game.days import duration_name
from grind_core.game.phrases.amounts import parse_duration
from grind_core.game.phrases.quick_add import read_log, read_tags
from grind_core.game.quests import checked_title
from grind_core.game.skills import skill_paths
from grind_core.game.xp import Award, price_log


def log_activity(
    turn: Turn,
    title: str,
    *,
    duration: str | None = None,
    skills: Sequence[str] = (),
    on: str | None = None,
) -> Receipt:
    """Reads `#skill` off the title, and any duration or day at its end that no option gives."""
    line = read_tags(checked_title(title))
    rest, said_duration, said_day = read_log(line.title, turn.present)
    if not (duration and said_duration) and not (on and said_day):
        line, duration, on = line._replace(title=rest), duration or said_duration, on or said_day
    days = turn.past_days(on)
    if len(days) > 1:
        raise GrindError("Log one day at a time.")
    seconds = parse_duration(duration) if duration else 0
    paid = record_log(turn, line.title, seconds, [*line.skills, *skills], days[0])
    length = f" ({duration_name(seconds)})" if seconds else ""
    return receipt(turn, "logged", f"Logged {paid.title}{length}", awards=[paid])


def record_log(
    turn: Turn,
    title: str,
    seconds: int,
    skills: Sequence[str],
    day: date,
    *,
    at: datetime | None = None,
    subject: str | None = None,
) -> Paid:
    """With a `subject`, the same activity recorded on two devices pays once."""
    title, earned = checked_title(title), turn.actor != LEFT_TO_THE_COMPANION
    award = price_log(seconds) if earned else Award(0, "done by the companion")
    payload = {"title": title, "seconds": seconds, "skills": skill_paths(skills)}
    once = {"occurrence": "logged"} if subject else {}
    turn.record(facts.LOGGED, subject or "", payload | once | award._asdict(), day, at)
    return Paid(title, day, award.xp, award.factors)
