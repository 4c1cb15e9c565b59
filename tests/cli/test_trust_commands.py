import asyncio
import io
import json
import os
import pty
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from grind_cli.approval import ask_at_terminal
from grind_core.errors import GrindError
from grind_core.settings import load_settings
from grind_core.tools.approval import Answer
from grind_core.trust.secrets import fill_secrets, mask
from tests.support.gate import Companion, User, make_project
from tests.support.keyring import memory_keyring


@pytest.fixture(autouse=True)
def project(monkeypatch):
    project = make_project()
    monkeypatch.chdir(project)
    return project


def test_raising_trust_shows_what_it_unlocks_and_needs_confirming(grind):
    assert "▸ 1 Advisor" in grind("trust").out
    refused = grind("trust", "3")
    assert refused.status == 1
    assert all(words in refused.err for words in ("read and search", "run commands", "--yes"))
    assert grind("trust", "--json").json["level"] == 1
    assert grind("trust", "--yes", "Agent", "--json").json == {
        "level": 3,
        "name": "Agent",
        "was": 1,
    }
    assert grind("trust", "2").out == "Trust is 2 (Scribe).\n"
    assert "no trust level 7" in grind("trust", "7").err
    assert "grind trust network on" in grind("trust", "4", "--yes").err
    assert [entry["subject"] for entry in grind("trust", "log", "--json").json] == [
        "trust level 2 to 4",
        "trust level 3 to 2",
        "trust level 1 to 3",
    ]


def test_grants_are_confirmed_listed_and_withdrawn(grind, project):
    (project.parent / "lib").mkdir()
    for words in (["network", "on"], ["folder", "../lib"], ["unsandboxed", "on"]):
        assert grind("trust", *words).status == 1
    assert "whole home" in grind("trust", "folder", "~", "--yes").err
    grind("trust", "network", "on", "--yes")
    grind("trust", "folder", "../lib", "--yes")
    grind("trust", "unsandboxed", "on", "--accept", "I accept unsandboxed commands")
    assert len(grind("trust", "rules", "--json").json["grants"]) == 3
    for words in (["network", "off"], ["folder", "../lib", "--remove"], ["unsandboxed", "off"]):
        assert grind("trust", *words).status == 0
    assert grind("trust", "rules").out == "No rules or standing answers yet.\n"


async def test_a_revoked_answer_is_asked_again(grind, db, project):
    user = User(Answer("always"))
    companion = Companion(db, project, 3, user)
    await companion.write_file(path="b", content="1")
    assert f"1  edit_file({project}/b)" in grind("trust", "rules").out
    assert grind("trust", "revoke", "1", "9").status == 1
    await companion.write_file(path="b", content="2")
    assert len(user.asked) == 1
    assert grind("trust", "revoke", "1").status == 0
    await companion.write_file(path="b", content="3")
    assert len(user.asked) == 2


async def test_a_good_record_suggests_and_never_acts(grind, db, clock, project):
    companion = Companion(db, project, 3, User(True))
    start = db.now()
    for number in range(30):
        db.now = lambda number=number: start + timedelta(days=number // 10)
        await companion.write_file(path="b", content=str(number))
    shown = grind("trust", "--json").json
    assert (shown["level"], shown["record"]["approved"]) == (3, 30)
    assert [(s["rule"], s["level"]) for s in shown["suggestions"]] == [
        ("edit_file", None),
        (None, 4),
    ]
    assert "grind trust allow edit_file" in grind("trust").out
    assert not grind("trust", "rules", "--json").json["standing"]
    for _ in range(2):
        assert grind("undo").status == 0
    assert (project / "b").read_text() == "27"
    shown = grind("trust", "--json").json
    assert (shown["record"]["undone"], shown["suggestions"]) == (2, [])


async def test_a_change_that_cannot_be_undone_can_be_kept(grind, db, project):
    await Companion(db, project, 4).write_file(path="b\x1b", content="1")
    (project / "b\x1b").write_text("mine")
    assert "b\\x1b" in grind("trust", "changes").out
    assert "\x1b" not in grind("trust", "log").out
    assert "has changed since" in grind("trust", "changes", "--undo", 1).err
    assert grind("trust", "changes", "--keep", 1).status == 0
    assert grind("trust", "changes", "--json").json == []
    assert (project / "b\x1b").read_text() == "mine"


def claude_settings(folder, encoding="utf-8", **permissions):
    file = folder / ".claude/settings.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"permissions": permissions}), encoding)
    return file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_claude_code_rules_come_over(grind, configure, encoding):
    configure("# mine\n[permissions]\ndeny = [\n  'bash(ssh *)',  # keep\n]\n")
    allow = [
        "Bash(npm run test:*)",
        "WebFetch(domain:docs.rs)",
        "Edit(/src/**)",
        "mcp__git",
        "Task(x)",
    ]
    deny = ["Read(./.env)", "Read(//etc/**)", "WebSearch"]
    claude_settings(Path.home(), encoding, allow=allow, deny=deny, defaultMode="bypassPermissions")
    assert grind("trust", "import").status == 1
    assert len(grind("trust", "import", "--dry-run", "--json").json["added"]) == 7
    assert "docs.rs" not in grind("trust", "import", "--dry-run", "--json").err
    assert not load_settings().permissions.allow
    assert len(grind("trust", "import", "--yes", "--json").json["skipped"]) == 2
    assert load_settings().permissions.model_dump() == {
        "allow": (
            "bash(npm run test *)",
            "fetch_url(docs.rs)",
            "edit_file(./src/**)",
            "mcp__git__*",
        ),
        "ask": (),
        "deny": ("bash(ssh *)", "read_file(./.env)", "read_file(/etc/**)", "web_search"),
    }
    assert grind("trust", "import", "--json").json["unchanged"] == 7
    kept = (Path(os.environ["GRIND_HOME"]) / "config.toml").read_text()
    assert "# mine" in kept
    assert "# keep" in kept


def test_what_a_project_allows_holds_only_there(grind, project):
    file = claude_settings(project, allow=["Bash(make *)"], deny=["Read(/secrets/**)"])
    grind("trust", "import", file, "--yes")
    rules = grind("trust", "rules", "--json").json
    assert (rules["allow"], rules["deny"]) == ([], [f"read_file({project}/secrets/**)"])
    assert [(a["rule"], a["workspace"]) for a in rules["standing"]] == [
        ("bash(make *)", str(project))
    ]


def test_a_bad_file_or_rule_is_named(grind, project, configure):
    assert "not valid JSON" in grind("trust", "import", "a.txt").err
    assert "No such file" in grind("trust", "import").err
    configure("[permissions]\ndeny = ['read(.env)']\n")
    assert "line 2" in (said := grind("trust", "rules").err)
    assert "read_file" in said


def test_secrets_live_in_the_keyring_and_are_never_shown(grind, home, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("tk_very-private\n"))
    with memory_keyring() as keyring:
        assert grind("secret", "set", "NTFY").out == "Stored NTFY.\n"
        assert keyring.stored == {("grind", "NTFY"): "tk_very-private"}
        assert grind("secret", "list", "--json").json == ["NTFY"]
        assert mask(fill_secrets("Bearer ${secret:NTFY}")) == "Bearer [secret NTFY]"
        assert not any(b"very-private" in f.read_bytes() for f in home.rglob("*") if f.is_file())
        assert grind("secret", "remove", "NTFY").status == 0
        assert not keyring.stored
        with pytest.raises(GrindError, match="grind secret set NTFY"):
            fill_secrets("${secret:NTFY}")


def test_with_no_keyring_the_variable_is_named(grind, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("value"))
    assert "environment variable NTFY" in grind("secret", "set", "NTFY").err
    assert grind("secret", "list", "--json").json == []


@pytest.mark.parametrize(
    ("typed", "said"),
    [("y", "Changed"), ("what\nE", "Changed"), ("", "said no"), ("n too soon", "said: too soon")],
)
async def test_the_terminal_prompt(db, project, monkeypatch, capsys, typed, said):
    keyboard, terminal = pty.openpty()

    async def approve(request):
        asking = asyncio.create_task(ask_at_terminal(request))
        await asyncio.sleep(0)  # lets it show the question
        os.write(keyboard, f"{typed}\n".encode())
        return await asking

    with open(terminal) as stdin, open(keyboard):
        monkeypatch.setattr(sys, "stdin", stdin)
        companion = Companion(db, project, 3, approve)
        result = await companion.edit_file(path="a.txt", old_text="two", new_text="\x1b[2J")
    assert said in result.output
    assert "│ -two\n│ +\\x1b[2J\n" in capsys.readouterr().err


def test_the_log_is_in_the_chosen_time_zone(grind, configure):
    configure('timezone = "Asia/Tokyo"')
    grind("trust", "2", "--yes")
    assert grind("trust", "log").out.startswith("2027-01-04 18:00")
