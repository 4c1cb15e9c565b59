"""What a sandboxed command can read beyond its workspace. Every key here is a decoy."""

import asyncio
import os
import sys
import threading
from pathlib import Path

import pytest

from grind_core.tools import executor, shell
from grind_core.trust.sandbox import sight
from tests.support.gate import Companion, git, needs_sandbox

pytestmark = [needs_sandbox, pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap's")]
DEEP = ["code/shop/apps/api/.env", ".tool/work/a/.env.local", "code/node_modules/x/id_rsa"]


def plant(*names, text="planted\n"):
    for name in names:
        (file := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return file


@pytest.fixture
def run(db, project):
    async def output(command, workspace=project, **settings):
        return (await Companion(db, workspace, 4, settings=settings).bash(command=command)).output

    return output


async def test_credentials_are_hidden_wherever_they_lie(run):
    plant(*DEEP, ".cargo/.env")
    plant("code/shop/apps/api/main.py", text="plain\n")
    assert await run("grep -rsh -e planted -e plain $(printenv HOME); :") == "(no output)"
    assert await run("grep -rsh -e planted -e plain ~; :") == "plain"
    named = await run("cat " + " ".join(f"~/{name}" for name in DEEP))
    assert (named.count("Permission denied"), "planted" in named) == (2, False)


async def test_what_is_too_large_to_search_is_left_out(run, monkeypatch):
    monkeypatch.setattr(sight, "MOST_FOLDERS", 4)
    plant("code/big/a/b/c/d/.env")
    plant("code/small/notes", "code/big/a/b/c/notes", text="plain\n")
    output = await run("grep -rs -e planted -e plain ~/code")
    assert output.splitlines()[0] == f"{Path.home()}/code/small/notes:plain"
    assert output.splitlines()[1].endswith(f"to see it: {Path.home()}/code/big]")
    output = await run("ls ~/code/big/a/b/c >/dev/null; grep -rsh -e planted -e plain ~/code")
    assert output.splitlines()[:2] == ["plain", "plain"]
    assert "planted" not in output


async def test_a_folder_that_cannot_be_listed_is_left_out_and_left_alone(run):
    folder = plant("code/shut/.env").parent
    folder.chmod(0o311)
    assert "planted" not in await run("cd ~/code; n=shut; cat $n/.env")
    assert folder.stat().st_mode & 0o777 == 0o311


async def test_the_model_is_told_how_to_see_a_file(run, project):
    file = plant("data/my.csv", text="plain")
    (project / "report.sh").write_text(f"cat {file}")
    assert f"Put `: {file};` in front" in await run("sh report.sh")
    assert await run(f": {file}; sh report.sh") == "plain"
    assert await run("sh report.sh", permissions={"allow": ["read_file(~/data/**)"]}) == "plain"


async def test_toolchains_and_dependencies_outside_the_workspace_work(run, project, monkeypatch):
    home = Path.home()
    parts = [".rustup/t/x", "sdk/lib/x", "apps/fmt/x", "lib/x", "linked/x", "editable/x", "ca.pem"]
    plant(*parts, text="plain\n")
    plant("lib/deep/er/.env", "apps/fmt/conf/.env")
    script = "#!/bin/sh\ncd; cat " + " ".join(parts) + "; cat lib/deep/er/.env apps/fmt/conf/.env"
    plant("sdk/bin/build", "apps/fmt/fmt", text=f"{script} 2>/dev/null; :").chmod(0o755)
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/fmt").symlink_to("../../apps/fmt/fmt")
    (project / "data").symlink_to(home / "linked")
    (project / "Cargo.toml").write_text('lib = { path = "../lib" }')
    plant("project/.venv/lib/python3.11/site-packages/a.pth", text=f"{home}/editable")
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}/sdk/bin:{os.environ['PATH']}")
    monkeypatch.setenv("SSL_CERT_FILE", f"{home}/ca.pem")
    output = await run("fmt")
    assert (output.count("plain"), "planted" in output) == (len(parts), False), output


async def test_settings_in_the_folders_above_still_apply(run):
    plant(
        "work/.python-version", "work/.cargo/config.toml", "work/node_modules/x/i.js", text="up\n"
    )
    plant("work/.env", "work/.cargo/.env", "work/diary.txt")
    (Path.home() / "work/team/app").mkdir(parents=True)
    sibling = plant("work/packages/b/i.js", text="up\n").parent
    (Path.home() / "work/node_modules/b").symlink_to(sibling)
    walk_up = 'up=$(dirname "$(dirname "$PWD")"); grep -rsh -e up -e planted "$up"; :'
    assert await run(walk_up, Path.home() / "work/team/app") == "up\nup\nup\nup"


async def test_environments_bring_their_editable_installs(run):
    home = Path.home()
    plant("lib/a.py", text="plain")
    plant("app/src/main.py", "envs/app/bin/activate", text="")
    for environment in ("app/.venv", "envs/app"):
        plant(f"{environment}/lib/python3.11/site-packages/a.pth", text=f"{home}/lib")
    read = 'cat "$(printenv HOME)"/l?b/a.py'
    assert await run(read, home / "app/src") == "plain"
    assert "plain" not in await run(read)
    assert await run(f". ~/envs/app/bin/activate; {read}") == "plain"


async def test_wrappers_and_makefiles_reach_what_they_name(run, project, monkeypatch):
    home = Path.home()
    plant("apps/tool/run", text="#!/bin/sh\necho plain").chmod(0o755)
    plant(".local/bin/tool", text='#!/bin/sh\nexec "$HOME/apps/tool/run"').chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{os.environ['PATH']}")
    assert await run("tool") == "plain"
    plant("common/x.h", text="header")
    (project / "Makefile").write_text("all:\n\tcc -I../common main.c\n")
    assert await run('cat "$(printenv HOME)"/c?mmon/x.h') == "header"


async def test_git_finds_its_worktrees_borrowed_objects_remotes_and_hooks(run):
    home = Path.home()
    plant(".gitconfig", text="[user]\nname = Me\nemail = me@example.com\n")
    origin, app = plant("origin/a").parent, home / "app"
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "First"]):
        git(origin, *words)
    git(home, "clone", "-q", "--shared", str(origin), str(app))
    git(app, "worktree", "add", "-q", str(home / "linked"))
    plant("checks/lint", text="#!/bin/sh\necho linted").chmod(0o755)
    plant("app/.git/hooks/pre-commit", text=f"#!/bin/sh\n{home}/checks/lint").chmod(0o755)
    assert await run("git worktree prune --dry-run -v && git fetch -q", app) == "(no output)"
    commit = "git commit -q --allow-empty -m Next"
    assert await run(f"{commit} && git log --format=%s", app) == "linted\nNext\nFirst"


async def test_an_index_password_is_a_credential(run):
    settings = plant(".config/pip/pip.conf", text="index-url = https://index.example/simple")
    assert "index.example" in await run("cat ~/.config/pip/pip.conf")
    settings.write_text("index-url = https://me:planted@index.example/simple")
    assert "planted" not in await run("cat ~/.config/pip/pip.conf; grep -rs planted ~/.config")


async def test_a_failure_is_blamed_on_its_real_cause(run):
    plant("Downloads/a")
    assert "network" not in await run("echo ModuleNotFoundError; exit 1")
    assert "write only to the workspace" in await run("echo hi > ~/Downloads/new.txt")


async def test_a_command_cannot_pass_a_folder_off_as_a_toolchain(run, project, monkeypatch):
    plant("code/lib/deep/.env", "code/bin/tool")
    monkeypatch.setenv("VIRTUAL_ENV", f"{project}/.venv")
    monkeypatch.setenv("PATH", f"{project}/.venv/bin:{project}/bin:{os.environ['PATH']}")
    await run("ln -s ../code .venv; mkdir bin; ln -s ../../code/bin/tool bin")
    assert "Permission denied" in await run("n=deep; cat .venv/lib/$n/.env")


async def test_git_finds_settings_that_are_kept_elsewhere(db):
    home = Path.home()
    plant("dotfiles/git", text="[include]\npath = ~/.me\n[core]\nexcludesFile = ~/.ignored\n")
    plant(".me", text="[user]\nname = Me\nemail = me@example.com\n")
    plant(".ignored", "app/junk", "app/kept", text="junk\n")
    (home / ".gitconfig").symlink_to("dotfiles/git")
    command = "git init -q && git add -A && git commit -qm First"
    await Companion(db, home / "app", 4).bash(command=command)
    assert git(home / "app", "show", "--format=%an", "--name-only").split() == ["Me", "kept"]


async def test_naming_or_linking_gives_no_way_into_the_systems_tmp(run, project, tmp_path):
    if not tmp_path.is_relative_to("/tmp"):
        pytest.skip("the tests' folders are elsewhere")
    (tmp_path / "scrap").write_text("planted")
    (project / "link").symlink_to(tmp_path)
    assert "planted" not in await run(f"cat {tmp_path}/scrap link/scrap")


async def test_deny_rules_hold_in_what_is_named_but_spare_the_system(run):
    plant("code/a/b.txt")
    deny = {"deny": ["read_file(*.txt)", "read_file(passwd)"]}
    output = await run("grep -rs planted ~/code; grep -c ^root: /etc/passwd", permissions=deny)
    assert output == "1"


@pytest.mark.parametrize("level", [2, 3])
async def test_the_search_starts_while_the_model_answers(db, project, monkeypatch, level):
    searched, search = threading.Event(), shell.survey_ahead
    monkeypatch.setattr(executor, "_REQUEST_SENT_SECONDS", 0)
    monkeypatch.setattr(shell, "survey_ahead", lambda *given: (search(*given), searched.set()))
    Companion(db, project, level).gate.heard("Run the tests")
    assert await asyncio.to_thread(searched.wait, 30 if level == 3 else 0.05) == (level == 3)
    plant("project/late/.env")
    assert "planted" not in (await Companion(db, project, 4).bash(command="cat late/.e*")).output
