"""Real daemons and workers, on the system's clock."""

import os
import plistlib
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from grind_core.forge import engine
from grind_core.forge.locks import daemon_pid
from grind_core.vault import system_clock
from grind_core.vault.trust import set_trust_level
from tests.support.forge import Worker, calls, eventually, finish, plan
from tests.support.gate import git, needs_sandbox
from tests.support.strict_api import Reply


@pytest.fixture
def clock():
    return system_clock


@pytest.fixture
def daemon(grind, db, configure, hook):
    configure(f'desktop_notifications = false\nwebhook_url = "{hook.url}/hook"')
    yield lambda: psutil.Process(grind("daemon", "start", "--json").json["pid"])
    grind("daemon", "stop")


def test_a_commit_counts_once_and_a_reminder_reaches_a_webhook(
    grind, db, daemon, project, hook, monkeypatch
):
    grind("quest", "add", "Write code daily")
    grind("forge", "add", "--commit", ".", "--complete", "write code")
    process = daemon()
    assert daemon() == process
    second = subprocess.run(
        [sys.executable, "-m", "grind_core.forge.daemon", db.path], capture_output=True, text=True
    )
    assert "already running" in second.stderr
    # What an open screen does, racing the daemon rather than standing back.
    monkeypatch.setattr(engine, "is_held", lambda *_: False)
    monkeypatch.setattr(engine, "WAKE_SECONDS", 0.05)
    stop = engine.work_in_background(db)
    try:
        git(project, "commit", "--allow-empty", "-qm", "Work")
        grind("remind", "Stretch", "--at", "now"), grind("forge", "tick")
        eventually(lambda: len(hook.texts) == 2)
    finally:
        stop()
    assert grind("daemon", "stop").status == 0 and daemon_pid(db) is None
    grind("forge", "tick")
    assert sorted(hook.texts) == ["Completed Write code, +39 XP", "Stretch"]
    assert [one["status"] for one in grind("forge", "log", "--json").json] == ["done"]
    assert grind("status", "--json").json["xp"] == 39


@needs_sandbox
def test_five_steps_survive_a_failure_an_approval_and_a_kill(
    grind, db, daemon, project, model, hook, configure, home
):
    def effect(name):
        return calls("bash", command=f"echo {name} >> effects")

    set_trust_level(db, 4)
    configure((home / "config.toml").read_text() + '\n[permissions]\nask = ["bash(echo C*)"]')
    steps = [{"title": name, "after": [n] if n else []} for n, name in enumerate("ABCDE")]
    hanging = calls("bash", command="echo D >> effects; sleep 100")
    worker = Worker(
        model,
        {
            "plan Goal": [plan(*steps)],
            "A": [effect("A"), finish("Result of A")],
            "B": [effect("B"), Reply(status=400), finish()],
            "C": [effect("C"), finish()],
            "D": [hanging, finish()],
            "E": [effect("E"), finish()],
        },
    )
    grind("quest", "add", "Goal")
    process = daemon()
    grind("delegate", "goal")
    (question,) = eventually(lambda: grind("inbox", "--json").json)
    eventually(lambda: not process.children())  # nothing stays loaded while it waits
    assert "anthropic" not in "".join(region.path for region in process.memory_maps())
    assert (project / "effects").read_text() == "A\nB\n"
    grind("inbox", "yes", question["id"])
    eventually(lambda: "D" in (project / "effects").read_text())
    for one in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            one.send_signal(signal.SIGKILL)
    eventually(lambda: daemon_pid(db) is None)
    daemon()
    eventually(lambda: any("is done" in text for text in hook.texts))
    assert (project / "effects").read_text() == "A\nB\nC\nD\nE\n"
    assert "Outcome unknown" in worker.sent("D")[-1] and "Result of A" in worker.sent("E")[0]
    assert "".join(worker.order()[1:]) == "AABBBCCDDEE"
    assert grind("status", "--json").json["xp"] == 0


def test_the_daemon_and_today_import_nothing_heavy(grind, db):
    grind("remind", "Stretch", "--at", "now")
    for code, heavy in (
        ("import grind_core.forge.daemon, grind_core.forge.engine", "anthropic openai httpx2"),
        ("from grind_cli.app import run; run(['today', '--json'])", "pydantic asyncio"),
    ):
        check = (
            f"import sys; {code}; assert not set('{heavy} icalendar'.split()) & set(sys.modules)"
        )
        subprocess.run([sys.executable, "-c", check], check=True, capture_output=True)


def test_install_writes_a_user_unit_with_no_key(grind, programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-to-keep-out")
    monkeypatch.setenv("PATH", os.environ["PATH"] + ':/100% "odd"')
    unit = Path(grind("daemon", "install", "--json").json["file"])
    assert unit == Path.home() / ".config/systemd/user/grind.service"
    assert '/100%% \\"odd\\""' in unit.read_text() and "a-key" not in unit.read_text()
    assert programs("systemctl")[-1] == ["--user", "enable", "--now", "grind.service"]
    assert grind("daemon", "uninstall").status == 0 and not unit.exists()
    programs.fail("systemctl")
    assert "no bus" in grind("daemon", "install").err and not unit.exists()


def test_install_runs_no_program_from_the_workspace(grind, project, programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    (project / "systemctl").write_text("#!/bin/sh\nexit 1\n"), (project / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(project), prepend=":")
    assert grind("daemon", "install").status == 0 and programs("systemctl")


def test_install_writes_a_launchd_agent(grind, programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    agent = Path(grind("daemon", "install", "--json").json["file"])
    assert "grind_core.forge.daemon" in plistlib.loads(agent.read_bytes())["ProgramArguments"]
    assert programs("launchctl")[-1] == ["bootstrap", f"gui/{os.getuid()}", str(agent)]
