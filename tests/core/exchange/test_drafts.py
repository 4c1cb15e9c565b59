"""A large import or sync works on a draft, while others go on playing."""

import io
import random
import sqlite3
from pathlib import Path

import pytest

from grind_core.actions.turn import begin
from grind_core.actions.undoing import undo
from grind_core.errors import GrindError
from grind_core.exchange.checkup import check_vault
from grind_core.exchange.exporting import export
from grind_core.exchange.importing import import_source
from grind_core.exchange.sources import Source
from grind_core.exchange.sync import sync
from grind_core.vault import drafts, ledger, merging, open_vault, projection
from tests.core.exchange.test_sync import add, done, titles, xp
from tests.support.play import play_once, visible_state

FILE = b"title,repeat,history\nRead,daily,2027-01-03 2027-01-04\nFile taxes,,"


@pytest.fixture(autouse=True)
def _everything_is_large(monkeypatch):
    monkeypatch.setattr(drafts, "MOST_IN_PLACE", 0)
    monkeypatch.setattr(drafts, "SHARE_IN_PLACE", 0)
    monkeypatch.setattr(projection, "AT_ONCE", 3)


@pytest.fixture
def other(db, clock):
    """A second program, which fails at once if the vault is locked."""
    with open_vault(db.path, clock=clock) as second:
        second.sql.execute("PRAGMA busy_timeout = 0")
        yield second


def bring(db, meanwhile=lambda: None, **options):
    def progress(doing, done, total):
        if doing == "Adding up":
            meanwhile()

    return import_source(db, Source(Path("a.csv"), FILE), progress=progress, **options)


def is_sound(db):
    return "problem" not in [finding.state for finding in check_vault(db)]


def test_what_is_played_during_an_import_is_kept_and_pays_once(db, other):
    add(other, "Read daily")

    def play():
        assert titles(other) == ["Read"]
        done(other, "read"), add(other, "Walk")

    result = bring(db, play)
    assert (titles(db), xp(db), is_sound(db)) == (["File taxes", "Read", "Walk"], 60, True)
    assert [fact.actor for fact in ledger.select(db)][-3:] == ["import", "user", "user"]
    assert bring(db).batch is None
    with begin(db) as turn:
        undo(turn, result.batch)
    assert (titles(db), xp(db), is_sound(db)) == (["Read", "Walk"], 30, True)


def test_an_import_that_is_stopped_leaves_nothing(db, other):
    def stop():
        add(other, "Walk")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bring(db, stop)
    assert (titles(db), db.local("imported_files")) == (["Walk"], None)
    assert bring(db).added == 2 and titles(other) == ["File taxes", "Read", "Walk"]


def test_an_import_gives_way_to_an_undo_of_what_it_builds_on(db, other):
    def take_back():
        with begin(other) as turn:
            undo(turn)

    add(db, "Read daily")
    with pytest.raises(GrindError, match="Run it again"):
        bring(db, take_back)
    assert (titles(db), xp(db)) == ([], 0)
    assert bring(db, lambda: (add(other, "Oops"), take_back())).xp == xp(db) == 60


def test_one_file_imported_twice_at_once_is_recorded_once(db, other):
    with pytest.raises(GrindError, match="Run it again"):
        bring(db, lambda: bring(other))
    assert len({fact.batch for fact in ledger.select(db)}) == 1 and bring(db).batch is None


@pytest.mark.parametrize("is_late", [False, True])
def test_ctrl_c_says_whether_the_import_was_kept(grind, db, tmp_path, monkeypatch, is_late):
    def interrupted(*given, **options):
        if is_late:
            import_source(*given, **options)
        raise KeyboardInterrupt

    (tmp_path / "a.csv").write_bytes(FILE)
    monkeypatch.setattr("grind_core.exchange.importing.import_source", interrupted)
    said = grind("import", tmp_path / "a.csv").err
    assert ("already saved" if is_late else "Nothing was imported") in said
    assert bool(titles(db)) == is_late


def test_a_dry_run_takes_no_lock(db, other):
    assert bring(db, lambda: add(other, "Walk"), dry_run=True).xp == 60
    assert titles(db) == ["Walk"]


def test_a_restore_during_an_import_is_not_overwritten(db, other, empty_vault):
    add(db, "Walk")
    with pytest.raises(GrindError, match="changed nothing"):
        bring(db, lambda: sqlite3.connect(empty_vault).backup(other.sql))
    assert titles(db) == []


def test_what_is_played_during_a_sync_is_sent(db, other, device, tmp_path, monkeypatch):
    add(laptop := device(), "Read")
    sync(laptop, tmp_path / "shared")
    with monkeypatch.context() as patch:
        patch.setattr(merging, "batches_after", lambda *_: add(other, "Walk"))
        sync(db, tmp_path / "shared")
    sync(laptop)
    assert titles(laptop) == titles(db) == ["Read", "Walk"]


def test_devices_and_exports_meet_in_one_state(device, tmp_path):
    rng, devices = random.Random(1), [device(), device()]
    for round in range(3):
        for db in devices:
            for _ in range(8):
                play_once(db, rng)
        export(devices[0], out := io.BytesIO())
        import_source(devices[1], Source(Path("a"), out.getvalue()), keep_history=round == 2)
        for db in (*devices, devices[0]):
            sync(db, tmp_path / "shared")
        assert visible_state(devices[0]) == visible_state(devices[1]) and is_sound(devices[1])
    assert [sync(db).sent for db in devices] == [0, 0]


def test_a_draft_keeps_the_row_numbers_that_sync_goes_by(db):
    add(db, "Walk")
    db.sql.execute("UPDATE facts SET rowid = 7")
    mark = ledger.bookmark(db)
    bring(db)
    assert ledger.bookmark(db, 7) == mark
