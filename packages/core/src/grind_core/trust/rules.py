"""Rules such as `bash(git status*)` and `edit_file(src/**)`."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Literal

from grind_core.settings.trust import RULE, Permissions, TrustSettings
from grind_core.trust.wildcards import path_matches

Verdict = Literal["allow", "ask", "deny"]
VERDICTS: tuple[Verdict, ...] = ("deny", "ask", "allow")


@dataclass(frozen=True)
class Rule:
    verdict: Verdict
    tool: str
    pattern: str | None
    standing: bool = False  # an answer to a prompt, rather than something the user wrote

    def __str__(self) -> str:
        return f"{self.tool}({self.pattern})" if self.pattern else self.tool

    def is_for(self, *tools: str) -> bool:
        return any(fnmatchcase(tool.lower(), self.tool) for tool in tools)

    def path_pattern(self, root: Path) -> str:
        """The pattern made absolute. As in .gitignore, a bare name matches at any depth."""
        pattern = self.pattern or "**"
        if pattern == "~" or pattern.startswith("~/"):
            root, pattern = Path.home(), "." + pattern[1:]
        elif "/" not in pattern.rstrip("/") and pattern not in (".", ".."):
            pattern = f"**/{pattern}"
        return os.path.normpath(os.path.join(glob.escape(str(root)), pattern))

    def covers_path(self, path: Path, root: Path) -> bool:
        """Whether the pattern matches the path or a folder above it."""
        anywhere = self.verdict != "allow" and "/" not in (self.pattern or "").rstrip("/")
        pattern, text = self.path_pattern(Path("/") if anywhere else root), str(path)
        if self.verdict != "allow":  # some file systems ignore case
            pattern, text = pattern.lower(), text.lower()
        return path_matches([*pattern.rstrip("/").split("/"), "**"], text.split("/"))


@lru_cache(maxsize=4096)
def parse_rule(verdict: Verdict, text: str, standing: bool = False) -> Rule:
    found = RULE.fullmatch(text)
    if not found:
        raise ValueError(f"not a rule: {text}")
    return Rule(verdict, found[1].lower(), found[2], standing)


def written_rules(permissions: Permissions) -> tuple[Rule, ...]:
    return tuple(parse_rule(v, text) for v in VERDICTS for text in getattr(permissions, v))


def through_links(rules: Iterable[Rule], root: Path) -> Iterator[Rule]:
    """Each rule, and for one that names a link, the same rule on the real path.

    An allow rule follows no link but the home folder, since a command could make the others.
    """
    for rule in rules:
        yield rule
        if "/" in (rule.pattern or "").rstrip("/") and rule.tool not in ("bash", "fetch_url"):
            pattern = rule.path_pattern(root)
            plain = re.sub(r"/[^/]*[*?\[].*", "", pattern, flags=re.DOTALL)
            start = str(Path.home()) if rule.verdict == "allow" else plain
            if f"{pattern}/".startswith(f"{start}/") and start not in ("", os.path.realpath(start)):
                yield replace(
                    rule, pattern=glob.escape(os.path.realpath(start)) + pattern[len(start) :]
                )


def described(settings: TrustSettings) -> list[str]:
    """Each setting that widens or narrows what tools may do, as a line."""
    return [
        *(f"{rule.verdict} {rule}" for rule in written_rules(settings.permissions)),
        *(f"guardrail {name}: {pattern}" for name, pattern in settings.guardrails.items()),
        *(f"fetch from {host}" for host in settings.fetch_allow_hosts),
        *(f"pass ${name} to commands" for name in settings.shell_pass_env),
    ]
