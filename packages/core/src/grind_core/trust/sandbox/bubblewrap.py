"""The sandbox on Linux."""

import os
import re
import subprocess
import time
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from grind_core.errors import GrindError
from grind_core.text import one_line
from grind_core.trust.sandbox.layout import Layout, outermost
from grind_core.trust.sandbox.sight import PRIVATE
from grind_core.trust.sandbox.sockets import socket_files
from grind_core.trust.workspace import is_within, system_program, workspace_at

TEMPORARY = "/tmp"
_ISOLATE = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
_OWN = {"/dev": ["--dev", "/dev"], "/proc": ["--proc", "/proc"]}


@cache
def _program() -> str | None:
    return system_program("bwrap", (workspace_at(),))


@cache
def problem() -> str | None:
    if not (program := _program()):
        return "bubblewrap is not installed. Install your system's `bubblewrap` package."
    trial = subprocess.run(
        [program, *_ISOLATE, "--ro-bind", "/", "/", *chain(*_OWN.values()), "/bin/sh", "-c", ":"],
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
    sight, roots = layout.sight, layout.roots
    places = {path: shown for path, shown in sight.places.items() if not is_within(path, roots)}
    own = _OWN | {TEMPORARY: ["--bind", layout.scratch, TEMPORARY]}
    words = [program, *_ISOLATE, *(["--share-net"] if network else []), *chain(*own.values())]
    sealed = ["/"]
    for path in [*places, *sight.links, *roots]:
        _clear_the_way(layout.scratch, path)
    for path in sorted(places.keys() - own.keys()):
        if places[path] and not sight.shows(os.path.dirname(path)):
            words += ["--ro-bind", path, path]
        elif not places[path] and os.path.isdir(path) and not os.path.islink(path):
            # Each mount costs time, and the root is empty and read-only already.
            covers = sight.shows(os.path.dirname(path)) or is_within(path, PRIVATE)
            words += ["--tmpfs" if covers else "--dir", path]
            sealed += [path] * (covers and path not in PRIVATE)
    for path, target in sight.links.items():
        if not sight.shows(path) and not is_within(path, _OWN):
            words += ["--symlink", target, path]
    # A mount point cannot be renamed, which is all that binding a folder to itself is for.
    for path in [*roots, *layout.pinned]:
        words += ["--bind", path, path]
    for path in sealed:
        words += ["--remount-ro", path]
    for path in layout.read_only:
        words += ["--ro-bind", path, path]
    for path, descriptor in (stand_ins or {}).items():
        words += ["--ro-bind-data", str(descriptor), path]
    shown = [path for path in sight.places if sight.places[path]]
    closed = [*layout.hidden, *socket_files()]
    in_view = (p for p in closed if sight.shows(p) or any(s.startswith(f"{p}/") for s in shown))
    for path in outermost(in_view):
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


def _clear_the_way(scratch: str, path: str) -> None:
    """A link left in the private /tmp by an earlier command could divert a mount."""
    if is_within(path, [TEMPORARY]):
        step = Path(scratch)
        for name in Path(path).relative_to(TEMPORARY).parts:
            step /= name
            if step.is_symlink():
                step.unlink()
