import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say
from grind_cli.waiting import still_working
from grind_core.errors import GrindError
from grind_core.home import config_path, vault_path

if TYPE_CHECKING:
    from grind_core.exchange.checkup import Finding

PANEL = "Your data"
MODEL_SECONDS = 30
MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


def command(
    mend: Annotated[
        bool, typer.Option("--mend", help="Rebuild totals that do not follow from the facts.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the vault, its backups, the settings, the model and the sandbox."""
    findings: list[Finding] = []
    # A new check is one more entry: something that yields findings.
    checks = {"vault": lambda: _vault(mend), "settings": _settings, "sandbox": _sandbox}
    for name, check in checks.items():
        with still_working(f"Checking the {name}"):
            found = list(_guarded(name, check))
        findings += found
        for finding in () if as_json else found:
            _show(finding)
    is_well = all(finding.state != "problem" for finding in findings)
    if as_json:
        print_json({"ok": is_well, "checks": findings})
    raise typer.Exit(0 if is_well else 1)


def _guarded(name: str, check: Callable[[], Iterable["Finding"]]) -> Iterator["Finding"]:
    """A refusal says its own cure, and stops no other check."""
    from grind_core.exchange.checkup import Finding
    from grind_core.vault.connection import explain

    try:
        yield from check()
    except (GrindError, OSError) as error:
        yield Finding(name, "problem", str(error))
    except sqlite3.DatabaseError as error:
        yield Finding(name, "problem", str(explain(error, vault_path())))


def _show(finding: "Finding") -> None:
    say(f"{paint(*MARKS[finding.state])} {finding.check:<9} {paint(finding.detail)}")
    if finding.cure:
        say(f"{'':<12}{paint(finding.cure, dim=True)}")


def _vault(mend: bool) -> Iterator["Finding"]:
    from grind_core.exchange import checkup
    from grind_core.forge.health import problems
    from grind_core.vault import open_vault

    with open_vault(clock=session.clock) as db:
        yield from checkup.check_vault(db, mend)
        yield from checkup.check_backups(db)
        yield from checkup.check_sync(db)
        yield from (checkup.Finding("forge", "warning", problem) for problem in problems(db))


def _settings() -> Iterator["Finding"]:
    from grind_core.actions.turn import load_calendar
    from grind_core.exchange.checkup import Finding
    from grind_core.settings import load_settings

    load_calendar()
    load_settings()
    path = config_path()
    yield Finding("settings", "ok", f"{path} is valid." if path.exists() else "All are defaults.")
    yield from _guarded("model", _model)
    yield from _guarded("extensions", _extensions)


def _extensions() -> Iterator["Finding"]:
    from grind_core.exchange.checkup import Finding
    from grind_core.extensions.catalog import load_catalog
    from grind_core.extensions.inventory import missing_for
    from grind_core.settings import load_settings
    from grind_core.trust.workspace import workspace_at
    from grind_core.vault import open_vault

    with open_vault(clock=session.clock) as db:
        catalog = load_catalog(db, load_settings(), workspace_at())
    problems = [*catalog.problems, *missing_for(catalog)]
    for problem in problems:
        if problem in catalog.unguarded:
            yield Finding("extensions", "problem", problem, "No turn starts until this is settled.")
        else:
            yield Finding("extensions", "warning", problem)
    if not problems:
        cure = "`grind mcp list --check` tries the servers." if catalog.servers else ""
        yield Finding("extensions", "ok", "Each can be read. None was started.", cure)


def _model() -> Iterator["Finding"]:
    import asyncio

    from grind_core.agent.choice import OFFLINE, chosen_model
    from grind_core.agent.connecting import check_model
    from grind_core.exchange.checkup import Finding
    from grind_core.models.endpoint import close_connections
    from grind_core.models.failures import ModelError
    from grind_core.settings import load_settings

    settings = load_settings()
    name = chosen_model(settings)

    async def ask() -> None:
        try:
            await asyncio.wait_for(check_model(name, settings), MODEL_SECONDS)
        finally:
            await close_connections()

    if name == OFFLINE:
        yield Finding(
            "model",
            "ok",
            "None: the companion takes plain commands only.",
            "`grind setup` connects one.",
        )
        return
    try:
        asyncio.run(ask())
    except (ModelError, TimeoutError) as error:
        detail = f"{name}: {str(error) or f'no answer in {MODEL_SECONDS} seconds'}"
        yield Finding(
            "model",
            "problem",
            detail,
            "`grind setup` checks and stores another key, address or model.",
        )
    else:
        yield Finding("model", "ok", f"{name} answers.")


def _sandbox() -> Iterator["Finding"]:
    from grind_core.exchange.checkup import Finding
    from grind_core.trust.sandbox import sandbox_report

    report = sandbox_report()
    cure = (
        "It matters from trust level 3 on. On Linux, install bubblewrap and allow user namespaces."
    )
    if report.in_force:
        yield Finding("sandbox", "ok", report.detail)
    else:
        yield Finding("sandbox", "warning", report.detail, cure)
