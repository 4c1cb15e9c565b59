from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grind_cli import session
from grind_cli.automating import mention_daemon, present
from grind_cli.output import AsJson, paint, print_json, say, warn
from grind_cli.playing import show
from grind_cli.waiting import still_working

if TYPE_CHECKING:
    from grind_core.actions.turn import Look
    from grind_core.vault.rules import Firing, Rule

PANEL = "Automate"
command = typer.Typer(add_completion=False, rich_markup_mode="markdown")
Id = Annotated[int, typer.Argument(metavar="RULE", help="Its number in `grind forge list`.")]


def _option(metavar: str, help: str, panel: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel)


@command.callback(invoke_without_command=True)
def forge(context: typer.Context, as_json: AsJson = False) -> None:
    """Rules: when this happens, do that."""
    if not context.invoked_subcommand:
        list_(as_json)


@command.command("add")
def add_rule(
    at: Annotated[
        str | None, _option("SCHEDULE", '"every weekday at 7am", or cron.', "When")
    ] = None,
    commit: Annotated[str | None, _option("REPO", "You commit there.", "When")] = None,
    file: Annotated[
        str | None, _option("PATH", "A file, folder or pattern changes.", "When")
    ] = None,
    process: Annotated[str | None, _option("NAME", "A program is running.", "When")] = None,
    event: Annotated[
        str | None,
        _option(
            "EVENT",
            "completed, logged, added, timer-started, timer-stopped, level-up or achievement.",
            "When",
        ),
    ] = None,
    matching: Annotated[
        str, _option("TEXT", "Only if the commit's subject or the event's title has this.", "When")
    ] = "",
    lasting: Annotated[
        str, _option("DURATION", "With --process: how long it must have run.", "When")
    ] = "",
    grace: Annotated[
        str, _option("DURATION", "With --at: how late it may still fire. Default: 2h.", "When")
    ] = "",
    complete: Annotated[str | None, _option("QUEST", "Complete a quest.", "Do")] = None,
    log: Annotated[
        str | None, _option("TEXT", "Log an activity. `{what}` is the cause.", "Do")
    ] = None,
    add: Annotated[str | None, _option("TEXT", "Add a quest.", "Do")] = None,
    notify: Annotated[str | None, _option("TEXT", "Tell you. `{what}` is the cause.", "Do")] = None,
    run: Annotated[
        str | None,
        _option("COMMAND", "Run it in this folder, sandboxed. Needs trust level 3.", "Do"),
    ] = None,
    ask: Annotated[
        str | None, _option("TEXT", "Ask the companion, and send you its answer.", "Do")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a rule of one trigger (When) and one action (Do).

    For example: `grind forge add --commit . --complete "write code"`.
    """
    from grind_core.actions import rules
    from grind_core.trust.workspace import workspace_at
    from grind_core.vault.trust import trust_level

    triggers = dict(zip(rules.TRIGGERS, (at, commit, file, process, event), strict=True))
    actions = dict(zip(rules.ACTIONS, (complete, log, add, notify, run, ask), strict=True))
    trigger, watch = _only(triggers, "trigger: --at, --commit, --file, --process or --event")
    action, task = _only(actions, "action: --complete, --log, --add, --notify, --run or --ask")
    if trigger in ("commit", "file"):  # the user's paths start from here, even in the home folder
        if not watch.strip():
            raise typer.BadParameter("Give a path. This folder is `.`", param_hint=f"--{trigger}")
        watch = str(rules.watched_path(watch, Path.cwd()))
    new = rules.NewRule(trigger, watch, action, task, matching, lasting, grace)
    with present() as seen:
        level = trust_level(seen.db)
        rule = rules.understood(
            seen, new, workspace_at(), author="user", ceiling=level, approved=True
        )
        _admit(seen, rule)
        _show(seen, rules.save_rule(seen.db, rule), as_json)
        mention_daemon(seen.db, "rules run only with `grind chat` open or on `grind forge tick`")


@command.command("list")
def list_(as_json: AsJson = False) -> None:
    """Your rules."""
    from grind_core.display.rules import rule_data, rule_lines
    from grind_core.vault.rules import rules

    with present() as seen:
        found = rules.all(seen.db)
        if as_json:
            print_json([rule_data(rule, seen) for rule in found])
        elif found:
            show([line for rule in found for line in rule_lines(rule, seen)])
        else:
            say('No rules. Try: grind forge add --commit . --complete "write code"')


@command.command()
def test(rule: Id, as_json: AsJson = False) -> None:
    """Say what a rule sees now and what it would do. Nothing changes."""
    from grind_core.actions.rules import find_rule
    from grind_core.forge.rehearsal import rehearse
    from grind_core.settings import load_settings

    with present() as seen:
        found = find_rule(seen.db, rule)
        trial = rehearse(seen, load_settings(), found)
        if as_json:
            print_json(trial)
        else:
            _show(seen, found, False)
            say(paint(f"Trigger: {trial.trigger}"), paint(f"Action: {trial.action}"))
    raise typer.Exit(0 if trial.works else 1)


@command.command("run")
def run_now(rule: Id, as_json: AsJson = False) -> None:
    """Fire a rule by hand. It earns no verified bonus, and its schedule stays as it is."""
    import gc

    from grind_core.actions.rules import find_rule
    from grind_core.forge.firing import fire_by_hand
    from grind_core.forge.jobs import rule_job
    from grind_core.forge.worker import do_job
    from grind_core.settings import load_settings
    from grind_core.vault.rules import firings

    gc.enable()
    with present() as seen:
        firing = fire_by_hand(seen, find_rule(seen.db, rule))
        if firing.status == "queued":
            with still_working("Running"):
                do_job(seen.db, load_settings(), rule_job(rule))
        firing = firings.get(seen.db, firing.id) or firing
        _show_firings(seen, [firing], as_json, whole=True)
    raise typer.Exit(firing.status == "failed")


@command.command()
def pause(rule: Id, as_json: AsJson = False) -> None:
    """Turn a rule off."""
    from grind_core.actions.rules import find_rule, switch_off

    with present() as seen:
        _show(seen, switch_off(seen.db, find_rule(seen.db, rule)), as_json)


@command.command()
def resume(rule: Id, as_json: AsJson = False) -> None:
    """Turn a rule on. What happened meanwhile does not set it off."""
    from grind_core.actions.rules import find_rule, resume_rule

    with present() as seen:
        _show(seen, resume_rule(seen, find_rule(seen.db, rule)), as_json)


@command.command()
def remove(rule: Id, as_json: AsJson = False) -> None:
    """Delete a rule and its log."""
    from grind_core.actions.rules import find_rule, remove_rule

    with present() as seen:
        remove_rule(seen.db, find_rule(seen.db, rule))
    print_json({"id": rule, "status": "removed"}) if as_json else say(f"Removed rule {rule}.")


@command.command("log")
def log_(
    rule: Annotated[
        int | None, typer.Argument(metavar="[RULE]", help="Only this rule, with its whole output.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many.")] = 20,
    as_json: AsJson = False,
) -> None:
    """When rules fired, and what came of it."""
    from grind_core.actions.rules import find_rule
    from grind_core.vault.rules import latest_firings

    with present() as seen:
        id = None if rule is None else find_rule(seen.db, rule).id
        _show_firings(seen, latest_firings(seen.db, id, limit)[::-1], as_json, whole=bool(id))


@command.command()
def tick(as_json: AsJson = False) -> None:
    """Do the daemon's work once, and print nothing. For cron, in place of the daemon."""
    import gc

    from grind_core.forge.engine import tick_and_work
    from grind_core.settings import load_settings

    gc.enable()
    with session.vault() as db, still_working():
        done = tick_and_work(db, load_settings())
    if as_json:
        print_json({"jobs": [job.kind for job in done]})


def _only(options: dict[str, str | None], what: str) -> tuple[str, str]:
    given = [(name, value) for name, value in options.items() if value is not None]
    if len(given) != 1:
        raise typer.BadParameter(f"Give one {what}.")
    return given[0]


def _admit(seen: "Look", rule: "Rule") -> None:
    if rule.action == "run":
        import asyncio

        from grind_core.settings import load_settings
        from grind_core.tools.stored_commands import admit_typed

        asyncio.run(admit_typed(seen.db, load_settings(), rule.task, Path(rule.workspace)))
    elif rule.action == "ask":
        from grind_core.agent.choice import OFFLINE, chosen_model
        from grind_core.settings import load_settings

        if chosen_model(load_settings()) == OFFLINE:
            warn("No model is connected, so the rule will fail. `grind setup` connects one.")


def _show(seen: "Look", rule: "Rule", as_json: bool) -> None:
    from grind_core.display.rules import rule_data, rule_lines

    print_json(rule_data(rule, seen)) if as_json else show(rule_lines(rule, seen))


def _show_firings(seen: "Look", found: list["Firing"], as_json: bool, *, whole: bool) -> None:
    from grind_core.display.rules import firing_data, firing_lines

    if as_json:
        print_json([firing_data(firing, seen) for firing in found])
    else:
        show(firing_lines(found, seen, whole=whole) or [[("Nothing has fired yet.", "")]])
