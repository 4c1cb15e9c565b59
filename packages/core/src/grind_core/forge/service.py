"""Having the system start the daemon at login: a systemd user unit, or a launchd agent."""

import os
import plistlib
import sys
from pathlib import Path

from grind_core.errors import GrindError
from grind_core.forge.journal import journal_path
from grind_core.trust.system_programs import run_system_program
from grind_core.trust.workspace import system_program, workspace_at
from grind_core.vault import Vault

UNIT, LABEL = "grind.service", "grind.daemon"
# No key is copied: the file is no place for one.
_CARRIED = ("PATH", "GRIND_HOME", "GRIND_MODEL", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "TZ")
_UNIT = """\
[Unit]
Description=Grind: reminders, rules and delegated quests

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=30
KillMode=mixed

[Install]
WantedBy=default.target
"""


def service_path() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"{LABEL}.plist"
    settings = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(settings, "systemd/user", UNIT)


def service_text(db: Vault) -> str:
    from grind_core.forge.jobs import command_line

    command = command_line(db, "daemon")
    carried = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    if "GRIND_HOME" in carried:
        carried["GRIND_HOME"] = str(db.path.absolute().parent)
    if sys.platform == "darwin":
        agent = {
            "Label": LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": carried,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "StandardErrorPath": str(journal_path(db)),
        }
        return plistlib.dumps(agent).decode()
    return _UNIT.format(
        command=" ".join(_quoted(word).replace("$", "$$") for word in command),
        environment="\n".join(f"Environment={_quoted(f'{k}={v}')}" for k, v in carried.items()),
    )


def install(db: Vault) -> Path:
    """Write the file and start the service. If the system refuses, the file goes again."""
    path, was_there = service_path(), service_path().exists()
    _controller()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(service_text(db), "utf-8")
    try:
        if sys.platform == "darwin":
            _control("bootout", f"gui/{os.getuid()}/{LABEL}", may_fail=True)
            _control("bootstrap", f"gui/{os.getuid()}", str(path))
        else:
            _control("--user", "daemon-reload")
            _control("--user", "enable", "--now", UNIT)
    except GrindError:
        if not was_there:
            path.unlink()
        raise
    return path


def uninstall() -> Path:
    path = service_path()
    if not path.exists():
        raise GrindError("The daemon is not installed.")
    if sys.platform == "darwin":
        _control("bootout", f"gui/{os.getuid()}/{LABEL}", may_fail=True)
    else:
        _control("--user", "disable", "--now", UNIT)
    path.unlink()
    return path


def _controller() -> str:
    name = "launchctl" if sys.platform == "darwin" else "systemctl"
    if system_program(name, (workspace_at(),)):
        return name
    raise GrindError(f"There is no {name} here. Have cron run `grind forge tick` each minute.")


def _control(*words: str, may_fail: bool = False) -> None:
    name = _controller()
    failure = run_system_program(name, words, [workspace_at()], seconds=100).failure
    if failure and not may_fail:
        raise GrindError(f"`{name} {' '.join(words)}` failed: {failure}")


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return '"' + "".join(escapes.get(letter, letter) for letter in word) + '"'
