import asyncio
import os
import socket
import sys
import uuid
from pathlib import Path

import psutil
import pytest

from grind_core.tools import shell
from grind_core.tools.approval import Answer
from grind_core.trust.decision import Policy
from grind_core.trust.protected import Protections
from grind_core.trust.sandbox import SandboxReport, seatbelt, sockets
from grind_core.trust.sandbox.git_use import GitUse
from grind_core.trust.sandbox.layout import lay_out
from grind_core.vault import trust
from tests.support.gate import Companion, User, call, git, needs_sandbox

pytestmark = needs_sandbox
PYTHON = f"{sys.executable} -IS"


@pytest.fixture(params=["sandboxed", "bare"])
def bash(request, db, project, monkeypatch):
    if request.param == "bare":
        monkeypatch.setattr(shell, "sandbox_report", lambda: SandboxReport("none", False, ""))
        trust.set_grant(db, trust.Grant("", "unsandboxed", ""), True)
    return Companion(db, project, 4)


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]


async def test_a_command_returns_when_it_exits(bash, project):
    assert (await bash.bash(command="sleep 200 & echo ok")).output == "ok"
    assert (await bash.bash(command="cat")).output == "(no output)"
    failed = await bash.bash(command="pwd; printf 'bad \\xff' >&2; exit 3")
    assert (failed.output, failed.is_error) == (f"{project}\nbad �\n[Exit status 3]", True)


async def test_a_command_that_is_not_text_is_refused(db, project):
    assert "NUL character" in (await Companion(db, project, 4).bash(command="echo \ud800")).output


async def test_a_child_that_ignores_term_ends_at_the_time_limit(db, project):
    result = await Companion(db, project, 4).bash(command="trap '' TERM; sleep 200", timeout=1)
    assert "Stopped at the limit of 1 s" in result.output


async def test_output_streams_and_cancelling_ends_the_whole_group(bash):
    marker, started = f"200.{uuid.uuid4().int}", asyncio.Event()
    command = f"trap '' TERM; sleep {marker} & echo started; wait"
    task = asyncio.create_task(
        bash.gate.run(call("bash", command=command), on_output=lambda *_: started.set())
    )
    await asyncio.wait_for(started.wait(), 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not running(marker)


async def test_long_output_keeps_its_head_and_tail(bash):
    output = (await bash.bash(command="seq 200000")).output
    assert output.startswith("1\n2\n")
    assert output.endswith("199999\n200000")
    assert "characters left out" in output
    assert len(output) < 25_000


async def test_secret_variables_stay_out_unless_listed(db, project, monkeypatch):
    values = {
        "OPENAI_API_KEY": "a",
        "DB": "pg://u:pw@h/",
        "NPM_TOKEN": "listed-value",
        "PLAIN": "d",
    }
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    companion = Companion(db, project, 4, settings={"shell_pass_env": ["NPM_TOKEN"]})
    result = await companion.bash(command='echo "$OPENAI_API_KEY,$DB,$NPM_TOKEN,$PLAIN"')
    assert result.output == ",,[secret NPM_TOKEN],d"


def test_a_secret_split_between_chunks_is_masked():
    shell.secrets.conceal("KEY", "abcdefghij")
    streamed = []
    output = shell.Output(streamed.append)
    output.add(b"x abcde")
    output.add(b"fghij\n")
    assert "".join(streamed) == output.text() == "x [secret KEY]\n"


async def test_the_network_comes_with_approval_or_a_grant(db, project, pages):
    command = (
        f"{PYTHON} -c \"import socket; socket.create_connection(('127.0.0.1', {pages.port}))\""
    )
    companion = Companion(db, project, 3, User(Answer("always")))
    assert not (await companion.bash(command=command)).is_error
    assert "Connection refused" in (await companion.bash(command=command)).output
    trust.set_grant(db, trust.Grant(str(project), "network", ""), True)
    assert not (await companion.bash(command=command)).is_error


@pytest.mark.skipif(sys.platform != "linux", reason="abstract sockets are Linux's")
@pytest.mark.parametrize("kind", ["file", "abstract", "abstract, on an older kernel"])
async def test_other_programs_sockets_are_out_of_reach(db, project, monkeypatch, kind):
    address = str(Path.home() / "s") if kind == "file" else f"\0grind-test-{uuid.uuid4()}"
    if "older" in kind:
        monkeypatch.setattr(sockets, "shut_out_abstract_sockets", lambda: False)
    code = f"import socket; socket.socketpair(); print('up'); socket.socket(1).connect({address!r})"
    companion = Companion(db, project, 3, User(True))
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        inside = await companion.bash(command=f'{PYTHON} -uc "{code}"')
        outside = await companion.bash(command=f'{PYTHON} -uc "{code}"', outside_sandbox=True)
    assert (inside.output[:2], inside.is_error, outside.output) == ("up", True, "up")


async def test_other_processes_are_out_of_sight_and_tmp_is_private(db, project):
    companion, name = Companion(db, project, 4), uuid.uuid4()
    assert (await companion.bash(command=f"kill -0 {os.getpid()}")).is_error
    await companion.bash(command=f'echo kept > "$TMPDIR/{name}"')
    assert (await companion.bash(command=f'cat "$TMPDIR/{name}"')).output == "kept"
    assert not Path(f"/tmp/{name}").exists()


async def test_deny_rules_for_files_hold_in_the_shell(db, project):
    (project / "sub").mkdir()
    for path in (project / "sub/x.pem", project.parent / "diary"):
        path.write_text("private")
    deny = ["read_file(*.pem)", "read_file(~/diary)", "edit_file(a.txt)"]
    companion = Companion(db, project, 4, settings={"permissions": {"deny": deny}})
    result = await companion.bash(command="cat sub/x.pem ~/diary; tee a.txt; cat a.txt")
    assert "private" not in result.output
    assert "\none\ntwo\n[The sandbox" in result.output


async def test_the_prompt_shows_what_would_be_lost(db, repository):
    (repository / "a.txt").write_text("changed")
    (repository / "build").mkdir()
    for number in range(12):
        (repository / f"build/{number:02}.o").touch()
    user = User(False)
    companion = Companion(db, repository, 3, user)
    for command in ("rm -r build *.txt", "git reset --hard", "git clean -fd", "echo '\r' > a.txt"):
        await companion.bash(command=command)
    removal, reset, clean, overwrite = ("\n".join(request.notes) for request in user.asked)
    assert f"In {repository}" in removal
    assert "Later runs that do not ask have no network" in removal
    assert "Deletes 13 files:\n  a.txt\n  build/00.o" in removal
    assert "not committed:\n   M a.txt" in removal
    assert "Uncommitted changes at risk:\n   M a.txt" in reset
    assert "build/" in clean
    assert "holds 7 bytes" in overwrite
    assert user.asked[3].body == "echo '\\x0d' > a.txt"


async def test_with_no_sandbox_each_prompt_says_so(db, project, monkeypatch):
    monkeypatch.setattr(shell, "sandbox_report", lambda: SandboxReport("none", False, ""))
    user = User(Answer("always"))
    for _ in range(2):
        await Companion(db, project, 4, user).bash(command="true")
    assert ["NO SANDBOX" in request.notes[1] for request in user.asked] == [True, True]


async def test_new_repositories_and_worktrees_are_left_working(db, repository):
    command = "git clone -q . copy && git worktree add -q tree && git init -q fresh"
    assert (await Companion(db, repository, 4).bash(command=command)).output == "(no output)"
    for folder in ("copy", "tree"):
        assert "First" in git(repository / folder, "log")


async def test_a_new_repository_keeps_its_harmless_settings(db, project):
    command = "git init -q && git config user.name Me && git config core.pager mine"
    assert "disarmed" in (await Companion(db, project, 4).bash(command=command)).output
    settings = git(project, "config", "--local", "--list")
    assert "user.name=Me" in settings
    assert "pager" not in settings


def test_the_macos_profile_takes_paths_as_parameters(db, repository):
    layout = lay_out(Policy(4, (repository,)), Protections(db.path, [repository]), GitUse())
    _, _, profile, *parameters, _ = seatbelt.wrapper(layout, network=False)
    names = {path: name[2:] for name, _, path in (each.partition("=") for each in parameters)}
    assert (
        f'(deny file-write* (subpath (param "{names[str(repository / ".git/hooks")]}")))' in profile
    )
    assert (
        f'(deny file-read* file-write* (subpath (param "{names[str(db.path.parent)]}")))' in profile
    )
    assert str(repository) not in profile
    assert "network" not in profile
    assert profile.count("(") == profile.count(")")


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("git remote add origin x 2>&1 | tail", "use outside_sandbox"),
        ("cat .env", "read_file(.env)"),
        ("touch ../x", "grind trust folder"),
    ],
)
async def test_the_model_is_told_what_stood_in_the_way(db, repository, command, note):
    (repository / ".env").write_text("A=1")
    output = (await Companion(db, repository, 4).bash(command=command)).output
    assert note in output
