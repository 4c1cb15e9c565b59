from typing import TYPE_CHECKING, Annotated

import typer

from grind_cli.automating import mention_daemon, present, start_work
from grind_cli.output import AsJson, print_json, say, warn
from grind_cli.playing import OptionalQuestWords, show, width

if TYPE_CHECKING:
    from grind_core.display.lines import Line, Tone
    from grind_core.forge.delegation import Progress
    from grind_core.vault import Vault

PANEL = "Automate"
_TONES: dict[str, "Tone"] = {"done": "good", "failed": "bad", "needs approval": "warn"}


def command(
    quest: OptionalQuestWords = None,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="DOLLARS",
            min=0.01,
            max=10_000,
            help="The most to spend. Default: `delegate_max_cost`, $2.",
        ),
    ] = None,
    status: Annotated[
        bool, typer.Option("--status", help="Only show each step and its result.")
    ] = False,
    stop: Annotated[
        bool, typer.Option("--stop", help="Stop the work. Delegating again resumes it.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Have the companion work through a goal in the background, in this folder.

    With no quest, show what is delegated. The steps it does earn you no XP.
    """
    from grind_core.forge import delegation
    from grind_core.settings import load_settings

    typed = " ".join(quest or ())
    if sum(map(bool, (budget, status, stop))) > 1:
        raise typer.BadParameter("Give only one of --budget, --status and --stop.")
    if (stop or budget) and not typed:
        raise typer.BadParameter("Name the quest. `grind delegate` lists those handed over.")
    with present() as seen:
        if not typed:
            found = delegation.progress(seen)
            lines = [line for one in found for line in _lines(one, whole=False)]
            nothing: Line = [("Nothing is delegated. Hand a goal over: grind delegate QUEST", "")]
            return print_json(found) if as_json else show(lines or [nothing])
        if status:
            state = delegation.progress_of(seen, delegation.find_delegation(seen, typed))
        elif stop:
            state = delegation.stop_delegation(seen, typed)
        else:
            state = delegation.delegate(seen.db, load_settings(), typed, budget=budget)
            start_work(seen.db)
            _mention_limits(seen.db, state)
            mention_daemon(seen.db, "the work begins, but nothing will notify you or restart it")
    if as_json:
        return print_json(state)
    show(_lines(state, whole=True))
    if not (status or stop):
        say("`grind delegate` shows how far it is, and `grind inbox` what it needs of you.")
    return None


def _mention_limits(db: "Vault", state: "Progress") -> None:
    from grind_core.trust.levels import AGENT
    from grind_core.trust.workspace import workspace_at
    from grind_core.vault.trust import trust_level

    if state.workspace != str(workspace_at()):
        warn(f"It goes on in {state.workspace}, where it began, and not in this folder.")
    if (level := trust_level(db)) < AGENT:
        warn(
            f"At trust level {level} it can write no file and run no command. If it needs to: "
            f"`grind delegate {state.quest} --stop`, `grind trust {AGENT}`, and delegate again."
        )


def _lines(state: "Progress", *, whole: bool) -> list["Line"]:
    from grind_core.display.lines import dotted, fitted
    from grind_core.text import one_line

    spent = f"${state.cost:.2f}" + (f" of ${state.budget:.2f}" if state.budget else "")
    requests = f"{state.requests} of {state.most_requests} requests"
    status = state.status, _TONES.get(state.status, "")
    lines: list[Line] = [
        dotted((f"{state.quest} {state.title}", "strong"), status),
        [(f"  {spent}, {requests}, in {state.workspace}", "dim")],
    ]
    for step in state.steps if whole or state.status == "working" else ():
        by = "by the companion" if step.state == "done" and step.by == "companion" else ""
        lead: Line = [
            (f"  {step.id:<4} ", "dim"),
            (f"{step.state:<15}", _TONES.get(step.state, "")),
        ]
        lines.append(fitted([*lead, *dotted((step.title, ""), (by, "dim"))], width()))
        if whole and step.result:
            lines.append([(f"       {one_line(step.result)}", "dim")])
    if state.status in ("failed", "stopped"):
        lines += [[(f"  {line}", "warn")] for line in state.report.splitlines() if line[:1] != "✓"]
    return lines
