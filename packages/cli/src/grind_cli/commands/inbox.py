from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli import session
from grind_cli.automating import start_work
from grind_cli.output import AsJson, at_terminal, paint, print_json, say

if TYPE_CHECKING:
    from grind_core.tools.approval import Answer

PANEL = "Automate"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")
Id = Annotated[int, typer.Argument(metavar="QUESTION", help="Its number in `grind inbox list`.")]


@command.callback(invoke_without_command=True)
def inbox(context: typer.Context, as_json: AsJson = False) -> None:
    """Approvals that background work is waiting for. At a terminal it asks them, one by one."""
    if context.invoked_subcommand:
        return
    if as_json or not at_terminal():
        list_(as_json)
        return
    import asyncio

    from grind_cli.approval import ask_at_terminal
    from grind_core.forge.inbox import request_of
    from grind_core.vault.inbox import open_questions

    with session.vault() as db:
        waiting = open_questions(db)
    for question in waiting:
        heading = f"Question {question.id}: {question.source}. Ctrl+C leaves it waiting."
        say(paint(heading, bold=True))
        _answer(question.id, asyncio.run(ask_at_terminal(request_of(question))), False)
    if not waiting:
        list_()


@command.command("list")
def list_(as_json: AsJson = False) -> None:
    """Each question in full, without asking it."""
    from grind_core.vault.inbox import open_questions

    with session.vault() as db:
        waiting = open_questions(db)
    if as_json:
        print_json([q.request | {"id": q.id, "at": q.at, "source": q.source} for q in waiting])
    elif not waiting:
        say("Nothing is waiting.")
    else:
        from grind_cli.approval import describe
        from grind_core.forge.inbox import request_of

        for question in waiting:
            heading = paint(f"Question {question.id}: {question.source}", bold=True)
            say(heading, *describe(request_of(question)), "")
        say("Answer with `grind inbox yes N` or `grind inbox no N [REASON]`.")


@command.command()
def yes(
    question: Id,
    always: Annotated[
        bool, typer.Option("--always", help="Approve the same from now on, in that folder.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Approve it. The work goes on."""
    from grind_core.tools.approval import Answer

    _answer(question, Answer("always" if always else "once"), as_json)


@command.command()
def no(
    question: Id,
    reason: Annotated[
        list[str] | None, typer.Argument(metavar="[REASON]", help="For the companion.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Refuse it. The work goes on without."""
    from grind_core.tools.approval import Answer

    _answer(question, Answer("no", " ".join(reason or ())), as_json)


def _answer(id: int, given: "Answer", as_json: bool) -> None:
    from grind_core.forge.inbox import answer

    with session.vault() as db:
        answer(db, id, given)
        start_work(db)
    said = f"Question {id} is {'refused' if given.choice == 'no' else 'approved'}."
    print_json({"id": id, "answer": given.choice}) if as_json else say(said)
