"""A gate on a scratch project, with a scripted user behind it."""

import itertools
import subprocess
from pathlib import Path

import pytest

from grind_core.settings import load_settings
from grind_core.tools.builtin import COMPUTER_TOOLS
from grind_core.tools.executor import Call, Gate
from grind_core.trust.sandbox import sandbox_report
from grind_core.vault.trust import set_trust_level

needs_sandbox = pytest.mark.skipif(not sandbox_report().in_force, reason=sandbox_report().detail)
_numbers = itertools.count()


def call(name, /, **given):
    number = next(_numbers)
    return Call(f"call_{number}", name, given, f"key_{number}")


def git(folder, *words):
    done = subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout


def make_project(repository=False):
    """Inside the scratch HOME, which the sandbox shows read-only, as it would a real one."""
    project = Path.home().resolve() / "project"
    project.mkdir()
    (project / "a.txt").write_text("one\ntwo\n")
    if repository:
        (Path.home() / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        git(project, "init", "-q")
        git(project, "add", ".")
        git(project, "commit", "-qm", "First")
    return project


class User:
    """Gives the answers in order, and the last one from then on."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, request):
        self.asked.append(request)
        return self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]


class Companion:
    """`await companion.read_file(path=...)` makes that call through the gate."""

    def __init__(self, db, workspace, level, user=None, *, tools=(), settings=None, **options):
        set_trust_level(db, level)
        options = {"conversation": "talk", "workspace": workspace, "approve": user} | options
        self.gate = Gate(db, load_settings(**settings or {}), [*COMPUTER_TOOLS, *tools], **options)

    def __getattr__(self, name):
        return lambda **given: self.gate.run(call(name, **given))
