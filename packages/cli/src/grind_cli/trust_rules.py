"""The `grind trust` subcommands for rules and standing answers."""

from pathlib import Path
from typing import Annotated

import typer

from grind_cli import session
from grind_cli.output import AsJson, warn
from grind_cli.trust_grants import Yes, confirm, report
from grind_core.errors import GrindError
from grind_core.text import counted
from grind_core.trust.workspace import workspace_at
from grind_core.vault import trust


def rules(as_json: AsJson = False) -> None:
    """List the rules in your settings, your standing answers and what you have granted."""
    from grind_core.settings import load_settings
    from grind_core.trust.rules import described

    settings = load_settings()
    with session.vault() as db:
        answers, grants = trust.standing_answers(db), trust.grants(db)
    sections = {
        "In your settings (`grind config edit`)": described(settings),
        "Standing answers (`grind trust revoke ID`)": [
            f"{a.id:>3}  {a.rule}  in {a.workspace}{', one conversation' * bool(a.conversation)}"
            for a in answers
        ],
        "Granted": [f"{g.kind} {g.value}".strip() + f"  in {g.workspace or 'all'}" for g in grants],
    }
    text = "\n\n".join(
        "\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines
    )
    found = settings.permissions.model_dump() | {"guardrails": settings.guardrails}
    found |= {"standing": answers, "grants": grants}
    report(found, text or "No rules or standing answers yet.", as_json)


def allow(
    rule: Annotated[str, typer.Argument(help="Such as 'bash(git status *)'.")],
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Give a standing answer for this workspace ahead of the question."""
    from grind_core.settings.trust import check_rule

    try:
        rule, workspace = check_rule(rule).strip(), workspace_at()
    except ValueError as error:
        raise GrindError(f"{error}.") from None
    confirm(f"Always allow {rule} in {workspace}?", yes)
    with session.vault() as db:
        trust.add_standing_answer(db, rule, workspace)
    report({"rule": rule, "workspace": workspace}, f"Allowed {rule} in {workspace}.", as_json)


def revoke(
    which: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="An id, or the rule itself.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Each standing answer.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take back standing answers."""
    if not which and not everything:
        raise typer.BadParameter("Give an id from `grind trust rules`, or --all.")
    with session.vault() as db, db.write():
        answers = trust.standing_answers(db)
        for word in which or ():
            if not any(word in (str(answer.id), answer.rule) for answer in answers):
                raise GrindError(f"No standing answer is {word}. `grind trust rules` lists them.")
        chosen = [a for a in answers if everything or {str(a.id), a.rule} & {*(which or ())}]
        for answer in chosen:
            trust.revoke_standing_answer(db, answer)
    report(chosen, "\n".join(f"Revoked {a.rule}" for a in chosen) or "There were none.", as_json)


def import_rules(
    file: Annotated[Path, typer.Argument()] = Path("~/.claude/settings.json"),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show them.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Bring over the permission rules of a Claude Code settings file."""
    from grind_core.settings import load_settings
    from grind_core.trust.claude_code import translate_settings
    from grind_core.trust.rules import VERDICTS, described

    project, found, skipped = translate_settings(file.expanduser())
    written = {key: list(rules) for key, rules in load_settings().permissions}
    with session.vault() as db:
        # What a project's file allows holds in that project alone. Limits hold everywhere.
        standing = trust.standing_rules(db, project, "") if project else []
        known = written | ({"allow": written["allow"] + standing} if project else {})
        new = [(verdict, rule) for verdict, rule in found if rule not in known[verdict]]
        # The JSON lists them too, so then they are shown only ahead of a question.
        for verdict, rule in () if as_json and (yes or dry_run) else new:
            warn(
                f"{verdict:<6}{rule}"
                + (f"  in {project}" if project and verdict == "allow" else "")
            )
        for where, why in skipped:
            warn(f"Skipped {where} ({why})")
        if new and not dry_run:
            confirm(f"Add {counted(len(new), 'rule')}?", yes)
            # Limits first, so that a failure part of the way leaves nothing allowed without them.
            for verdict in VERDICTS:
                some = [rule for kind, rule in new if kind == verdict]
                if project and verdict == "allow":
                    for rule in some:
                        trust.add_standing_answer(db, rule, project)
                elif some:
                    _append(verdict, some)
            trust.note_settings(db, described(load_settings()))
    added = [{"verdict": verdict, "rule": rule} for verdict, rule in new]
    text = f"{'Would add' if dry_run else 'Added'} {counted(len(new), 'rule')}."
    report({"added": added, "unchanged": len(found) - len(new), "skipped": skipped}, text, as_json)


def _append(verdict: str, rules: list[str]) -> None:
    """Onto the list as it is written, so that the comments inside it stay."""
    import tomlkit

    from grind_core.home import config_path
    from grind_core.settings.editing import set_setting

    document = tomlkit.parse(config_path().read_text("utf-8-sig") if config_path().exists() else "")
    listed = document.get("permissions", {}).get(verdict, tomlkit.array().multiline(True))
    listed.extend(rules)
    set_setting(f"permissions.{verdict}", listed)
