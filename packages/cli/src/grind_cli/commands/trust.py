import shlex
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from grind_cli import session, trust_grants, trust_rules
from grind_cli.output import AsJson, at_terminal, paint, print_json, say, warn
from grind_cli.trust_grants import Yes, confirm, report
from grind_core.actions.turn import load_calendar
from grind_core.errors import GrindError
from grind_core.text import one_line, shorten
from grind_core.trust.levels import LADDER, SOVEREIGN, level_of, unlocked_between
from grind_core.trust.workspace import workspace_at
from grind_core.vault import trust

PANEL = "Companion"
_LEVELS = {
    name: level.number for level in LADDER for name in (str(level.number), level.name.lower())
}
_COLOURS = {"approved": "green", "denied": "red", "refused": "red", "changed": "yellow"}


class _LevelOrCommand(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        first = next((word for word in args if not word.startswith("-")), "")
        is_level = first.isdigit() or first.lower() in _LEVELS
        return super().parse_args(ctx, ["level", *args] if is_level else args)


command = typer.Typer(cls=_LevelOrCommand, add_completion=False)


@command.callback(invoke_without_command=True, subcommand_metavar="[LEVEL | COMMAND]")
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """See or change what the companion may do: `grind trust 2`."""
    if context.invoked_subcommand:
        return
    from grind_core.actions.track_record import track_record

    workspace = workspace_at()
    with session.vault() as db:
        current, (tally, suggestions) = trust.trust_level(db), track_record(db, workspace)
    if as_json:
        state = {"level": current, "name": level_of(current).name, "workspace": workspace}
        print_json(state | {"ladder": LADDER, "record": tally, "suggestions": suggestions})
        return
    for number, name, unlocks in LADDER:
        line = f"{'▸' if number == current else ' '} {number} {name:<10}{unlocks}"
        say(
            paint(line, "green", bold=True)
            if number == current
            else paint(line, dim=number > current)
        )
    say(
        "",
        paint(f"Workspace: {workspace}"),
        f"Record: {tally.allowed:,} allowed, {tally.approved:,} approved, {tally.denied:,} denied, "
        f"{tally.refused:,} refused, {tally.undone:,} undone",
    )
    for because, rule, higher in suggestions:
        words = f"allow {shlex.quote(rule)}" if rule else higher
        say("", paint(because), paint(f"  If you wish: grind trust {words}", "cyan"))


@command.command()
def level(
    wanted: Annotated[str, typer.Argument(metavar="LEVEL", help="1 to 4, or its name.")],
    yes: Yes = False,
    network: Annotated[
        bool, typer.Option("--network", help="Also give unasked commands here the network.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Raise or lower trust. `grind trust 2` is short for this."""
    number = _LEVELS.get(wanted.lower())
    if not number:
        raise GrindError(f"There is no trust level {wanted}. Choose 1, 2, 3 or 4.")
    online = trust.Grant(str(workspace_at()), "network", "")
    with session.vault() as db:
        unlocked = unlocked_between(trust.trust_level(db), number)
        for each in unlocked:
            warn(f"Level {each} lets the companion {each.unlocks}.")
        if unlocked and number >= 3:
            from grind_core.trust.sandbox import sandbox_report

            warn(sandbox_report().detail)
        if unlocked:
            confirm(f"Raise trust to {level_of(number)}?", yes)
        if unlocked and number == SOVEREIGN and not network and online not in trust.grants(db):
            offer = f"Commands that run unasked in {online.workspace} have no network."
            if at_terminal() and not yes:
                network = typer.confirm(paint(f"{offer} Give it to them?"), err=True)
            else:
                warn(f"{offer} `grind trust network on` gives it to them.")
        before = trust.set_trust_level(db, number)
        if network:
            trust.set_grant(db, online, True)
    state = {"level": number, "name": level_of(number).name, "was": before}
    report(state, f"Trust is {level_of(number)}.", as_json)


@command.command()
def log(
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many entries.")] = 30,
    everything: Annotated[bool, typer.Option("--all", help="Allowed game calls too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Each change of trust and each decision, newest first."""
    with session.vault() as db:
        entries = trust.trust_log(db, limit, game_calls=everything)
    if as_json:
        print_json(entries)
        return
    local = load_calendar().local
    for entry in entries:
        what = shorten(f"{entry.tool} {entry.subject}".strip().replace("\n", "\\n"), 200)
        outcome = paint(f"{entry.outcome:<8}", _COLOURS.get(entry.outcome))
        who = "" if entry.actor in ("user", "companion") else f" [{entry.actor}]"
        say(f"{local(entry.at):%Y-%m-%d %H:%M}  {outcome}  {paint(what + who)}")
        if entry.outcome in ("refused", "denied") and entry.reason:
            say(paint(f"{'':28}{shorten(one_line(entry.reason), 200)}", dim=True))
    if not entries:
        say("Nothing has been logged yet.")


@command.command()
def changes(
    undo: Annotated[int | None, typer.Option(min=1, max=2**62, help="Undo this change.")] = None,
    keep: Annotated[
        int | None, typer.Option(min=1, max=2**62, help="Let `grind undo` pass over this change.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """The companion's changes to files that can still be undone."""
    from grind_core.actions import file_undo

    if undo and keep:
        raise typer.BadParameter("Give --undo or --keep, not both.")
    with session.vault() as db:
        if undo:
            change = file_undo.undo_file_change(db, undo)
            report(change, f"{'Removed' if change.created else 'Restored'} {change.path}", as_json)
        elif keep:
            change = file_undo.keep_file_change(db, keep)
            report(change, f"Kept the change to {change.path}", as_json)
        else:
            found, local = file_undo.file_changes(db, 100), load_calendar().local
            lines = [
                f"{c.id:>4}  {local(c.at):%Y-%m-%d %H:%M}  "
                f"{'created' if c.created else 'changed'} {c.path}"
                for c in found
            ]
            report(found, "\n".join(lines) or "No file changes to undo.", as_json)


command.command()(trust_rules.rules)
command.command()(trust_rules.allow)
command.command()(trust_rules.revoke)
command.command("import")(trust_rules.import_rules)
command.command()(trust_grants.folder)
command.command()(trust_grants.network)
command.command()(trust_grants.unsandboxed)
