import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from grind_core.errors import GrindError
from grind_core.vault import open_vault


def test_first_use_makes_a_private_vault(home):
    with open_vault() as db:
        assert db.sql.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert stat.S_IMODE((home / "vault.db").stat().st_mode) == 0o600


def test_a_failed_inner_write_leaves_the_outer_one_standing(db):
    with db.write():
        db.set_local("outer", 1)
        with pytest.raises(ValueError), db.write():
            db.set_local("inner", 2)
            raise ValueError
    assert (db.local("outer"), db.local("inner")) == (1, None)


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 999", "newer Grind"), ("PRAGMA application_id = 7", "not a Grind")],
)
def test_a_vault_that_is_not_ours_to_change_is_left_alone(vault_file, statement, message):
    sql = sqlite3.connect(vault_file)
    sql.execute(statement)
    sql.close()
    before = vault_file.read_bytes()
    with pytest.raises(GrindError, match=message):
        open_vault()
    assert vault_file.read_bytes() == before


def test_a_damaged_vault_is_left_alone(vault_file):
    vault_file.write_bytes(b"not a database" * 100)
    with pytest.raises(GrindError, match="damaged"):
        open_vault()
    assert vault_file.read_bytes() == b"not a database" * 100


def test_threads_may_make_vaults_at_once(tmp_path):
    def make(number):
        with open_vault(tmp_path / str(number) / "vault.db") as db:
            return db.sql.execute("SELECT count(*) FROM quests").fetchone()[0]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(make, range(4))) == [0] * 4
