import os
import shlex
import sqlite3
from contextlib import closing

import pytest

from grind_core.exchange import daily
from grind_core.vault import backups, migrations, open_vault, trust
from grind_core.vault.rules import Rule, rules


@pytest.fixture
def fifty(bring):
    bring("todo.txt", "\n".join(f"Quest {n}" for n in range(50)))


def kept(vault_file):
    return [(one.taken.day, one.reason) for one in backups.listed(vault_file)]


def spoil_a_page(vault_file, table="memories"):
    """Damage that no game command reads."""
    with closing(sqlite3.connect(vault_file)) as sql:
        [(page,)] = sql.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,))
    with vault_file.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def test_an_empty_backup_over_fifty_quests_warns_and_can_be_taken_back(grind, bring, listed):
    empty = grind("backup", "--json").json["path"]
    bring("todo.txt", "\n".join(f"Quest {n}" for n in range(50)))
    ran = grind("restore", empty, "--json")
    assert "0 quests" in ran.err and "50 quests" in ran.err
    assert listed() == {}
    assert grind("restore", ran.json["previous"]).status == 0
    assert len(listed()) == 50


def test_a_restore_is_seen_by_a_program_that_has_the_vault_open(grind, fifty, db, tmp_path):
    grind("backup", tmp_path / "a.db")
    grind("undo")
    grind("restore", tmp_path / "a.db")
    assert db.sql.execute("SELECT count(*) FROM quests").fetchone()[0] == 50
    assert db.sql.execute("PRAGMA journal_mode").fetchone()[0] == "wal"


def test_a_restore_raises_no_trust_and_revives_no_grant(grind, db, tmp_path):
    grant = trust.Grant("", "network", "")
    trust.set_trust_level(db, 4), trust.set_grant(db, grant, True)
    trust.add_standing_answer(db, "bash(git *)", tmp_path)
    grind("backup")
    trust.set_trust_level(db, 2), trust.set_grant(db, grant, False)
    trust.revoke_standing_answer(db, trust.standing_answers(db)[0])
    assert "Trust is at level 2" in grind("restore", "1").out
    assert (trust.trust_level(db), trust.grants(db), trust.standing_answers(db)) == (2, [], [])


def test_a_restored_rule_waits_for_the_user(grind, db):
    rules.add(db, Rule(0, "event", "level_up", "run", "true", "/", "user", 3, {}, approved=True))
    grind("backup")
    assert "rules are paused" in grind("restore", "1").out
    assert [(rule.status, rule.approved) for rule in rules.all(db)] == [("paused", False)]
    assert "the vault was restored" in grind("doctor").out


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_vault_is_refused_and_then_restored(grind, fifty, listed, vault_file, content):
    with open_vault() as db:
        trust.set_trust_level(db, 3)
    grind("backup")
    vault_file.write_bytes(content)
    assert "grind restore" in grind("today").err
    assert "50 quests" in grind("restore").out
    assert vault_file.read_bytes() == content
    previous = grind("restore", "latest", "--json").json["previous"]
    assert (len(listed()), grind("status", "--json").json["trust"]) == (50, 1)
    assert os.path.getsize(previous) == len(content)


def test_a_bad_backup_is_refused_and_nothing_changes(grind, fifty, listed, tmp_path):
    grind("backup", tmp_path / "spoilt.db"), grind("backup", tmp_path / "newer.db")
    spoil_a_page(tmp_path / "spoilt.db")
    with closing(sqlite3.connect(tmp_path / "newer.db")) as sql:
        sql.execute("PRAGMA user_version = 999")
    (tmp_path / "empty.db").touch()
    (tmp_path / "text.db").write_text("{}" * 100)
    causes = {"spoilt": "damaged", "newer": "newer Grind", "empty": "empty", "text": "no backup"}
    for name, cause in causes.items():
        assert cause in grind("restore", tmp_path / f"{name}.db").err
    assert len(listed()) == 50


def test_one_backup_a_day_is_kept_for_the_set_days(grind, fifty, clock, configure, vault_file):
    configure("backup_days = 3")
    assert kept(vault_file) == []
    for _ in range(10):
        clock.advance(hours=12)
        grind("today")
    assert kept(vault_file) == [(9, "daily"), (8, "daily"), (7, "daily")]


def test_empty_backups_never_push_out_the_last_full_one(
    grind, fifty, clock, configure, vault_file, listed
):
    configure("backup_days = 2")
    grind("memory", "add", "I keep bees")
    for day in range(7):
        if day == 2:
            vault_file.unlink()
        clock.advance(days=1)
        grind("today")
    assert kept(vault_file) == [(11, "daily"), (10, "daily"), (6, "held")]
    assert b"bees" not in backups.listed(vault_file)[2].path.read_bytes()
    assert "has changes that the vault lacks" in grind("doctor").out
    grind("restore", "3")
    assert len(listed()) == 50


def test_hidden_damage_stops_writes_and_expires_nothing(grind, bring, fifty, clock, vault_file):
    grind("backup")
    grind("log", "Swam")
    spoil_a_page(vault_file)
    before = vault_file.read_bytes()
    clock.advance(days=30)
    assert ["damaged" in grind("log", "Ran").err for _ in range(2)] == [True, True]
    assert (kept(vault_file), vault_file.read_bytes()) == ([(4, "manual")], before)
    rescued = grind("export").out
    grind("restore", "1")
    assert bring("rescued.json", rescued)["xp"] == 10


def test_a_restore_says_how_to_get_back_what_the_backup_lacks(grind, fifty, vault_file, tmp_path):
    grind("sync", tmp_path / "shared")
    grind("backup")
    grind("log", "Swam")
    spoil_a_page(vault_file)
    notes = grind("restore", "latest", "--json").json["notes"]
    rescue, sync = (shlex.split(note.partition(": grind ")[2]) for note in notes)
    assert grind(*rescue, "--json").json["xp"] == 10
    assert sync == ["sync", str(tmp_path / "shared")]


def test_a_folder_that_is_missing_is_not_taken_for_a_file(grind, tmp_path):
    assert "no folder" in grind("backup", f"{tmp_path}/copies/").err
    assert not (tmp_path / "copies").exists()


def test_a_large_vault_is_backed_up_by_another_process(
    grind, fifty, clock, vault_file, monkeypatch
):
    spawn, children = os.posix_spawn, []

    def watched(*args, **options):
        children.append(spawn(*args, **options))
        return children[-1]

    monkeypatch.setattr(os, "posix_spawn", watched)
    monkeypatch.setattr(daily, "LARGEST_IN_PLACE", 0)
    clock.advance(days=1)
    grind("today"), grind("today")
    assert [os.waitpid(child, 0)[1] for child in children] == [0]
    assert backups.contents(backups.listed(vault_file)[0].path).quests == 50


def test_a_backup_comes_before_a_migration(home, monkeypatch):
    first = dict(list(migrations.steps().items())[:1])
    with monkeypatch.context() as older:
        older.setattr(migrations, "steps", lambda: first)
        open_vault().close()
    open_vault().close()
    [backup] = backups.listed(home / "vault.db")
    with backups.reading(backup.path) as sql:
        assert (backup.reason, migrations.stored_version(sql, backup.path)) == ("before-upgrade", 1)
