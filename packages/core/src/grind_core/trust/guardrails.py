"""Known dangers. They catch mistakes; it is the sandbox that stops a command in disguise."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grind_core.trust.decision import Policy
from grind_core.trust.invocations import (
    INTERPRETERS,
    SHELLS,
    Invocation,
    git_subcommand,
    invocations,
)
from grind_core.trust.needs import Danger
from grind_core.trust.shell import parse_script
from grind_core.trust.wildcards import pieces, text_matches
from grind_core.trust.words import Word
from grind_core.trust.workspace import is_too_wide, real

_BY_PATTERN = {
    "running as another user": r"(sudo|doas|su|pkexec)( |$)",
    "shutting down": r"(shutdown|reboot|halt|poweroff)( |$)|systemctl (poweroff|reboot|halt)",
    "publishing a package": r"(npm|pnpm|yarn|cargo|uv|poetry) publish|twine upload|gem push",
    "destroying infrastructure": r"(terraform|tofu|pulumi) (.* )?-?destroy|kubectl (.* )?delete"
    r"|(docker|podman) (system prune|volume (rm|prune))|aws s3 (rb|rm)|gh repo delete",
    "dropped table": r"dropdb |redis-cli .*(?i:flush(all|db))",
    "removing scheduled jobs": r"crontab -r",
}
_DISK_WIPE = re.compile(r"mkfs(\.\w+)?|mke2fs|wipefs|blkdiscard|shred|sgdisk|sfdisk|dd")
_DEVICE = re.compile(r"(of=)?/dev/(?!null$|zero$|std|fd/|shm/).+")
_DATABASES = ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd", "clickhouse-client")
_DROP = re.compile(r"\bdrop\s+(table|database|schema)\b|\btruncate\s+\w", re.IGNORECASE)
_SYSTEM = {"usr", "etc", "var", "bin", "lib", "boot", "home", "Users", "System", "Library"}


def dangers(
    text: str, found: Sequence[Invocation], policy: Policy, own: Mapping[str, str]
) -> tuple[Danger, ...]:
    """The guardrails that a command line trips. `own` are the user's, by name."""
    tripped = dict.fromkeys(_tripped(text, found, policy, own))
    return tuple(d._replace(named=_is_named(d, text, policy, own)) for d in tripped)


def removed_by(found: Invocation) -> list[Word]:
    """The words that name what a command deletes."""
    if found.program in ("rm", "shred", "unlink"):
        return found.operands
    if found.program == "find" and {"-delete", "rm"} & {*found.values}:
        words = found.arguments
        start = next(at for at, word in enumerate(words) if word.raw not in ("-H", "-L", "-P"))
        tests = (at for at, word in enumerate(words) if at >= start and word.raw[0] in "-!(\\")
        return words[start : next(tests, None)] or [Word(".", ".")]
    return []


def discards_work(git: Invocation) -> str | None:
    """The name of the way in which this git subcommand loses local work, if it does."""
    match git.program.removeprefix("git ") if git.program.startswith("git ") else "":
        case "reset" if git.has_option("", "--hard"):
            return "hard reset"
        case "clean" if not git.has_option("n", "--dry-run"):
            return "deleting untracked files"
        case "checkout" | "switch" if {"--", "."} & {*git.values} or git.has_option(
            "f", "--force", "--discard-changes"
        ):
            return "discarding changes"
        case "restore" if git.has_option("W", "--worktree") or not git.has_option("S", "--staged"):
            return "discarding changes"
        case "stash" if {"drop", "clear"} & {*git.values[:1]}:
            return "dropping a stash"
        case "branch" if git.has_option("D") or (
            git.has_option("d", "--delete") and git.has_option("f", "--force")
        ):
            return "deleting an unmerged branch"
    return None


def _tripped(
    text: str, found: Sequence[Invocation], policy: Policy, own: Mapping[str, str]
) -> Iterator[Danger]:
    for each in found:
        part = str(each)
        yield from _files(each, policy)
        yield from _git(each, policy)
        yield from (
            Danger(name, part) for name, form in _BY_PATTERN.items() if re.match(form, part)
        )
        yield from (Danger(name, part) for name, form in own.items() if text_matches(form, part))
        wipes = _DISK_WIPE.fullmatch(each.program) and any(map(_DEVICE.fullmatch, each.values))
        if wipes or re.match(r"diskutil (erase|zero|secureErase)", part):
            yield Danger("wiping a disk", part, fatal=True)
        if each.program in _DATABASES and _DROP.search(text):
            local = each.program in ("sqlite3", "duckdb")
            yield Danger("dropped table", part, local and _inside(each.operands[:1], each, policy))
    if _runs_a_download(found):
        yield Danger("download piped to a shell", text)
    if re.search(r"(?<!\S)([^\s(]+)\(\)\s*\{\s*\1\s*\|\s*\1\s*&", text):
        yield Danger("fork bomb", text, fatal=True)


def _files(found: Invocation, policy: Policy) -> Iterator[Danger]:
    part = str(found)
    if found.program in ("chmod", "chown", "chgrp") and found.has_option("R", "--recursive"):
        yield Danger("recursive change of access", part, _inside(found.operands[1:], found, policy))
    recursive = found.program == "rm" and found.has_option("rR", "--recursive")
    targets = removed_by(found)
    if recursive or (found.program == "find" and targets):
        choosy = any(re.match(r"-i?(name|path|regex)|-[acm](time|min)", v) for v in found.values)
        if (recursive or not choosy) and any(_is_everything(word, found) for word in targets):
            yield Danger("wiping the home folder or the system", part, fatal=True)
        follows_links = not {"-L", "-follow"}.isdisjoint(found.values)
        fed = found.command.words[0].value == "xargs"
        confined = not fed and not follows_links and _inside(targets, found, policy)
        yield Danger("recursive delete", part, confined)


def _git(found: Invocation, policy: Policy) -> Iterator[Danger]:
    git, part = git_subcommand(found), str(found)
    if git.program == "git push":
        starts = {value[:1] for value in git.values}
        if git.has_option("f", "--force-with-lease", "--mirror") or "+" in starts:
            yield Danger("forced push", part)
        if git.has_option("d", "--delete", "--prune") or ":" in starts:
            yield Danger("deleting a remote branch", part)
    elif name := discards_work(git):
        options = found.values[: len(found.arguments) - len(git.arguments)]
        elsewhere = found.command.variables or any(
            "--git-dir" in o or "-tree" in o for o in options
        )
        folders = [found.arguments[at + 1] for at, option in enumerate(options) if option == "-C"]
        yield Danger(
            name, part, not elsewhere and _inside([Word(".", "."), *folders], found, policy)
        )


def _runs_a_download(found: Sequence[Invocation]) -> bool:
    downloads = [each.command for each in found if each.program in ("curl", "wget", "fetch")]
    for each in found:
        shell = SHELLS.fullmatch(each.program)
        reads_input = shell or (
            INTERPRETERS.fullmatch(each.program) and each.values[:1] in ([], ["-"])
        )
        if reads_input and each.command.piped and any(command.piped for command in downloads):
            return True
        if shell and any(command.substituted for command in downloads):
            return True
    return False


def _inside(words: Sequence[Word], found: Invocation, policy: Policy) -> bool:
    named = [word.paths(found.command.folders) for word in words]
    return bool(named) and all(
        paths is not None and all(policy.holds(real(path)) for path in paths) for paths in named
    )


def _is_everything(word: Word, found: Invocation) -> bool:
    if word.value and re.fullmatch(r"\.?\*+", os.path.basename(word.value.rstrip("/"))):
        word = Word(word.raw, os.path.dirname(word.value.rstrip("/")) or ".")
    paths = [path for folder in found.command.folders for path in word.paths([folder]) or ()]
    return any(
        is_too_wide(real(path)) or (path.parent == Path("/") and path.name in _SYSTEM)
        for path in paths
    )


def _is_named(danger: Danger, text: str, policy: Policy, own: Mapping[str, str]) -> bool:
    """`git *` covers a forced push without naming it. `git push --force*` names it."""
    for rule in policy.rules:
        written = rule.verdict == "allow" and not rule.standing and rule.is_for("bash")
        pattern = rule.pattern or ""
        if written and any(text_matches(pattern, each) for each in (danger.part, text.strip())):
            spelt = "".join(pieces(pattern))
            script = parse_script(spelt, frozenset(policy.roots[:1]))
            found = [each for command in script.commands for each in invocations(command)]
            if any(other.name == danger.name for other in _tripped(spelt, found, policy, own)):
                return True
    return False
