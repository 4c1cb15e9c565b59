"""Handing a quest to the companion, and showing how far it has come."""

from typing import TYPE_CHECKING

from grind_core.actions.finding import find_quest
from grind_core.actions.turn import Look
from grind_core.display.lines import Tone, dotted
from grind_core.errors import GrindError
from grind_core.forge import delegation
from grind_core.forge.delegation import Progress
from grind_core.text import one_line
from grind_core.trust.levels import level_of
from grind_core.vault.delegations import delegations
from grind_core.vault.trust import trust_level
from grind_tui.ink import Spans
from grind_tui.screens.dialogs.dialog import confirm

if TYPE_CHECKING:
    from grind_tui.screens.page import Page

_TONES: dict[str, Tone] = {
    "done": "good",
    "working": "fire",
    "failed": "bad",
    "needs approval": "warn",
}


def progress_on(seen: Look, id: str) -> Progress | None:
    found = delegations.first(seen.db, quest=id)
    return found and delegation.progress_of(seen, found)


def at_work(seen: Look) -> list[Progress]:
    found = delegations.all(seen.db, status="working")
    return [delegation.progress_of(seen, one) for one in found]


def standing(state: Progress) -> tuple[str, Tone]:
    """In a word or two: what it needs, or else how far it is."""
    states = [step.state for step in state.steps]
    if "needs approval" in states:
        return "see /inbox", "warn"
    if state.status == "working" and states:
        return f"{states.count('done')}/{len(states)} steps", "fire"
    return state.status, _TONES.get(state.status, "dim")


def progress_lines(state: Progress, heading: str) -> list[Spans]:
    spent = f"${state.cost:.2f}" + f" of ${state.budget:.2f}" * bool(state.budget)
    lines: list[Spans] = [dotted((heading, "strong"), standing(state), (spent, "dim"))]
    for step in state.steps:
        lines.append([(f"{step.state:<15}", _TONES.get(step.state, "dim")), (step.title, "")])
    if state.status in ("failed", "stopped"):
        reasons = (line for line in state.report.splitlines() if not line.startswith("✓"))
        lines += [[(one_line(line), "warn")] for line in reasons]
    return lines


def offer_delegation(page: "Page", typed: str) -> None:
    """Ask, then hand the quest over. One that is being worked on is taken back instead."""
    from grind_core.agent.choice import OFFLINE, chosen_model
    from grind_core.settings import load_settings

    session, db = page.session, page.session.db
    try:
        settings = load_settings()  # as the worker will, which is another process
        with session.look() as seen:
            quest = find_quest(seen, typed)
            state = progress_on(seen, quest.id)
    except GrindError as refusal:
        return page.complain(str(refusal))

    def hand_over() -> None:
        page.app.writer.run(
            lambda: delegation.delegate(db, settings, quest.id, session.workspace),
            lambda now: page.tell(f'Delegated "{now.title}". /delegate shows how far it is.'),
        )

    def take_back() -> None:
        page.app.writer.run(
            lambda: delegation.stop_delegation(Look(db, session.calendar), quest.id),
            lambda now: page.tell(f'"{now.title}" is yours again.'),
        )

    if state and state.status == "working":
        note = progress_lines(state, state.title)[:12]
        return confirm(page.app, "Take it back?", note, "Stop the work", take_back, no="Leave it")
    if chosen_model(settings) == OFFLINE:
        return hand_over()  # which refuses, with no question asked in vain
    budget = settings.delegate_max_cost
    limit = f"${budget:.2f}" if budget else f"{settings.delegate_max_requests} requests"
    folder = state.workspace if state else session.workspace
    note = [
        [(quest.title, "strong")],
        [(f"{settings.companion_name} works on it in the background, in {folder}", "")],
        [(f"It has trust {level_of(trust_level(db))} and stops at {limit}.", "")],
        [("The steps it does earn you no XP.", "dim")],
    ]
    return confirm(page.app, "Delegate this quest?", note, "Delegate", hand_over)
