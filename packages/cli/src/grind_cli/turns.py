"""Printing a turn: the reply to stdout, and what happens around it to stderr."""

import gc
import re
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import takewhile

import typer

from grind_cli.output import paint, print_json
from grind_core.agent.events import Event
from grind_core.extensions.closing import close_extensions
from grind_core.models.endpoint import close_connections
from grind_core.text import one_line, shorten

_NOTE = re.compile(r"\[[A-Z].*\]$")


class _Printer:
    def __init__(self) -> None:
        self.open_line: str | None = None  # the kind of text whose last line is unfinished
        self.has_model = False  # without one, the reply is the results themselves
        self.streamed: set[str] = set()  # the calls whose output was shown as it came

    def show(self, event: Event) -> None:
        if event.type == "text-delta":
            self._stream(event.type, event.text)
        elif event.type == "reasoning" or event.type == "tool-output":
            if sys.stderr.isatty():
                self._stream(event.type, event.text.replace("\r\n", "\n"))
                if event.type == "tool-output":
                    self.streamed.add(event.id)
        elif event.type == "usage":
            self.has_model = True
        elif event.type == "tool-result" and self.has_model:
            # The result, and not the model's word, is what says that something changed.
            failed, colour = (" failed", "red") if event.is_error else ("", "green")
            said = event.output
            if event.id in self.streamed:  # all that is new is Grind's notes on how it ended
                notes = takewhile(_NOTE.match, reversed(said.splitlines()))
                said = " ".join(reversed(list(notes))) or "finished"
            self._aside(f"· {event.name}{failed}: {shorten(one_line(said[:400]), 160)}", colour)
        elif event.type == "subagent":
            if event.state in ("started", "working"):  # its end comes as a result
                self._aside(f"  {event.id}: {shorten(event.text, 140)}", "cyan")
        elif event.type == "notice" or event.type == "error":
            self._aside(event.message, "red" if event.type == "error" else "yellow")
        elif event.type in ("tool-call", "done"):
            self.end_line()

    def end_line(self) -> None:
        if self.open_line:
            typer.echo(err=self.open_line != "text-delta")
        self.open_line = None

    def _stream(self, kind: str, text: str) -> None:
        if self.open_line != kind:
            self.end_line()
        aside = kind != "text-delta"
        typer.echo(paint(text, dim=True) if aside else paint(text), nl=False, err=aside)
        self.open_line = None if text.endswith("\n") else kind

    def _aside(self, text: str, colour: str) -> None:
        self.end_line()
        typer.echo(paint(text, colour), err=True)


async def show_turn(events: AsyncGenerator[Event, None], as_json: bool) -> bool:
    """Whether the turn came to its own end."""
    show, reason = print_json if as_json else _Printer().show, None
    try:
        async with aclosing(events):
            async for event in events:
                if not gc.isenabled():  # the SDK is imported by now, and a turn may last long
                    gc.freeze()
                    gc.enable()
                show(event)
                reason = event.reason if event.type == "done" else None
    finally:
        await close_extensions()
        await close_connections()
    return reason == "end"
