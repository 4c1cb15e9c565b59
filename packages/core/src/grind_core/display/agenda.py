"""Events and reminders."""

from collections.abc import Sequence
from datetime import date, datetime

from grind_core.actions.agenda import Agenda, Event, hours_of
from grind_core.actions.turn import Look
from grind_core.display.lines import Line, dotted, fitted, table
from grind_core.game.days import Calendar, day_name
from grind_core.text import counted, one_line
from grind_core.vault.reminders import Reminder

MOST_EVENTS, MOST_MISSED = 15, 10


def moment_name(moment: datetime, seen: Look) -> str:
    """`Tue 5 Jan 00:10`."""
    local = seen.calendar.local(moment)
    return f"{day_name(local.date(), seen.today)} {local:%H:%M}"


def reminder_text(reminder: Reminder, calendar: Calendar) -> str:
    due = calendar.local(reminder.due)
    return reminder.text + (f" (late: due {due:%a} {due.day} {due:%b %H:%M})" * reminder.late)


def reminder_data(reminder: Reminder, calendar: Calendar) -> dict[str, object]:
    from grind_core.actions.timetables import in_words

    shown = {name: getattr(reminder, name) for name in ("id", "text", "kind", "quest", "urgent")}
    repeat = in_words(reminder.repeat) if reminder.repeat else None
    return shown | {"due": calendar.local(reminder.due), "repeat": repeat, "late": reminder.late}


def reminder_lines(listed: Sequence[Reminder], seen: Look, width: int | None) -> list[Line]:
    def details(reminder: Reminder) -> Line:
        repeat = ""
        if reminder.repeat:
            from grind_core.actions.timetables import in_words

            repeat = in_words(reminder.repeat)
        late = "late" * reminder.late
        return dotted((moment_name(reminder.due, seen), ""), (late, "warn"), (repeat, "dim"))

    return table(
        [([(f"  {r.id:<4} ", "dim")], one_line(r.text), details(r)) for r in listed], width
    )


def event_lines(
    events: Sequence[Event], seen: Look, width: int | None = None, day: date | None = None
) -> list[Line]:
    hours = [hours_of(event, day or seen.today) for event in events]
    column, lines = max(map(len, hours), default=0), list[Line]()
    for event, span in zip(events, hours, strict=True):
        what = dotted((event.title, "dim" if event.is_over(seen) else ""), (event.place, "dim"))
        lines.append(fitted([(f"  {span:<{column}}  ", "dim"), *what], width))
    return lines


def agenda_lines(agenda: Agenda, seen: Look, width: int | None) -> list[Line]:
    lines: list[Line] = []
    if agenda.missed:
        lines += [[], [("Missed", "warn")], *_missed(agenda.missed[:MOST_MISSED], seen)]
        lines += _more(len(agenda.missed) - MOST_MISSED, "grind today")
    if agenda.events:
        lines += [[], [("Calendar", "strong")]]
        lines += event_lines(agenda.events[:MOST_EVENTS], seen, width)
        lines += _more(len(agenda.events) - MOST_EVENTS, "grind calendar")
    notes = {
        f"{counted(agenda.questions, 'question')} for you: grind inbox": agenda.questions,
        f"{counted(agenda.overdue_rules, 'rule')} did not run on time: grind daemon start": (
            agenda.overdue_rules
        ),
        f"Out of date ({', '.join(agenda.stale_calendars)}): grind calendar refresh": len(
            agenda.stale_calendars
        ),
    }
    said = [fitted([(note, "warn")], width) for note, applies in notes.items() if applies]
    return [*lines, [], *said] if said else lines


def _missed(missed: Sequence[Reminder], seen: Look) -> list[Line]:
    """Each is shown only this once, so none is cut."""
    lines: list[Line] = []
    for reminder in missed:
        first, *rest = reminder.text.split("\n")
        when = moment_name(reminder.due, seen) + ", late" * reminder.late
        lines.append([(f"  {reminder.id:<4} ", "dim"), (first, ""), (f"  {when}", "dim")])
        lines += [[(f"       {line}", "")] for line in rest]
    return lines


def _more(left_out: int, command: str) -> list[Line]:
    return [[(f"  and {left_out:,} more: {command}", "dim")]] if left_out > 0 else []
