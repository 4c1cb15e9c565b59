"""What Grind brings up by itself: due times, streaks at risk and briefs."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from grind_core.actions.reminders import tell
from grind_core.actions.today import SHOWN, Today, today
from grind_core.actions.turn import Look
from grind_core.forge.briefs import evening_review, morning_brief, streaks_at_risk
from grind_core.settings import Settings
from grind_core.settings.forge import time_of
from grind_core.vault.reminders import reminders

WORTH_SAYING_FOR = timedelta(hours=12)  # after a quest's due time
BRIEF_GRACE = timedelta(hours=5)
MOST_WORDING_FAILURES = 3
_EVERY_TIMED = SHOWN | {"overdue": 50, "today": 500, "soon": 50}


def nudge(seen: Look, settings: Settings) -> datetime:
    """Say whatever has come due, and return when to look again if the game stays as it is."""
    plan, calendar = today(seen, _EVERY_TIMED), seen.calendar
    tomorrow = calendar.moment(seen.today + timedelta(days=1), calendar.day_start)
    coming = [*_due_times(seen, settings, plan), *_daily(seen, settings, plan), tomorrow]
    return min(moment for moment in coming if moment > seen.now)


def _due_times(seen: Look, settings: Settings, plan: Today) -> Iterator[datetime]:
    standing = set[str | None]()
    for item in plan.items if settings.due_reminders else ():
        if isinstance(item.due, datetime):
            standing.add(key := f"due {item.id} {item.due.timestamp():.0f}")
            yield (at := item.due - timedelta(minutes=settings.due_reminder_minutes))
            if at <= seen.now < item.due + WORTH_SAYING_FOR:
                text = f"{item.title} is due at {item.due:%H:%M}"
                tell(seen.db, "due", text, key=key, due=at, quest=item.id)
    for snoozed in reminders.all(seen.db, state="waiting", kind="due"):
        if snoozed.key not in standing:  # its quest was done or moved meanwhile
            reminders.delete(seen.db, id=snoozed.id)


def _daily(seen: Look, settings: Settings, plan: Today) -> Iterator[datetime]:
    messages: dict[str, tuple[str, str, Callable[[], str]]] = {
        "streaks": ("streak", settings.streak_warning, lambda: streaks_at_risk(plan)),
        "morning": ("brief", settings.morning_brief, lambda: morning_brief(seen)),
        "evening": ("brief", settings.evening_review, lambda: evening_review(seen)),
    }
    for name, (kind, setting, compose) in messages.items():
        if (hour := time_of(setting)) is None:
            continue
        yield (at := seen.calendar.moment(seen.today, hour))
        key, is_stale = f"{name} {seen.today}", kind == "brief" and seen.now > at + BRIEF_GRACE
        if seen.now < at or is_stale or reminders.first(seen.db, key=key):
            continue
        text = compose()
        with seen.db.write():
            told = tell(seen.db, kind, text, key=key) if text else None
            may_word = seen.db.local("wording_failures", 0) < MOST_WORDING_FAILURES
            if told and kind == "brief" and settings.worded_briefs and may_word:
                reminders.update(seen.db, told, state="unworded")
