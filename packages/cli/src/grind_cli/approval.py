"""The approval prompt in a plain terminal. It goes to stderr, so stdout stays the answer."""

import asyncio
import os
import sys
import termios

import typer

from grind_cli.output import paint
from grind_core.tools.approval import Answer, ApprovalRequest

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_ANSWERS = {
    "y": Answer("once"),
    "yes": Answer("once"),
    "c": Answer("conversation"),
    "a": Answer("always"),
    "e": Answer("conversation", all_edits=True),
    "E": Answer("always", all_edits=True),
}


async def ask_at_terminal(request: ApprovalRequest) -> Answer:
    options = _options(request)
    typer.echo("\n".join(["", *describe(request), "", *options.values()]), err=True)
    # Keys typed before the question was shown are no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    while True:
        typer.echo(paint("Allow? ", bold=True), err=True, nl=False)
        typed = (await _line()).strip()
        first, _, reason = typed.partition(" ")
        if first.lower().rstrip(",:") in ("", "n", "no"):
            return Answer("no", reason.strip())
        key = typed if typed == "E" else typed.lower()
        if key in _ANSWERS and key[0] in options:
            return _ANSWERS[key]
        typer.echo(f"Type one of: {', '.join(options)}.", err=True)


def describe(request: ApprovalRequest) -> list[str]:
    who = "" if request.actor == "companion" else f" (for {request.actor})"
    shown_below = request.body and request.kind != "diff"
    subject = "" if shown_below else f" {request.subject}".replace("\n", "\\n")
    lines = [paint(f"{request.tool}{subject}{who}", "yellow", bold=True)]
    # The bar marks the model's text, so that it cannot pass for a line of the prompt.
    for line in request.body.removesuffix("\n").split("\n") if request.body else ():
        colour = _DIFF_COLOURS.get(line[:1]) if request.kind == "diff" else None
        lines.append(paint("│ ", dim=True) + paint(line, colour))
    notes = [*request.notes, f"Asking because: {request.reason}."]
    return lines + [paint(note.replace("\n", "\n  ")) for note in notes]


def _options(request: ApprovalRequest) -> dict[str, str]:
    options = {"y": "yes, once"}
    if request.rules:
        rules = ", ".join(request.rules).replace("\n", "\\n")
        options |= {
            "c": f"for this conversation: {rules}",
            "a": "the same, always in this workspace",
        }
    if request.offers_all_edits:
        options |= {
            "e": "all edits in the workspace, for this conversation",
            "E": "the same, always",
        }
    options["n"] = "no; add a reason after it if you like"
    return {key: f"  {paint(key, bold=True)}  {paint(text)}" for key, text in options.items()}


async def _line() -> str:
    """Wait on the event loop, since a thread stuck in `input()` would outlive Ctrl+C."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return os.read(sys.stdin.fileno(), 4096).decode("utf-8", "replace")
