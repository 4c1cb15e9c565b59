"""One command from start to end. `run_command` blocks, and needs a thread of its own."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from grind_core.trust.decision import Policy
from grind_core.trust.protected import Protections
from grind_core.trust.sandbox import bubblewrap, seatbelt, sockets
from grind_core.trust.sandbox.aftermath import mark, understudy
from grind_core.trust.sandbox.bubblewrap import memory_file
from grind_core.trust.sandbox.git_use import git_use
from grind_core.trust.sandbox.hidden_from_git import Names, exclusions, hidden_names, tracked
from grind_core.trust.sandbox.layout import Layout, lay_out
from grind_core.trust.sandbox.sight import Sight
from grind_core.trust.sandbox.sweep import sweep
from grind_core.trust.secrets import is_secret_variable, secret_names
from grind_core.trust.workspace import is_there, is_within, system_program

_POLL_SECONDS, _GRACE_SECONDS = 0.05, 0.3
_CACHES = {"UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip", "npm_config_cache": "npm", "GOCACHE": "go"}
# The reflog's mark lets a rule tell the companion's commits from the user's.
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "GIT_PAGER": "cat",
    "PAGER": "cat",
    "GIT_REFLOG_ACTION": "grind",
}


@dataclass(frozen=True)
class Job:
    command: str
    policy: Policy
    protections: Protections
    seconds: float
    sandboxed: bool
    network: bool
    pass_env: Collection[str] = ()
    stop: threading.Event = field(default_factory=threading.Event)


class Ending(NamedTuple):
    status: int | None  # None if it was stopped
    disarmed: list[str]
    still_marked: list[str]  # hidden files that git was left passing over
    needs_whole_checkout: bool
    sight: Sight | None  # None if it could see everything
    diverted_git: bool


def run_command(job: Job, on_output: Callable[[bytes], None]) -> Ending:
    """The thread must be a fresh one: Landlock stays on it, and the sandbox dies with it."""
    folder = job.policy.roots[0]
    folder.mkdir(parents=True, exist_ok=True)
    git = git_use(job.command)
    layout = lay_out(job.policy, job.protections, git, job.command) if job.sandboxed else None
    words = [system_program("bash", job.policy.roots) or "/bin/sh", "-c", job.command]
    variables, marked = environment(job, layout), Names()
    tripwires = _tripwires(layout) if layout else []
    with ExitStack() as stack:
        passed, report = list[int](), None
        if layout and sys.platform == "darwin":
            words[:0] = seatbelt.wrapper(layout, network=job.network)
        elif layout:
            hidden = hidden_names(layout) if git.runs else {}
            # Not for `git status`, which should still show that a .env is not ignored.
            lists = exclusions(hidden, layout) if git.gathers else {}
            stand_ins = {p: stack.enter_context(memory_file(x)).fileno() for p, x in lists.items()}
            passed += stand_ins.values()
            report = stack.enter_context(memory_file(b""))
            marked = tracked(hidden, skipped=False)
            stack.enter_context(understudy(layout, marked, variables, report))
            mark(layout, marked, variables, skipped=True)
            stack.callback(mark, layout, marked, variables, skipped=False)
            words[:0] = bubblewrap.wrapper(layout, folder, network=job.network, stand_ins=stand_ins)
            files = {"--info-fd": report}
            exposed = job.network and not sockets.shut_out_abstract_sockets()
            if exposed and sockets.has_abstract_sockets():
                files["--seccomp"] = stack.enter_context(
                    memory_file(sockets.no_unix_sockets_filter())
                )
            for option, file in files.items():
                words[1:1] = [option, str(file.fileno())]
                passed.append(file.fileno())
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            pass_fds=passed,
        )
        stack.enter_context(process)
        try:
            ended = _follow(process, job, on_output, tripwires)
        finally:
            _end_group(process, on_output)
            if report:
                bubblewrap.wait_until_empty(os.pread(report.fileno(), 4096, 0))
            diverted = any(map(is_there, tripwires))
            disarmed = sweep(layout) if layout else []
    stuck = [
        f"{top}/{name}" for top, some in tracked(marked, skipped=True).items() for name in some
    ]
    in_part = bool(layout and any(not is_within(top, layout.roots) for top in layout.checkouts))
    sight = layout.sight if layout and sys.platform != "darwin" else None
    status = process.returncode if ended else None
    return Ending(status, disarmed, stuck, in_part and git.rewrites, sight, diverted)


def _tripwires(layout: Layout) -> list[str]:
    """Files that would send a repository to other hooks. No ordinary work makes one."""
    repositories = {path for kind, path in layout.repositories if kind == "git"}
    missing = (path for path, link in layout.watched.items() if link is None)
    return [
        path
        for path in missing
        if path.endswith(("/commondir", "/config.worktree"))
        and os.path.dirname(path) in repositories
    ]


def environment(job: Job, layout: Layout | None) -> dict[str, str]:
    stored = secret_names()
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in job.pass_env
        or not (is_secret_variable(name, value) or name in stored or name in ("CDPATH", "BASH_ENV"))
        # Leaving the sandbox is for such things as a push over SSH.
        or (name == "SSH_AUTH_SOCK" and not layout)
    }
    kept |= _UNATTENDED | {"PWD": str(job.policy.roots[0])}
    if layout:
        temporary = Path(layout.scratch if sys.platform == "darwin" else bubblewrap.TEMPORARY)
        kept |= {"TMPDIR": str(temporary), "XDG_CACHE_HOME": str(temporary / ".cache")}
        kept |= {name: str(temporary / ".cache" / folder) for name, folder in _CACHES.items()}
    return kept


def _follow(
    process: "subprocess.Popen[bytes]",
    job: Job,
    on_output: Callable[[bytes], None],
    tripwires: list[str],
) -> bool:
    """Pass output on until the command exits, whoever still holds its pipe. False if stopped."""
    deadline, is_open, pause = time.monotonic() + job.seconds, True, 0.00005
    while process.poll() is None:
        if job.stop.is_set() or time.monotonic() > deadline or any(map(is_there, tripwires)):
            return False
        if is_open:
            is_open = _relay(process, _POLL_SECONDS, on_output) != b""
        else:  # it is nearly always about to exit
            time.sleep(pause := min(2 * pause, _POLL_SECONDS))
    return True


def _relay(
    process: "subprocess.Popen[bytes]", seconds: float, on_output: Callable[[bytes], None]
) -> bytes | None:
    """What came: None for nothing yet, and empty once each writer has gone."""
    assert process.stdout
    waiting = select.poll()
    waiting.register(process.stdout, select.POLLIN)
    if not waiting.poll(seconds * 1000):
        return None
    if chunk := os.read(process.stdout.fileno(), 1 << 16):
        on_output(chunk)
    return chunk


def _end_group(process: "subprocess.Popen[bytes]", on_output: Callable[[bytes], None]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline and _relay(process, _POLL_SECONDS, on_output) != b"":
        pass
    process.wait()
