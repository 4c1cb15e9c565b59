from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grind_cli import session
from grind_cli.output import AsJson, at_terminal, paint, print_json, say
from grind_cli.waiting import still_working
from grind_core.errors import GrindError
from grind_core.text import counted

if TYPE_CHECKING:
    from grind_core.vault.conversations import ConversationRow

PANEL = "Companion"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")
Id = Annotated[str, typer.Argument(help="Its id, or the start of it.")]
Limit = Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to show.")]


@command.callback(invoke_without_command=True)
def conversations(context: typer.Context, as_json: AsJson = False) -> None:
    """List, search, export or delete your conversations."""
    if context.invoked_subcommand is None:
        list_(as_json=as_json)


@command.command("list")
def list_(limit: Limit = 20, as_json: AsJson = False) -> None:
    """The latest first."""
    from grind_core.vault.conversations import recent

    with session.vault() as db:
        rows = recent(db, limit)
    if as_json:
        return print_json([_record(row) for row in rows])
    return say(*_lines(rows) or ["No conversations yet. Start one with `grind chat`."])


@command.command()
def search(words: list[str], limit: Limit = 20, as_json: AsJson = False) -> None:
    """Find conversations by words in their title or messages."""
    from grind_core.vault import conversations

    with session.vault() as db:
        hits = conversations.search(db, " ".join(words), limit)
    if as_json:
        return print_json([_record(hit.conversation) | {"excerpt": hit.excerpt} for hit in hits])
    found = zip(_lines([hit.conversation for hit in hits]), hits, strict=True)
    lines = [f"{line}\n    {paint(hit.excerpt, dim=True)}" for line, hit in found]
    return say(*lines or ["No conversation has all of those words."])


@command.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Print a conversation as Markdown."""
    from grind_core.agent import archive
    from grind_core.jsonable import jsonable

    with session.vault() as db:
        if not as_json:
            return say(paint(archive.export_markdown(db, id).rstrip()))
        items = archive.transcript(db, id, limit=-1).items
        entries = [{"at": item.at, **jsonable(item.what)} for item in items]
        return print_json(_record(archive.find(db, id)) | {"entries": entries})


@command.command()
def export(
    id: Id,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file. Without it, print.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Save a conversation as Markdown."""
    from grind_core.agent import archive

    if not output:
        return show(id, as_json)
    with session.vault() as db:
        archive.save_markdown(db, id, output)
    return print_json({"file": output}) if as_json else say(paint(f"Saved to {output}."))


@command.command()
def rename(id: Id, title: list[str], as_json: AsJson = False) -> None:
    """Give a conversation a title of your own."""
    from grind_core.agent import archive

    with session.vault() as db:
        row = archive.rename(db, id, " ".join(title))
    return print_json(_record(row)) if as_json else say(*_lines([row]))


@command.command()
def compact(id: Id, as_json: AsJson = False) -> None:
    """Summarise a conversation now, to make room. Nothing is deleted."""
    import asyncio

    from grind_cli.turns import show_turn
    from grind_core.agent import compact_conversation
    from grind_core.settings import load_settings

    with session.vault() as db:
        events = compact_conversation(id, settings=load_settings(), db=db)
        raise typer.Exit(0 if asyncio.run(show_turn(events, as_json)) else 1)


@command.command()
def delete(
    id: Id,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a conversation's text from the vault, for good."""
    from grind_core.agent import archive
    from grind_core.settings import load_settings

    with session.vault() as db:
        row = archive.find(db, id)
        if not yes and not at_terminal():
            raise GrindError("Deleting a conversation cannot be undone. Add --yes to go ahead.")
        if not yes:
            typer.confirm(paint(f'Delete "{row.title}" for good?'), abort=True, err=True)
        with still_working("Erasing"):
            erased = archive.delete(db, row.id, load_settings().backup_days)
    if as_json:
        return print_json({"deleted": row.id, **erased._asdict()})
    return say(f"Deleted conversation {row.id}. {erased.note}")


def _record(row: "ConversationRow") -> dict[str, Any]:
    shown = ("id", "title", "actor", "started", "updated", "messages", "model")
    return {name: getattr(row, name) for name in shown}


def _lines(rows: "list[ConversationRow]") -> list[str]:
    from grind_core.actions.turn import load_calendar

    local = load_calendar().local
    return [
        f"{paint(row.id, 'cyan')}  {local(row.updated):%Y-%m-%d %H:%M}  "
        f"{paint(row.title or '(untitled)')}  {paint(counted(row.messages, 'message'), dim=True)}"
        for row in rows
    ]
