"""Printing: results to stdout, messages to stderr, colour only where it is wanted."""

import json
import os
import sys
from typing import Annotated, Any

import typer

from grind_core.jsonable import jsonable
from grind_core.text import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def paint(text: str, colour: str | None = None, **style: Any) -> str:
    """Anyone's text, made safe for a terminal, and styled unless NO_COLOR is set."""
    safe = printable(text)
    wanted = (colour or style) and not os.environ.get("NO_COLOR")
    return typer.style(safe, fg=colour, **style) if wanted else safe


def say(*lines: str) -> None:
    """Print lines whose variable parts came through `paint`. A pipe gets no colour."""
    typer.echo("\n".join(lines))


def warn(message: str) -> None:
    typer.echo(printable(message), err=True)


def json_text(value: object) -> str:
    return json.dumps(jsonable(value))


def print_json(value: object) -> None:
    typer.echo(json_text(value))


def is_bare(context: typer.Context, as_json: bool) -> bool:
    """Whether a group was named with no subcommand, so that its --json is its own to obey."""
    if context.invoked_subcommand and as_json:
        command = f"{context.command_path} {context.invoked_subcommand}"
        context.fail(f"Put --json after the command: {command} --json")
    return not context.invoked_subcommand


def at_terminal() -> bool:
    """Whether there is someone to answer a prompt."""
    return sys.stdin.isatty() and sys.stderr.isatty()
