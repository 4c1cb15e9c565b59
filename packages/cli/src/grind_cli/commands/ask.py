import os
import stat
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, at_terminal, warn

if TYPE_CHECKING:
    from grind_core.models.messages import UserMessage

PANEL = "Companion"


def command(
    text: Annotated[list[str] | None, typer.Argument(help="What to say.")] = None,
    continue_: Annotated[
        bool, typer.Option("--continue", "-c", help="Go on with the last conversation.")
    ] = False,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with this conversation.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="provider:model, or offline.")] = None,
    thinking: Annotated[
        str | None, typer.Option(help="auto, off, low, medium, high or a number of tokens.")
    ] = None,
    attach: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A text or an image to send along.")
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Look and propose; change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say one thing to the companion. Piped input is attached."""
    import asyncio

    from grind_cli.turns import show_turn
    from grind_core.agent import run_agent
    from grind_core.agent.choice import OFFLINE, chosen_model
    from grind_core.settings import load_settings
    from grind_core.settings.agent import parse_thinking

    try:
        level = None if thinking is None else parse_thinking(thinking)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--thinking") from None
    message = _message(" ".join(text or ()), attach or [])
    settings, approve = load_settings(model=model), None
    if at_terminal():
        from grind_cli.approval import ask_at_terminal

        approve = ask_at_terminal

    if not as_json and chosen_model(settings) == OFFLINE:
        warn("(offline: no model is connected)")
    with session.vault() as db:
        if continue_ and not resume:
            from grind_core.vault.conversations import latest

            resume = last.id if (last := latest(db)) else None
        events = run_agent(
            message,
            settings=settings,
            db=db,
            conversation=resume,
            thinking=level,
            approve=approve,
            plan=plan,
        )
        ended_well = asyncio.run(show_turn(events, as_json))
    raise typer.Exit(0 if ended_well else 1)


def _message(text: str, files: list[Path]) -> "UserMessage":
    from grind_core.agent.attachments import LARGEST_TEXT, attach_file, attachment
    from grind_core.models.messages import UserMessage

    attached = [attach_file(file) for file in files]
    if _is_piped() and (piped := sys.stdin.buffer.read(LARGEST_TEXT + 1)).strip():
        attached.append(attachment("the piped input", piped))
    if not text.strip() and not attached:
        raise typer.BadParameter('say something, such as: grind ask "what\'s due"')
    return UserMessage(text, tuple(attached))


def _is_piped() -> bool:
    try:
        return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except (AttributeError, OSError, ValueError):  # there is no stdin
        return False
