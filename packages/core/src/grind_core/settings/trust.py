"""What tools may touch."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from grind_core.settings.section import Section

RULE = re.compile(r"\s*([\w*.-]+)\s*(?:\((.+)\))?\s*", re.DOTALL)
# A deny rule with a misspelt tool would deny nothing, and say nothing.
TOOLS_WITH_PATTERNS = ("bash", "read_file", "grep", "glob", "write_file", "edit_file", "fetch_url")


def check_rule(text: str) -> str:
    found = RULE.fullmatch(text)
    if not found:
        raise ValueError(f'"{text}" is not a rule; write one like "bash(git status*)"')
    if found[2] and found[1].lower() not in TOOLS_WITH_PATTERNS:
        raise ValueError(f'"{text}": only {", ".join(TOOLS_WITH_PATTERNS)} take a pattern')
    return text


Rules = tuple[Annotated[str, AfterValidator(check_rule)], ...]


class Permissions(Section):
    allow: Rules = ()
    ask: Rules = ()
    deny: Rules = ()


class TrustSettings(Section):
    permissions: Permissions = Field(default_factory=Permissions)
    guardrails: dict[str, str] = Field(default_factory=dict)  # a name, and a command pattern
    fetch_allow_hosts: tuple[str, ...] = ()
    shell_pass_env: tuple[str, ...] = ()
    shell_timeout: int = Field(120, ge=1, le=3600)
    search_backend: str = "auto"
