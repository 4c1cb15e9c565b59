"""The sandbox on Linux."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from grind_core.errors import GrindError
from grind_core.text import one_line
from grind_core.trust.sandbox.layout import Layout, is_within, outermost
from grind_core.trust.sandbox.sockets import socket_files
from grind_core.trust.workspace import system_program, workspace_at

TEMPORARY = "/tmp"
_ISOLATE = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
_SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
# Other programs leave their sockets and scraps here.
_EMPTIED = ("/run", "/var/tmp")


@cache
def _program() -> str | None:
    return system_program("bwrap", (workspace_at(),))


@cache
def problem() -> str | None:
    if not (program := _program()):
        return "bubblewrap is not installed. Install your system's `bubblewrap` package."
    trial = subprocess.run(
        [program, *_ISOLATE, *_SYSTEM, "/bin/sh", "-c", ":"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if trial.returncode:
        return f"bubblewrap cannot start ({one_line(trial.stderr)}). Allow it user namespaces."
    return None


def memory_file(content: bytes) -> BinaryIO:
    descriptor = os.memfd_create("grind")
    os.pwrite(descriptor, content, 0)
    return open(descriptor, "rb")


def wrapper(
    layout: Layout, folder: Path, *, network: bool, stand_ins: dict[str, int] | None = None
) -> list[str]:
    """The words to put before a command. A later mount covers an earlier one."""
    program = _program()
    if not program:
        raise GrindError(f"Cannot start the sandbox: {problem()}")
    emptied = [path for path in _EMPTIED if os.path.isdir(path) and not os.path.islink(path)]
    replaced = [*emptied, TEMPORARY, "/dev"]
    # Git would take the unseen part of a checkout for deleted.
    wanted = [*_needed(), *(top for top in layout.checkouts if not is_within(top, layout.roots))]
    needed = outermost(
        path for path in wanted if is_within(path, replaced) and path not in replaced
    )
    shown = [*needed, *layout.roots]

    words = [program, *_ISOLATE, *(["--share-net"] if network else []), *_SYSTEM]
    for path in emptied:
        words += ["--tmpfs", path]
    words += ["--bind", layout.scratch, TEMPORARY]
    for path in shown:
        _clear_the_way(layout.scratch, path)
    for path in needed:
        words += ["--ro-bind", path, path]
    # A mount point cannot be renamed, which is all that binding a folder to itself is for.
    for path in [*layout.roots, *layout.pinned]:
        words += ["--bind", path, path]
    for path in layout.read_only:
        words += ["--ro-bind", path, path]
    for path, descriptor in (stand_ins or {}).items():
        words += ["--ro-bind-data", str(descriptor), path]
    closed = [*layout.hidden, *socket_files()]
    for path in outermost(p for p in closed if is_within(p, shown) or not is_within(p, replaced)):
        if os.path.isdir(path):
            words += ["--tmpfs", path, "--remount-ro", path]
        else:
            words += ["--ro-bind", os.devnull, path]
    return [*words, "--chdir", str(folder), "--"]


def wait_until_empty(report: bytes) -> None:
    """The sandbox's first process outlives all the others, and bubblewrap does not wait for it."""
    first = re.search(rb'"child-pid": *(\d+)', report)
    deadline = time.monotonic() + 10
    with suppress(OSError):
        while first and time.monotonic() < deadline:
            status = Path(f"/proc/{int(first[1])}/stat").read_bytes()
            if status.rpartition(b") ")[2][:1] in b"ZX":
                return
            time.sleep(0.0005)


def _needed() -> Iterator[str]:
    """What ordinary work needs, should it lie in a folder that the sandbox replaces."""
    places = [
        str(Path.home()),
        sys.prefix,
        sys.base_prefix,
        "/etc/resolv.conf",
        *os.get_exec_path(),
    ]
    for place in [*places, os.environ.get("VIRTUAL_ENV", ""), "/run/current-system"]:
        if os.path.isabs(place) and os.path.exists(place):
            yield place if place == "/run/current-system" else os.path.realpath(place)


def _clear_the_way(scratch: str, path: str) -> None:
    """A link left in the private /tmp by an earlier command could divert a mount."""
    if is_within(path, [TEMPORARY]):
        step = Path(scratch)
        for name in Path(path).relative_to(TEMPORARY).parts:
            step /= name
            if step.is_symlink():
                step.unlink()
