import sys
from typing import Annotated

import typer

from grind_cli import session
from grind_core.errors import GrindError

PANEL = "Companion"


def command(
    id: Annotated[
        str | None, typer.Argument(metavar="ID", help="With --resume: which conversation.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Start a new conversation.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Open conversation ID, or choose from a list.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="provider:model, or offline.")] = None,
) -> None:
    """Open the full-screen app. It goes on with your last conversation."""
    if new and (resume or id):
        raise typer.BadParameter("give --new or --resume, not both")
    if id and not resume:
        raise typer.BadParameter('an ID goes with --resume. To send one message: grind ask "…"')
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GrindError('grind chat needs a terminal. From a script or a pipe, use: grind ask "…"')

    from grind_core.trust.workspace import workspace_at
    from grind_core.vault import conversations
    from grind_tui.app import GrindApp
    from grind_tui.session import Session

    if model:
        from grind_core.agent.choice import model_name

        model = model_name(model)
    with session.vault() as db:
        opened = conversations.find(db, id) if id else conversations.latest(db)
        app = GrindApp(
            Session(db, workspace_at(), model=model),
            opened.id if opened and not new else None,
            choose=resume and not id,
            does_daemon_work=True,
        )
        app.run()
    raise typer.Exit(app.return_code or 0)
