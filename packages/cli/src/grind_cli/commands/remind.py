from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli.automating import mention_daemon, present
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.playing import show, width
from grind_cli.waiting import still_working
from grind_core.errors import GrindError

if TYPE_CHECKING:
    from grind_core.actions.turn import Look
    from grind_core.vault.reminders import Reminder

PANEL = "Automate"


def command(
    text: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="What to be reminded of.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help='"in 20 minutes", "friday 5pm", "every weekday at 9".'),
    ] = None,
    urgent: Annotated[bool, typer.Option("--urgent", help="Send it even in quiet hours.")] = False,
    snooze: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Put one off by 10 minutes, or as --at says. ID may be `last`."
        ),
    ] = None,
    cancel: Annotated[
        int | None, typer.Option(metavar="ID", help="Drop one that is yet to come.")
    ] = None,
    test: Annotated[
        bool,
        typer.Option("--test", help="Send a test to the desktop, ntfy and the webhook, where set."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Set a reminder. With no text, list those to come.

    For example: `grind remind Stretch --at "in 20 minutes"`.
    """
    from grind_core.actions import reminders

    if text and at is None and text[0] in ("list", "cancel", "snooze", "test"):
        usage = "`grind remind` lists them, and takes --cancel ID, --snooze ID or --test."
        raise typer.BadParameter(f"A new reminder needs --at. {usage}")
    if sum((bool(text), snooze is not None, cancel is not None, test)) > 1:
        raise typer.BadParameter("Give one of TEXT, --snooze, --cancel and --test.")
    if snooze is None and bool(text) != (at is not None):
        missing = "Say when with --at" if text else "Say what to be reminded of"
        raise GrindError(f'{missing}, as in: grind remind Stretch --at "in 20 minutes"')
    if snooze is not None and snooze != "last" and not snooze.isdecimal():
        raise typer.BadParameter("Give a reminder's id, or `last`.", param_hint="--snooze")
    with present() as seen:
        if test:
            _test(seen, as_json)
        elif cancel is not None:
            _report(seen, "Cancelled", reminders.cancel(seen.db, cancel), as_json)
        elif snooze is not None:
            id = None if snooze == "last" else int(snooze[:18])
            _report(seen, "Snoozed", reminders.snooze(seen, id, at or "10m"), as_json)
        elif text:
            made = reminders.set_reminder(seen, " ".join(text), at or "", urgent=urgent)
            _report(seen, "Set", made, as_json)
        else:
            _list(seen, as_json)


def _report(seen: "Look", verb: str, reminder: "Reminder", as_json: bool) -> None:
    from grind_core.actions.reminders import quiet_until
    from grind_core.config import read_config
    from grind_core.display.agenda import moment_name, reminder_data

    data = reminder_data(reminder, seen.calendar)
    if as_json:
        return print_json(data)
    when = moment_name(reminder.due, seen) + (f", then {data['repeat']}" if data["repeat"] else "")
    say(f"{verb} reminder {reminder.id} for {paint(when, bold=True)}: {paint(reminder.text)}")
    if verb == "Cancelled":
        return None
    if "quiet_hours" in read_config() and not reminder.urgent:
        from grind_core.settings import load_settings

        if quiet := quiet_until(load_settings().quiet_span(), reminder.due, seen.calendar):
            say(f"Quiet hours hold it until {quiet:%H:%M}. One set with --urgent is not held.")
    return mention_daemon(seen.db, "it shows only in `grind chat` or `grind today`")


def _list(seen: "Look", as_json: bool) -> None:
    from grind_core.display.agenda import reminder_data, reminder_lines
    from grind_core.vault.reminders import last_raised, waiting

    coming, past = waiting(seen.db), last_raised(seen.db, 5)[::-1]
    if as_json:
        return print_json([reminder_data(reminder, seen.calendar) for reminder in coming])
    for heading, listed in (("Gone off", past), ("To come", coming)):
        if listed:
            show([[(heading, "strong")], *reminder_lines(listed, seen, width())])
    if not coming:
        say('None to come. Try: grind remind Stretch --at "in 20 minutes"')
    return None


def _test(seen: "Look", as_json: bool) -> None:
    from grind_core.forge.delivery import Courier, channels
    from grind_core.settings import load_settings
    from grind_core.vault.reminders import Reminder

    settings, trial = load_settings(), Reminder(0, "This is a test from Grind.", seen.now)
    with still_working("Sending"):
        courier = Courier(seen.db, settings)
        problems = {name: courier.send(trial, name) for name in channels(settings)}
    lines = [paint(f"{name}: {problem or 'sent'}") for name, problem in problems.items()]
    print_json(problems) if as_json else say(*lines or ["Every way of delivery is off."])
    raise typer.Exit(1 if any(problems.values()) else 0)
