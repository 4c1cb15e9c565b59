"""Telling what unattended work did in a folder from what the user did there."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grind_core.forge.locks import is_held
from grind_core.vault import Vault
from grind_core.vault.rules import Shift, shifts, shifts_at

PRESUMED_SECONDS = 3600  # the length of a shift whose worker was killed


@contextmanager
def on_shift(db: Vault, job: str, workspace: str, chain: tuple[int, ...] = ()) -> Iterator[None]:
    for killed in shifts.all(db, job=job, ended=None):
        shifts.update(db, killed, ended=min(time.time(), killed.began + PRESUMED_SECONDS))
    shift = shifts.add(db, Shift(0, job, workspace, chain, time.time()))
    try:
        yield
    finally:
        shifts.update(db, shift, ended=time.time())


def behind(db: Vault, moment: float, path: str | None = None) -> list[Shift]:
    """The work that could have changed this file, or started a process, at that time."""
    return [
        shift
        for shift in shifts_at(db, moment)
        if (shift.ended or moment < shift.began + PRESUMED_SECONDS or is_held(db, shift.job))
        and (path is None or Path(path).is_relative_to(shift.workspace))
    ]
