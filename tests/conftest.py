"""Every test gets an empty home, a clock it controls and no way to reach a real provider."""

import json
import os
import shutil
import time
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from grind_cli.app import run
from grind_core.vault import open_vault
from tests.support.clock import FakeClock

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """GRIND_HOME, inside a scratch HOME. It is not the test's `tmp_path`."""
    user = tmp_path_factory.mktemp("user")
    for name in list(os.environ):
        ours = name.startswith(("GRIND_", "ANTHROPIC_", "OPENAI_", "OLLAMA_", "XDG_"))
        if (ours and not name.startswith("GRIND_TEST_")) or name.endswith(("_API_KEY", "_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("GRIND_HOME", str(user / "grind"))
    monkeypatch.setenv("GRIND_DEBUG", "1")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    return user / "grind"


@pytest.fixture(scope="session")
def empty_vault(tmp_path_factory):
    """A migrated vault to copy, which is quicker than migrating one for each test."""
    path = tmp_path_factory.mktemp("template") / "vault.db"
    open_vault(path).close()
    return path


@pytest.fixture
def vault_file(home, empty_vault):
    home.mkdir(mode=0o700, exist_ok=True)
    return shutil.copy(empty_vault, home / "vault.db")


@pytest.fixture
def clock():
    return FakeClock("2027-01-04 09:00")  # a Monday


@pytest.fixture
def db(vault_file, clock):
    with open_vault(clock=clock) as vault:
        yield vault


@pytest.fixture
def configure(home):
    """Write config.toml."""

    def write(text):
        home.mkdir(mode=0o700, exist_ok=True)
        (home / "config.toml").write_text(text, "utf-8")

    return write


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def grind(vault_file, clock, capsys):
    """Run a command line in this process: `grind("done", "read", "--json").json`."""

    def command(*args):
        capsys.readouterr()
        status = run([str(arg) for arg in args], clock)
        return Ran(status, *capsys.readouterr())

    return command
