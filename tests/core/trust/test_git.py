"""Everyday git in the sandbox: beside hidden files, from a subfolder, and in a worktree."""

import shutil
import subprocess
import sys
import time

import pytest

from tests.support.gate import Companion, git, needs_sandbox

pytestmark = [needs_sandbox, pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap's")]


@pytest.fixture
def with_env_files(repository):
    (repository / ".env.test").write_text("A=committed")
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "Track it")
    (repository / "my [app]").mkdir()
    (repository / "my [app]/.env").write_text("A=planted")
    return repository


def marks(repository):
    return git(repository, "ls-files", "-v", ".env.test")[0]


async def test_git_passes_over_hidden_files(db, with_env_files):
    repository, companion = with_env_files, Companion(db, with_env_files, 4)
    excluded = (repository / ".git/info/exclude").read_text()
    (repository / ".env.test").write_text("A=planted too")
    for command in (
        "echo 3 >> a.txt && git diff && git commit -am Three",
        "touch b && git stash -u && git stash pop",
        "git add -A && git commit -m More",
    ):
        result = await companion.bash(command=command)
        assert not result.is_error, result.output
    assert "my [app]" in (await companion.bash(command="git status -s")).output
    assert "planted" not in git(repository, "log", "-p", "--all")
    assert git(repository, "ls-files").split() == [".env.test", "a.txt", "b"]
    assert git(repository, "status", "-s") == ' M .env.test\n?? "my [app]/"\n'
    assert (repository / ".env.test").read_text() == "A=planted too"
    assert (repository / ".git/info/exclude").read_text() == excluded


async def test_a_switch_that_would_change_a_hidden_file_is_refused_whole(db, with_env_files):
    result = await Companion(db, with_env_files, 4).bash(command="git switch -d HEAD~")
    assert "hides .env files" in result.output
    assert git(with_env_files, "log", "-1", "--format=%s") == "Track it\n"


async def test_a_hidden_folder_is_not_committed_as_deleted(db, repository):
    (repository / "secrets").mkdir()
    (repository / "secrets/prod.yaml").write_text("sealed")
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "Track it")
    rules = {"permissions": {"deny": ["read_file(./secrets/**)"]}}
    command = "touch b && git add -A && git commit -qm More"
    await Companion(db, repository, 4, settings=rules).bash(command=command)
    assert git(repository, "ls-files", "-v") == "H a.txt\nH b\nH secrets/prod.yaml\n"


async def test_the_users_own_mark_stays_and_a_stuck_one_is_reported(db, with_env_files):
    companion = Companion(db, with_env_files, 4)
    result = await companion.bash(command="git status; touch .git/index.lock")
    assert "--no-skip-worktree" in result.output
    (with_env_files / ".git/index.lock").unlink()
    await companion.bash(command="git status")
    assert marks(with_env_files) == "S"


@pytest.mark.parametrize("start", ["subfolder", "worktree"])
async def test_a_commit_works_away_from_the_git_folder(db, repository, start):
    workspace = repository / "sub" if start == "subfolder" else repository.parent / "tree"
    workspace.mkdir()
    if start == "worktree":
        git(repository, "worktree", "add", "-q", str(workspace))
    rules = {"permissions": {"deny": ["read_file(*.pem)"]}}
    companion = Companion(db, workspace, 4, settings=rules)
    command = "touch b && git switch -qc work && git add -A && git commit -qm 'Merge, reset'"
    assert (await companion.bash(command=command)).output == "(no output)"
    changed = git(repository, "show", "--format=", "--name-status", "work")
    assert changed == ("A\tsub/b\n" if start == "subfolder" else "A\tb\n")

    closed = [repository / name for name in (".git/hooks/pre-commit", ".git/commondir", "c")]
    names = " ".join(map(str, closed))
    await companion.bash(command=f"git config core.pager planted; echo x | tee {names}")
    assert not any(path.exists() for path in closed)
    assert "planted" not in git(repository, "config", "--list")


async def test_a_subfolder_cannot_leave_a_checkout_half_switched(db, repository):
    git(repository, "branch", "old")
    (repository / "a.txt").write_text("new")
    git(repository, "commit", "-qam", "Second")
    (repository / "sub").mkdir()
    result = await Companion(db, repository / "sub", 4).bash(command="git checkout old")
    assert "top of the repository with `grind trust folder`" in result.output
    assert git(repository, "log", "-1", "--format=%s") == "Second\n"


async def test_pointing_at_another_repository_does_not_open_it(db, repository):
    git(repository, "worktree", "add", "-q", "../tree")
    (workspace := repository.parent / "download").mkdir()
    for target in (".git", ".git/worktrees/tree"):
        (workspace / ".git").write_text(f"gitdir: {repository / target}\n")
        assert (await Companion(db, workspace, 4).bash(command="git tag planted")).is_error
    assert git(repository, "tag") == ""


@pytest.mark.parametrize("hooks", [".git/hooks", "tools/hooks"])
async def test_a_hook_cannot_be_made_even_for_a_moment(db, repository, hooks):
    shutil.rmtree(repository / ".git/hooks")
    git(repository, "config", "core.hooksPath", hooks)
    command = f"mkdir -p {hooks}; touch {hooks}/pre-commit; ls {hooks}; git status -s"
    result = await Companion(db, repository, 4).bash(command=command)
    assert "Read-only file system" in result.output
    assert not any((repository / hooks).iterdir())


async def test_a_command_that_diverts_git_is_stopped(db, repository):
    result = await Companion(db, repository, 4).bash(command="touch .git/commondir; sleep 200")
    assert "send git to other hooks" in result.output
    assert not (repository / ".git/commondir").exists()


async def test_things_are_put_right_even_if_grind_is_killed(with_env_files):
    command = "git status; mkdir .grind; git init -q n; touch n/.git/hooks/pre-push up; sleep 200"
    code = (
        "import sys, pathlib; from grind_core.trust.sandbox.process import *; "
        "roots = (pathlib.Path.cwd(),); kept = Protections(pathlib.Path.home() / 'v', roots); "
        "run_command(Job(sys.argv[1], Policy(4, roots), kept, 60, True, False), len)"
    )

    def wait_for(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    with subprocess.Popen([sys.executable, "-c", code, command], cwd=with_env_files) as grind:
        wait_for((with_env_files / "up").exists)
        assert marks(with_env_files) == "S"
        grind.kill()
    wait_for(lambda: marks(with_env_files) == "H")
    assert not (with_env_files / ".grind").exists()
    assert not (with_env_files / "n/.git/hooks/pre-push").exists()
