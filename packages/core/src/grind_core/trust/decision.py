"""Allow, ask or deny. Nothing here touches a file, the vault or the clock."""

import glob
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grind_core.trust.levels import AGENT, SCRIBE, SOVEREIGN, level_of
from grind_core.trust.needs import Danger, Fetch, FileNeed, Need, Part, Run, Use
from grind_core.trust.rules import Rule, Verdict
from grind_core.trust.wildcards import literal, pieces, text_matches

ALL_EDITS = "edit_file"
_STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}


@dataclass(frozen=True)
class Policy:
    level: int
    roots: tuple[Path, ...]  # the workspace, then the folders added to it
    rules: tuple[Rule, ...] = ()
    plan: bool = False
    can_ask: bool = True
    network: bool = False
    accepts_unsandboxed: bool = False

    def holds(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self.roots)


class Decision(NamedTuple):
    verdict: Verdict
    reason: str
    # The standing answer that would stop this question. Empty if it must be asked each time.
    remedy: tuple[str, ...] = ()


def decide(needs: Iterable[Need], policy: Policy) -> Decision:
    """The strictest answer that any need gets. With nobody to ask, ask is deny."""
    decision = _strictest(found for need in needs for found in _judge(need, policy))
    if decision.verdict == "ask" and not policy.can_ask:
        why = "that needs the user's approval, and nobody is here to give it"
        return Decision("deny", f"{decision.reason}; {why}")
    return decision


def _strictest(decisions: Iterable[Decision]) -> Decision:
    found = list(decisions) or [Decision("deny", "the call does not say what it needs")]
    worst = max((decision.verdict for decision in found), key=_STRICTNESS.__getitem__)
    found = [decision for decision in found if decision.verdict == worst]
    if worst != "ask":
        return found[0] if worst == "deny" else found[-1]
    remedy = [rule for d in found for rule in d.remedy] if all(d.remedy for d in found) else []
    reasons = dict.fromkeys(decision.reason for decision in found)
    return Decision("ask", "; ".join(reasons), tuple(dict.fromkeys(remedy)))


def _judge(need: Need, policy: Policy) -> Iterator[Decision]:
    match need:
        case Use():
            yield from _within_level(need.tool, need.level, need.changes, policy)
            yield _use(need, policy)
        case FileNeed():
            yield from _within_level(need.tool, SCRIBE + need.writes, need.writes, policy)
            yield _file(need, policy)
        case Fetch():
            yield from _within_level("fetch_url", SCRIBE, False, policy)
            yield _fetch(need, policy)
        case Run():
            yield from _within_level("bash", AGENT, True, policy)
            yield from _run(need, policy)


def _within_level(tool: str, level: int, changes: bool, policy: Policy) -> Iterator[Decision]:
    if level > policy.level:
        yield Decision(
            "deny",
            f"{tool} needs trust level {level_of(level)}, and the level here is {policy.level}."
            f" Only the user can raise it, with `grind trust {level}`",
        )
    if changes and policy.plan:
        yield Decision("deny", f"plan mode is on, and {tool} changes things")


def _by_rule(policy: Policy, matches: Callable[[Rule], bool]) -> Decision | None:
    found = [rule for rule in policy.rules if matches(rule)]
    if not found:
        return None
    rule = max(found, key=lambda rule: _STRICTNESS[rule.verdict])
    source = "standing answer" if rule.standing else f"{rule.verdict} rule"
    return Decision(rule.verdict, f"the {source} {rule} covers it")


def _by_level(policy: Policy) -> Decision:
    return Decision("allow", f"trust level {policy.level} allows it")


def _use(need: Use, policy: Policy) -> Decision:
    if ruled := _by_rule(policy, lambda rule: not rule.pattern and rule.is_for(need.tool)):
        return ruled
    if need.judged or need.level < AGENT or policy.level == SOVEREIGN:
        return _by_level(policy)
    return Decision("ask", f"{need.tool} needs approval at level {policy.level}", (need.tool,))


def _file(need: FileNeed, policy: Policy) -> Decision:
    if need.protection:
        return Decision("deny", f"{need.path} is {need.protection}, at every trust level")
    inside = policy.holds(need.path)
    family = ("edit_file", "write_file") if need.writes else ("read_file",)

    def matches(rule: Rule) -> bool:
        if not rule.is_for(need.tool, *family):
            return False
        if rule.verdict != "allow":
            return any(rule.covers_path(p, policy.roots[0]) for p in (need.path, need.as_given))
        if need.is_env_file and (rule.standing or ".env" not in (rule.pattern or "")):
            return False
        return rule.covers_path(need.path, policy.roots[0]) if rule.pattern else inside

    ruled = _by_rule(policy, matches)
    if need.is_env_file and not (ruled and ruled.verdict == "allow"):
        rule = f"{family[0]}({need.path.name})"
        return Decision("deny", f"{need.path} holds credentials, and no rule {rule} allows it")
    if need.writes and not inside and policy.level == SOVEREIGN:
        cure = "The user can add its folder with `grind trust folder`"
        return Decision("deny", f"{need.path} is outside the workspace. {cure}")
    if ruled:
        return ruled
    if policy.level == SOVEREIGN or (inside and not need.writes):
        return _by_level(policy)
    reason = "it changes a file" if inside else f"{need.path} is outside the workspace"
    return Decision("ask", reason, (f"{family[0]}({glob.escape(str(need.path))})",))


def _fetch(need: Fetch, policy: Policy) -> Decision:
    def matches(rule: Rule) -> bool:
        pattern = rule.pattern or "*"
        return rule.is_for("fetch_url") and (
            text_matches(pattern, need.url)
            if "://" in pattern
            else text_matches(pattern.lower(), need.host)
        )

    if ruled := _by_rule(policy, matches):
        return ruled
    if need.known or policy.level == SOVEREIGN:
        return _by_level(policy)
    reason = "the address came neither from the user nor from a search"
    return Decision("ask", reason, (f"fetch_url({literal(need.host)})",))


def _run(need: Run, policy: Policy) -> Iterator[Decision]:
    yield from _dangers(need.dangers, policy)
    if need.leaves_sandbox:
        yield Decision("ask", "it would run outside the sandbox")
    elif not need.sandboxed and policy.level == SOVEREIGN and not policy.accepts_unsandboxed:
        yield Decision("ask", "there is no sandbox (see `grind trust unsandboxed`)")

    rules = [rule for rule in policy.rules if rule.is_for("bash")]
    whole = need.command.strip()
    for rule in rules:
        if rule.verdict != "allow" and text_matches(rule.pattern or "*", whole):
            yield Decision(rule.verdict, f"the {rule.verdict} rule {rule} covers it")

    found = [_part(part, policy) for part in need.parts]
    found += [_file(file, policy) for file in need.redirections]
    exactly = (f"bash({literal(whole)})",)
    # What cannot be seen could be the very thing that a rule forbids.
    restricted = any(rule.verdict != "allow" for rule in rules)
    if not need.parsed or not need.parts:
        found.append(Decision("ask", "the command could not be parsed", exactly))
    elif not need.clear and (policy.level < SOVEREIGN or restricted):
        found.append(Decision("ask", "part of the command is only known once it runs", exactly))

    by_prefix = need.parsed and need.clear and not need.redirections
    by_prefix = by_prefix and bool(need.parts) and all(part.prefix for part in need.parts)
    spelt_out = any(r.verdict == "allow" and pieces(r.pattern or "*") == (whole,) for r in rules)
    for decision in found:
        if decision.remedy and spelt_out:
            yield Decision("allow", "a rule allows this exact command")
        else:
            yield (
                decision._replace(remedy=exactly) if decision.remedy and not by_prefix else decision
            )


def _part(part: Part, policy: Policy) -> Decision:
    def matches(rule: Rule) -> bool:
        pattern = rule.pattern or "*"
        # Approving `python` alone must not approve `anything | python`.
        if not rule.is_for("bash") or (rule.standing and len(pieces(pattern)) == 1):
            return False
        texts = (part.text,) if rule.verdict == "allow" else (part.text, *part.readings)
        return any(text_matches(pattern, text) for text in texts)

    if ruled := _by_rule(policy, matches):
        return ruled
    if policy.level == SOVEREIGN:
        return _by_level(policy)
    return Decision("ask", "it runs a command", (f"bash({literal(part.prefix or part.text)} *)",))


def _dangers(dangers: tuple[Danger, ...], policy: Policy) -> Iterator[Decision]:
    for danger in dangers:
        what = f"guardrail: {danger.name}"
        if danger.fatal:
            yield Decision("deny", f"{what}, which is refused at every level")
        elif policy.level == SOVEREIGN and not (danger.confined or danger.named):
            why = "may reach beyond the workspace, and no allow rule names it"
            yield Decision("deny", f"{what}. `{danger.part}` {why}")
    if dangers and policy.level < SOVEREIGN:
        names = dict.fromkeys(danger.name for danger in dangers)
        yield Decision("ask", f"it trips a guardrail: {', '.join(names)}")
