from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.waiting import still_working

if TYPE_CHECKING:
    from grind_core.actions.turn import Look
    from grind_core.vault import Vault
    from grind_core.vault.memories import Memory

PANEL = "Companion"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")
Expires = Annotated[str | None, typer.Option(metavar="DAY", help="Its last day, or never.")]
Hours = Annotated[str | None, typer.Option(help="When it applies, such as 22:00-06:00, or always.")]


class Kind(StrEnum):
    fact = "fact"
    preference = "preference"
    instruction = "instruction"


@command.callback(invoke_without_command=True)
def memory(context: typer.Context, as_json: AsJson = False) -> None:
    """See, edit and forget what the companion remembers."""
    if context.invoked_subcommand is None:
        list_(as_json=as_json)


@command.command("list")
def list_(
    words: Annotated[list[str] | None, typer.Argument(help="Words to search for.")] = None,
    as_json: AsJson = False,
) -> None:
    """Each memory and where it came from, pinned ones first."""
    from grind_core.vault import memories

    with session.vault() as db:
        found = memories.search(db, " ".join(words), limit=50) if words else memories.listed(db)
        if as_json:
            return print_json(found)
        nothing = "No memory matches." if words else "Nothing yet. Try `grind memory add TEXT`."
        return say(*_lines(db, found) or [nothing])


@command.command()
def add(
    text: list[str],
    kind: Annotated[Kind, typer.Option(help="An instruction is pinned.")] = Kind.fact,
    pin: Annotated[bool, typer.Option("--pin", help="Keep it always in view.")] = False,
    expires: Expires = None,
    hours: Hours = None,
    workspace: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, resolve_path=True, help="Where it applies."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Remember a fact, a preference or a standing instruction."""
    from grind_core.actions.memory import draft, remember
    from grind_core.settings import load_settings

    with session.vault() as db:
        seen, wording = _look(db), " ".join(text)
        new = draft(
            seen, wording, kind.value, pinned=pin, expires=expires, workspace=workspace, hours=hours
        )
        _show(db, remember(seen, new, load_settings().pinned_tokens), as_json)


@command.command()
def edit(
    id: int,
    text: Annotated[list[str] | None, typer.Argument(help="Its new wording.")] = None,
    expires: Expires = None,
    hours: Hours = None,
    as_json: AsJson = False,
) -> None:
    """Change a memory's wording, expiry or hours."""
    if not (text or expires or hours):
        raise typer.BadParameter("give the new wording, --expires or --hours")
    _edit(id, as_json, text=" ".join(text) if text else None, expires=expires, hours=hours)


@command.command()
def pin(id: int, as_json: AsJson = False) -> None:
    """Keep a memory always in the companion's view."""
    _edit(id, as_json, pinned=True)


@command.command()
def unpin(id: int, as_json: AsJson = False) -> None:
    """Leave a memory to be recalled when it is needed."""
    _edit(id, as_json, pinned=False)


@command.command()
def forget(id: int, as_json: AsJson = False) -> None:
    """Remove a memory's text from the vault, for good."""
    from grind_core.actions import memory
    from grind_core.settings import load_settings
    from grind_core.vault import memories

    with session.vault() as db, still_working("Erasing"):
        source = memories.get(db, id).conversation
        erased = memory.forget(db, id, load_settings().backup_days)
    if as_json:
        return print_json({"forgotten": id, "conversation": source, **erased._asdict()})
    say(f"Forgot memory {id}. {erased.note}")
    if source:
        say(f"Its conversation may say it in other words: `grind conversations delete {source}`.")
    return None


def _edit(id: int, as_json: bool, **changes: Any) -> None:
    from grind_core.actions import memory
    from grind_core.settings import load_settings

    with session.vault() as db:
        with still_working("Erasing the old wording"):
            edited = memory.edit(_look(db), id, load_settings().pinned_tokens, **changes)
        _show(db, edited, as_json)


def _look(db: "Vault") -> "Look":
    from grind_core.actions.turn import Look, load_calendar

    return Look(db, load_calendar())


def _show(db: "Vault", memory: "Memory", as_json: bool) -> None:
    return print_json(memory) if as_json else say(*_lines(db, [memory]))


def _lines(db: "Vault", found: "list[Memory]") -> list[str]:
    from grind_core.actions.memory import is_expired, origin

    seen, lines = _look(db), []
    for memory in found:
        until = f"until {memory.expires}" if memory.expires else None
        notes = [
            f"pinned {memory.kind}" if memory.pinned else memory.kind,
            memory.hours,
            memory.workspace and f"in {memory.workspace}",
            "expired" if is_expired(memory, seen.today) else until,
            origin(memory, seen),
        ]
        lines.append(f"{paint(f'{memory.id:>4}', 'cyan')}  {paint(memory.text)}")
        lines.append(paint(f"      {' · '.join(filter(None, notes))}", dim=True))
    return lines
