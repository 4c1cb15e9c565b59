from contextlib import ExitStack

from grind_cli import session
from grind_cli.output import AsJson, print_json
from grind_cli.playing import show, width
from grind_cli.waiting import still_working
from grind_core.actions.today import today
from grind_core.actions.turn import look
from grind_core.display.today import today_lines
from grind_core.vault.agenda import may_have_agenda

PANEL = "Play"


def command(as_json: AsJson = False) -> None:
    """What is overdue, due and at risk, with today's events and any reminder you missed."""
    with ExitStack() as opened:
        with still_working(), look(db := opened.enter_context(session.vault())) as seen:
            plan, rest = today(seen), None
            if as_json or may_have_agenda(db):
                from grind_core.actions.agenda import agenda

                rest = agenda(seen)
        if not rest:
            show(today_lines(plan, width()))
        elif as_json:  # for scripts, which must not use up a reminder
            from grind_core.display.agenda import reminder_data

            missed = {"missed": [reminder_data(one, seen.calendar) for one in rest.missed]}
            print_json({"day": seen.today} | plan._asdict() | rest._asdict() | missed)
        else:
            from grind_core.display.agenda import MOST_MISSED, agenda_lines

            show(today_lines(plan, width(), agenda_lines(rest, seen, width())))
            if rest.missed:
                from grind_core.actions.reminders import mark_shown

                mark_shown(db, seen.calendar, rest.missed[:MOST_MISSED])
