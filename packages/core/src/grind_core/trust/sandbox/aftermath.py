"""Putting things right after a command, even if Grind is killed while it runs."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from grind_core.trust.sandbox import bubblewrap
from grind_core.trust.sandbox.hidden_from_git import Names, marking
from grind_core.trust.sandbox.layout import Layout
from grind_core.trust.sandbox.survey import Survey
from grind_core.trust.sandbox.sweep import sweep

_MARKING_SECONDS = 10


def mark(layout: Layout, names: Names, environment: dict[str, str], *, skipped: bool) -> None:
    for words in marking(names, skipped=skipped):
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [*bubblewrap.wrapper(layout, Path("/"), network=False), *words],
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_MARKING_SECONDS,
            )


@contextmanager
def understudy(
    layout: Layout, marked: Names, environment: dict[str, str], report: BinaryIO
) -> Iterator[None]:
    """A shell that waits on a pipe from Grind, and runs this module if the pipe just closes."""
    state = (replace(layout, survey=None), marked, environment)  # type: ignore[arg-type]
    with bubblewrap.memory_file(pickle.dumps(state)) as file:
        passed = [file.fileno(), report.fileno()]
        python = [sys.executable, "-EP", "-m", __name__, *map(str, passed)]
        with subprocess.Popen(
            ["/bin/sh", "-c", 'read done || exec "$@"', "sh", *python],
            cwd="/",
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            pass_fds=passed,
        ) as waiting:
            yield
            waiting.communicate(b"\n")


def _take_over(state: int, report: int) -> None:
    with open(state, "rb") as file:
        layout, marked, environment = pickle.load(file)
    bubblewrap.wait_until_empty(os.pread(report, 4096, 0))
    sweep(replace(layout, survey=Survey(lambda _: None)))
    mark(layout, marked, environment, skipped=False)


if __name__ == "__main__":
    _take_over(*map(int, sys.argv[1:]))
