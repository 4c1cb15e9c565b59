"""Rules and their firings."""

from collections.abc import Sequence

from grind_core.actions.rules import target_lost, target_title
from grind_core.actions.turn import Look
from grind_core.display.agenda import moment_name
from grind_core.display.lines import Line, Tone, dotted
from grind_core.game.days import duration_name
from grind_core.text import one_line, shorten
from grind_core.vault.rules import Firing, Rule

_TONES: dict[str, Tone] = {"done": "good", "failed": "bad", "missed": "warn", "waiting": "warn"}


def trigger_words(rule: Rule) -> str:
    lasting = f" for {duration_name(rule.seconds)}" if rule.seconds else ""
    words = {
        "schedule": rule.watch,
        "commit": f"on a commit in {rule.watch}",
        "file": f"on a change to {rule.watch}",
        "process": f"when {rule.watch} runs{lasting}",
        "event": f"on {rule.watch}",
    }[rule.trigger]
    return words + (f' matching "{rule.matching}"' if rule.matching else "")


def rule_lines(rule: Rule, seen: Look) -> list[Line]:
    task = target_title(seen.db, rule).replace("\n", "\\n")
    action = f"run `{task}`" if rule.action == "run" else f'{rule.action} "{task}"'
    off = f"{rule.status}{': ' * bool(rule.why)}{rule.why}"
    details = dotted(
        (target_lost(seen.db, rule) if rule.status == "on" else off, "warn"),
        (f"next {moment_name(rule.next_at, seen)}" if rule.next_at else "", "dim"),
        (f"in {rule.workspace}" if rule.action in ("run", "ask") else "", "dim"),
        ("" if rule.author == "user" else f"by the {rule.author}", "dim"),
    )
    first: Line = [(f"{rule.id:<3} ", "dim"), (trigger_words(rule), ""), (" → ", "dim")]
    return [[*first, (action, "strong")], *([[("    ", ""), *details]] if details else [])]


def firing_lines(found: Sequence[Firing], seen: Look, *, whole: bool = False) -> list[Line]:
    lines: list[Line] = []
    for firing in found:
        lines.append(
            [
                (f"{moment_name(firing.at, seen)}  rule {firing.rule}  ", "dim"),
                (f"{firing.status:<8}", _TONES.get(firing.status, "")),
                (shorten(firing.cause, 100), ""),
            ]
        )
        outcome = firing.outcome.splitlines() if whole else [shorten(one_line(firing.outcome), 160)]
        lines += [[(f"    {line}", "dim")] for line in outcome if line]
    return lines


def rule_data(rule: Rule, seen: Look) -> dict[str, object]:
    inner = ("mark", "timetable", "next_at")
    shown = {name: value for name, value in rule._asdict().items() if name not in inner}
    coming = rule.next_at and seen.calendar.local(rule.next_at)
    return shown | {"task": target_title(seen.db, rule), "next": coming}


def firing_data(firing: Firing, seen: Look) -> dict[str, object]:
    names = ("id", "rule", "cause", "status", "outcome", "batch", "conversation")
    return {name: getattr(firing, name) for name in names} | {"at": seen.calendar.local(firing.at)}
