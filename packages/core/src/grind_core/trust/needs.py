"""What a call would touch. Tools find this out; the decision only reads it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Use:
    """A tool as a whole. Each call has this need; `judged` says that others give the detail."""

    tool: str
    level: int
    changes: bool
    judged: bool = False


@dataclass(frozen=True)
class FileNeed:
    tool: str
    writes: bool
    path: Path  # with each link resolved
    as_given: Path
    protection: str | None = None  # why no level and no rule may touch it
    is_env_file: bool = False


@dataclass(frozen=True)
class Fetch:
    url: str
    host: str
    known: bool  # the user or a search result gave this very URL


class Part(NamedTuple):
    """One simple command within a command line."""

    text: str
    # What it may come down to, once wrappers, paths and variables in front are taken off.
    readings: tuple[str, ...]
    prefix: str | None  # what a standing answer may cover; None for the exact command only


class Danger(NamedTuple):
    name: str
    part: str
    confined: bool = False  # it touches only the workspace
    fatal: bool = False
    named: bool = False  # an allow rule that the user wrote spells it out


@dataclass(frozen=True)
class Run:
    command: str
    parts: tuple[Part, ...] = ()
    redirections: tuple[FileNeed, ...] = ()
    dangers: tuple[Danger, ...] = ()
    parsed: bool = True
    clear: bool = True  # the parts and redirections are all that it does
    sandboxed: bool = True
    leaves_sandbox: bool = False  # the model asked for that


Need = Use | FileNeed | Fetch | Run
