import os
from pathlib import Path

import pytest

from grind_core.forge import jobs
from tests.support.chat import MODELS, api  # noqa: F401
from tests.support.forge import Hook
from tests.support.gate import make_project


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """Stand-ins for the desktop and the service manager. `programs(name)` gives their calls."""
    folder = tmp_path_factory.mktemp("bin")
    for name in ("notify-send", "osascript", "systemctl", "launchctl"):
        log = 'printf \'%s\\0\' "$@" >> "$0.log"; printf \'\\1\' >> "$0.log"'
        (folder / name).write_text(
            f'#!/bin/sh\n[ -e "$0.fails" ] && echo no bus >&2 && exit 1\n{log}\n'
        )
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setattr(os, "defpath", f"{folder}:{os.defpath}")

    def calls(name):
        log = folder / f"{name}.log"
        return (
            [c.split("\0")[:-1] for c in log.read_text().split("\1")[:-1]] if log.exists() else []
        )

    calls.fail = lambda name: (folder / f"{name}.fails").touch()
    return calls


@pytest.fixture(autouse=True)
def no_workers(request, monkeypatch):
    """Jobs wait for `grind forge tick`, which runs them here, on the test's clock."""
    if "daemon" not in request.fixturenames:
        monkeypatch.setattr(jobs.Crew, "start", lambda *_: None)


@pytest.fixture
def told(programs, grind):
    """Tick, and return what that put on the desktop."""

    def tick():
        before = len(desktop())
        assert (ran := grind("forge", "tick")).status == 0, ran.err
        return desktop()[before:]

    def desktop():
        return [words[-1] for words in programs("notify-send") + programs("osascript")]

    return tick


@pytest.fixture
def project(monkeypatch):
    folder = make_project(repository=True)
    monkeypatch.chdir(folder)
    return Path(folder)


@pytest.fixture
def hook():
    with Hook() as server:
        yield server


@pytest.fixture
def model(api, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GRIND_MODEL", MODELS["messages"])
    yield api
    assert not api.refusals
