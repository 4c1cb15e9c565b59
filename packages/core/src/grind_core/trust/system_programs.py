"""Running one of the system's own programs for a moment: git, a notifier, the service manager."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.text import one_line, shorten
from grind_core.trust.workspace import system_program


class Said(NamedTuple):
    out: str
    failure: str  # empty if it succeeded


def run_system_program(
    name: str,
    words: Sequence[str],
    workspaces: Sequence[Path],
    seconds: int = 20,
    environment: Mapping[str, str] | None = None,
) -> Said:
    """Raises if it cannot be run at all. A program in one of the workspaces is passed over."""
    program = system_program(name, tuple(workspaces))
    if not program:
        raise GrindError(f"{name} is not installed.")
    try:
        done = subprocess.run(
            [program, *words],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise GrindError(f"{name} gave no answer in {seconds} s.") from None
    except (OSError, ValueError) as error:
        raise GrindError(f"{name} did not start: {error}.") from None
    out, err = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    failure = shorten(one_line(err), 200) or f"exit status {done.returncode}"
    return Said(out.rstrip("\n"), failure if done.returncode else "")
