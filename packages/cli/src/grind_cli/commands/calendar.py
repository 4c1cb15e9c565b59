import sys
from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli.automating import present
from grind_cli.output import AsJson, at_terminal, paint, print_json, say, warn
from grind_cli.playing import show, width
from grind_cli.waiting import still_working

if TYPE_CHECKING:
    from grind_core.actions.turn import Look
    from grind_core.vault.calendars import Feed

PANEL = "Automate"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")
_NONE = "No calendars. Add one with `grind calendar add`."


@command.callback(invoke_without_command=True)
def calendar(
    context: typer.Context,
    days: Annotated[
        int, typer.Option(metavar="N", min=1, max=180, help="How many days to show.")
    ] = 7,
    as_json: AsJson = False,
) -> None:
    """Your calendars' coming events."""
    if context.invoked_subcommand:
        return
    from grind_core.actions.agenda import events_on
    from grind_core.display.agenda import event_lines
    from grind_core.forge import calendars
    from grind_core.game.days import DAY, day_name, days_from

    with present() as seen:
        with still_working("Reading the calendars"):
            known = calendars.refresh_those_due(seen)
        for _, feed in known:
            if feed.problem:
                warn(f"{feed.name}: {feed.problem}")
        ahead = days_from(seen.today, seen.today + (days - 1) * DAY)
        by_day = {day: events for day in ahead if (events := events_on(seen, day))}
    if as_json:
        print_json(
            [{"day": day} | one._asdict() for day, listed in by_day.items() for one in listed]
        )
        return
    for day, events in by_day.items():
        show([[(day_name(day, seen.today), "strong")], *event_lines(events, seen, width(), day)])
    if not by_day:
        say("No events." if known else _NONE)


@command.command()
def add(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE_OR_ADDRESS]",
            help="Leave it out to paste or pipe in an address, which keeps it out of your history.",
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Default: the calendar's own.")] = None,
    as_json: AsJson = False,
) -> None:
    """Follow an ICS file or address. An address is kept in the keyring."""
    from grind_core.forge.calendars import add_calendar

    if source is None:
        hidden = typer.prompt("Address", hide_input=True, err=True) if at_terminal() else None
        source = hidden or sys.stdin.readline(10_000)
    with present() as seen:
        with still_working("Reading the calendar"):
            feed = add_calendar(seen, source, name)
        _show(seen, [feed], as_json)


@command.command("list")
def list_(as_json: AsJson = False) -> None:
    """Your calendars, and when each was read."""
    from grind_core.vault.calendars import feeds

    with present() as seen:
        _show(seen, feeds.all(seen.db), as_json)


@command.command()
def refresh(as_json: AsJson = False) -> None:
    """Read each calendar now."""
    from grind_core.forge import calendars
    from grind_core.vault.calendars import feeds

    with present() as seen:
        with still_working("Reading the calendars"):
            fresh = [calendars.refresh(seen, feed) for feed in feeds.all(seen.db)]
        _show(seen, fresh, as_json)
    raise typer.Exit(any(not feed.digest for feed in fresh))


@command.command()
def remove(
    name: Annotated[
        list[str], typer.Argument(metavar="NAME", help="As `grind calendar list` shows it.")
    ],
    as_json: AsJson = False,
) -> None:
    """Drop a calendar, its events and its address."""
    from grind_core.forge.calendars import remove_calendar

    with present() as seen:
        feed = remove_calendar(seen.db, " ".join(name))
    said = paint(f"Removed {feed.name}.")
    print_json({"name": feed.name, "removed": True}) if as_json else say(said)


def _show(seen: "Look", listed: list["Feed"], as_json: bool) -> None:
    from grind_core.display.agenda import moment_name
    from grind_core.display.lines import dotted
    from grind_core.forge.calendars import view_of
    from grind_core.text import counted

    views = [view_of(seen.db, feed) for feed in listed]
    lines = [
        dotted(
            (view.name, "strong"),
            (f"{counted(view.events, 'event')} in the half year to come", ""),
            (f"read {moment_name(view.read, seen)} from {view.file or 'its address'}", "dim"),
            (view.problem, "warn"),
        )
        for view in views
    ]
    print_json(views) if as_json else show(lines or [[(_NONE, "")]])
