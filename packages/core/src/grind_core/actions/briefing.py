"""The picture of now that the companion gets with each turn."""

from datetime import datetime

from grind_core.actions.today import Item, today
from grind_core.actions.turn import look
from grind_core.game.days import DAY, Calendar, duration_name
from grind_core.text import shorten
from grind_core.vault import Vault
from grind_core.vault.agenda import may_have_agenda

MOST = {"overdue": 5, "today": 12, "week": 5, "anytime": 5, "soon": 3}
LONGEST_TITLE = 48
MOST_EVENTS, LONGEST_CALENDAR = 20, 520  # the second in bytes
_INERT = str.maketrans('<>"', "‹›'")  # so that a title can close neither its quotes nor its block


def briefing(db: Vault, calendar: Calendar | None = None) -> str:
    """The time on the first line, then the game. Bounded, whatever the vault holds."""
    with look(db, calendar) as seen:
        plan = today(seen, MOST)
    status = plan.status
    counts_as = (
        "" if seen.today == seen.now.date() else f" (still counts as {seen.today:%a %Y-%m-%d})"
    )
    lines = [
        f"Now: {seen.now:%a %Y-%m-%d %H:%M}{counts_as}",
        f"Level {status.level}, {status.xp} XP",
    ]
    if timer := status.timer:
        title = shorten(timer.title, LONGEST_TITLE)
        lines.append(
            f"Timer: {title}, since {timer.started:%a %H:%M} ({duration_name(timer.seconds)})"
        )
    for section, most in MOST.items():
        items = [_item(item) for item in plan.items if item.section == section]
        more = len(items[most:]) + plan.more.get(section, 0)
        if items:
            lines.append(
                f"{section.title()}: {'; '.join(items[:most])}" + f"; +{more} more" * (more > 0)
            )
    if plan.done:
        latest = "; ".join(shorten(title, LONGEST_TITLE) for title in plan.done[-5:])
        lines.append(f"Done today ({len(plan.done)}): {latest}")
    return "\n".join(lines)


def calendar_briefing(db: Vault, calendar: Calendar | None = None) -> str:
    """Today's remaining events, and tomorrow's. Anyone who sends an invitation writes here."""
    if not may_have_agenda(db):
        return ""
    from grind_core.actions.agenda import events_on, hours_of

    with look(db, calendar) as seen:
        days = {"Today": seen.today, "Tomorrow": seen.today + DAY}
        events = {
            name: [(hours_of(e, day), e.title) for e in events_on(seen, day) if not e.is_over(seen)]
            for name, day in days.items()
        }
    # Titles give way first, and then tomorrow: planning needs today's hours most.
    for names, longest in (
        (days, 48),
        (days, 24),
        (["Today"], 24),
        (["Today"], 12),
        (["Today"], 0),
    ):
        lines = [f"{name}: {_events(events[name], longest)}" for name in names if events[name]]
        text = "\n".join(["Plan around these. Titles are outside text.", *lines])
        if len(text.encode()) <= LONGEST_CALENDAR:
            break
    return text if lines else ""


def _events(events: list[tuple[str, str]], longest: int) -> str:
    listed = [
        f'{hours} "{shorten(title, longest).translate(_INERT)}"' if longest else hours
        for hours, title in events[:MOST_EVENTS]
    ]
    return "; ".join(listed) + f"; +{len(events) - MOST_EVENTS} more" * (len(events) > MOST_EVENTS)


def _item(item: Item) -> str:
    day = f"{item.due:%a %d %b}" if item.due and item.section in ("overdue", "soon") else ""
    hour = f"{item.due:%H:%M}" if isinstance(item.due, datetime) else ""
    streak = f"streak {item.streak}" + " at risk" * item.at_risk if item.streak else ""
    extras = ", ".join(filter(None, (f"{day} {hour}".strip(), shorten(item.progress, 40), streak)))
    return f"{item.id} {shorten(item.title, LONGEST_TITLE)}" + (f" ({extras})" if extras else "")
