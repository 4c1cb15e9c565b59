"""The firings that need a worker: a command, a quest's check, or the companion."""

from grind_core.actions.reminders import tell
from grind_core.actions.turn import Look, calendar_of
from grind_core.forge.firing import act, settle
from grind_core.forge.inbox import Desk, Parked
from grind_core.forge.shifts import on_shift
from grind_core.settings import Settings
from grind_core.tools.checks import CheckFailed, pass_check
from grind_core.tools.stored_commands import ending_of, run_stored
from grind_core.vault import Vault, quests
from grind_core.vault.inbox import is_waiting
from grind_core.vault.rules import Firing, Rule, firings, rules, unfinished

INTERRUPTED = "Grind stopped while this ran, so its outcome is unknown. It was not run again."


async def work_through(db: Vault, settings: Settings, id: int, job: str) -> None:
    """One rule's firings, in order. The caller holds the job's lock."""
    while (rule := rules.get(db, id)) and (left := unfinished(db, id)):
        firing = left[0]
        if is_waiting(db, firing.owner):
            firings.update(db, firing, status="waiting")
            return
        if firing.status == "running":
            settle(db, firing, "failed", INTERRUPTED)
            continue
        with db.write():
            desk = Desk(db, firing.owner, f"Rule {rule.id}")
            firings.update(db, firing, status="running")
        try:
            with on_shift(db, job, rule.workspace, firing.chain):
                await _WORK[rule.action](db, settings, rule, firing, desk)
        except Parked:
            continue


async def _run(db: Vault, settings: Settings, rule: Rule, firing: Firing, desk: Desk) -> None:
    result = await run_stored(
        db, settings, rule.task, rule.workspace, approved=rule.approved, actor="rule",
        ceiling=rule.ceiling, approve=desk,
    )  # fmt: skip
    settle(db, firing, "failed" if result.is_error else "done", ending_of(result))


async def _check(db: Vault, settings: Settings, rule: Rule, firing: Firing, desk: Desk) -> None:
    try:
        if quest := quests.get(db, rule.task):
            await pass_check(db, settings, quest, approve=desk, actor="rule")
    except CheckFailed as failure:
        # Tests that fail on the way to passing are no fault of the rule.
        settle(db, firing, "skipped" if failure.ran else "failed", str(failure))
        return
    with db.write():
        act(Look(db, calendar_of(settings)), rule, firing, checked=True)


async def _ask(db: Vault, settings: Settings, rule: Rule, firing: Firing, desk: Desk) -> None:
    from grind_core.forge.turns import conversation_for, unattended_turn
    from grind_core.models.messages import Document, UserMessage

    title = f"Rule {rule.id}: {rule.task}"
    conversation, begun = conversation_for(db, firing.conversation, "rule", title)
    firings.update(db, firing, conversation=conversation)
    situation = "A rule asks this while the user is away. Your answer is sent to them as a note."
    # A commit's subject or a file's name is nobody's order, and its links are not the user's.
    cause = (
        () if rule.timetable else (Document(f"the {rule.trigger} that set it off", firing.cause),)
    )
    message = UserMessage("Go on.") if begun else UserMessage(rule.task, cause, {"rule": situation})
    ending = await unattended_turn(
        db, settings, message, desk, conversation=conversation, workspace=rule.workspace,
        actor="rule", ceiling=rule.ceiling,
    )  # fmt: skip
    if desk.parked:
        raise Parked
    with db.write():
        if ending.said and not ending.problem:
            tell(db, "rule", ending.said)
        settle(db, firing, "failed" if ending.problem else "done", ending.problem or ending.said)


_WORK = {"run": _run, "complete": _check, "ask": _ask}
