from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.waiting import still_working
from grind_core.errors import GrindError

PANEL = "Automate"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")


@command.callback(invoke_without_command=True)
def daemon(context: typer.Context, as_json: AsJson = False) -> None:
    """The background process for reminders, rules and delegated quests."""
    if not context.invoked_subcommand:
        status(as_json)


@command.command()
def start(
    foreground: Annotated[
        bool, typer.Option("--foreground", help="Stay in this terminal.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start the daemon, unless it is running."""
    import gc

    from grind_core.forge import daemon
    from grind_core.forge.locks import daemon_pid
    from grind_core.settings import load_settings

    load_settings()  # a fault in them is better told here than in the log
    with session.vault() as db:
        if foreground:
            gc.enable()
            return daemon.serve(db.path)
        running = daemon_pid(db)
        with still_working("Starting"):
            pid = running or daemon.start(db)
    said = f"The daemon {'is already running' if running else 'started'}, as process {pid}."
    return print_json({"running": True, "pid": pid}) if as_json else say(said)


@command.command()
def stop(as_json: AsJson = False) -> None:
    """Stop it, and any command that it is running. Delegated goals go on at the next start."""
    from grind_core.forge import daemon

    with session.vault() as db, still_working("Stopping"):
        said = "The daemon stopped." if daemon.stop(db) else "The daemon is not running."
    print_json({"running": False, "pid": None}) if as_json else say(said)


@command.command()
def status(as_json: AsJson = False) -> None:
    """Whether it runs, what it has to do and what is wrong."""
    from grind_core.forge.health import problems, workload
    from grind_core.forge.locks import daemon_pid
    from grind_core.forge.service import service_path
    from grind_core.settings import load_settings
    from grind_core.text import counted

    with session.vault() as db:
        pid, load, wrong = daemon_pid(db), workload(db), problems(db)
    try:
        load_settings()
    except GrindError as error:
        wrong.append(str(error))
    installed = service_path().exists()
    if as_json:
        counts = {f"{name}s": count for name, count in load.items()}
        state = {"running": bool(pid), "pid": pid, "installed": installed, "problems": wrong}
        return print_json(state | counts)
    return say(
        (f"Running, as process {pid}." if pid else "Not running.")
        + " It starts at login." * installed,
        ", ".join(counted(count, name) for name, count in load.items()),
        *(paint(problem, "yellow") for problem in wrong),
    )


@command.command()
def logs(
    lines: Annotated[
        int, typer.Option("--lines", "-n", min=1, max=100_000, metavar="N", help="How many.")
    ] = 40,
    as_json: AsJson = False,
) -> None:
    """The end of its log: what fired, and what could not be sent or read."""
    from grind_core.forge.journal import last_lines

    with session.vault() as db:
        found = last_lines(db, lines)
    print_json(found) if as_json else say(*map(paint, found or ["The log is empty."]))


@command.command()
def install(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Start it now and at each login, as a systemd user unit or a launchd agent."""
    from grind_core.forge import daemon, service

    with session.vault() as db:
        if dry_run:
            path, text = service.service_path(), service.service_text(db)
            return print_json({"file": path, "text": text}) if as_json else say(paint(text))
        was_running = daemon.stop(db)
        try:
            path = service.install(db)
        except Exception:
            if was_running:
                daemon.start(db)
            raise
    if as_json:
        return print_json({"installed": True, "file": path})
    return say(
        paint(f"Installed {path}, and started the daemon."),
        "It does not see your shell's variables: store keys with `grind secret set`.",
    )


@command.command()
def uninstall(as_json: AsJson = False) -> None:
    """Stop it, and do not start it at login again."""
    from grind_core.forge import service

    path = service.uninstall()
    print_json({"installed": False, "file": path}) if as_json else say(paint(f"Removed {path}."))
