import io
import random
import shutil
from pathlib import Path

import pytest

from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.completing import complete_quest
from grind_core.actions.editing import QuestEdit, edit_quest
from grind_core.actions.turn import begin
from grind_core.actions.undoing import undo
from grind_core.exchange.checkup import check_vault
from grind_core.exchange.exporting import export
from grind_core.exchange.importing import import_source
from grind_core.exchange.sources import Source
from grind_core.exchange.sync import sync
from grind_core.vault import entries
from tests.support.play import play_once, visible_state


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "shared"


def add(db, title):
    with begin(db) as turn:
        add_quest(turn, NewQuest(title))


def done(db, title):
    with begin(db) as turn:
        complete_quest(turn, title)


def xp(db):
    return entries.player_counts(db)["xp"]


def titles(db):
    return sorted(view.title for view in visible_state(db)["quests"])


def copy_by_export(source, target):
    export(source, out := io.BytesIO())
    import_source(target, Source(Path("a.json"), out.getvalue()))


@pytest.mark.parametrize("seed", range(6))
def test_three_devices_end_in_one_state(device, clock, tmp_path, seed):
    """Each has its own copy of the folder. Files travel late, in any order, and often in part."""
    rng, devices = random.Random(seed), [device() for _ in range(3)]
    folders = [db.path.parent / "shared" for db in devices]
    own = [f"grind-{sync(db, at).device}.jsonl" for db, at in zip(devices, folders, strict=True)]

    def deliver(source, target, share=1.0):
        data = (folders[source] / own[source]).read_bytes()
        (folders[target] / own[source]).write_bytes(data[: int(len(data) * share)])

    for _ in range(120):
        one, other = rng.sample(range(3), 2)
        play_once(devices[one], rng)
        clock.advance(hours=rng.choice([0, 0, 5]))
        if rng.random() < 0.3:
            sync(devices[one])
            assert "problem" not in [finding.state for finding in check_vault(devices[one])]
            deliver(one, other, rng.choice([1, 1, rng.random()]))
        if seed % 2 and rng.random() < 0.03:
            copy_by_export(devices[one], devices[other])
    for _ in range(2):
        for one in rng.sample(range(3), 3):
            sync(devices[one])
            for other in {0, 1, 2} - {one}:
                deliver(one, other)
    states = [visible_state(db) for db in devices]
    assert states[0]["quests"] and states[0] == states[1] == states[2]
    assert [sync(db)[3:] for db in devices] == [(0, 0, 0, [], [])] * 3
    assert "problem" not in [finding.state for finding in check_vault(devices[0])]


def test_a_daily_done_on_two_devices_pays_once(device, folder):
    laptop, desktop = device(), device()
    add(laptop, "Read daily")
    sync(laptop, folder), sync(desktop, folder)
    done(laptop, "read"), done(desktop, "read")
    sync(laptop), sync(desktop), sync(laptop)
    assert (xp(laptop), xp(desktop)) == (30, 30)


def test_one_file_imported_on_two_devices_counts_once(device, folder):
    laptop, desktop = device(), device()
    for db in (laptop, desktop):
        import_source(db, Source(Path("a.csv"), b"title,repeat,history\nRead,daily,2027-01-03"))
        sync(db, folder)
    assert (titles(desktop), xp(desktop)) == (["Read"], 30)


def test_undoing_an_imported_export_never_reaches_its_source(device, folder):
    laptop, desktop = device(), device()
    add(laptop, "Read daily"), done(laptop, "read")
    copy_by_export(laptop, desktop)
    with begin(desktop) as turn:
        undo(turn)
    sync(desktop, folder), sync(laptop, folder), sync(desktop)
    assert (xp(laptop), xp(desktop)) == (30, 30)


def test_a_copied_vault_is_another_device_and_writes_only_its_own_file(device, folder, tmp_path):
    laptop = device()
    add(laptop, "Read")
    first = sync(laptop, folder)
    laptop.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    theirs = folder / f"grind-{first.device}.jsonl"
    before, desktop = theirs.read_bytes(), device(laptop.path)
    add(desktop, "Write")
    second = sync(desktop)
    assert (second.device != first.device, second.sent, theirs.read_bytes()) == (True, 1, before)


def test_a_damaged_line_is_left_until_its_owner_mends_it(device, folder):
    laptop, desktop = device(), device()
    add(laptop, "Read"), add(laptop, "Write")
    file = folder / f"grind-{sync(laptop, folder).device}.jsonl"
    file.write_bytes(file.read_bytes().replace(b"Read", b"Raed").replace(b"\n", b"\r\n"))
    assert [one.where for one in sync(desktop, folder).skipped] == [f"{file.name}, line 1"]
    assert titles(desktop) == ["Write"]
    sync(laptop), sync(desktop)
    assert titles(desktop) == ["Read", "Write"]


def test_what_a_lost_file_held_is_written_again(device, folder):
    laptop, desktop, new = device(), device(), device()
    add(laptop, "Read")
    lost = folder / f"grind-{sync(laptop, folder).device}.jsonl"
    assert sync(desktop, folder).sent == 0
    lost.unlink()
    sync(desktop), sync(new, folder)
    assert titles(new) == ["Read"]


def test_a_sync_after_a_restore_brings_later_changes_back(grind, folder, listed):
    grind("quest", "add", "Read"), grind("backup"), grind("quest", "add", "Write")
    grind("sync", folder)
    assert "next sync" in grind("restore", "1").out
    grind("sync")
    assert sorted(listed()) == ["Read", "Write"]


def test_the_command_remembers_its_folder_and_misses_it(grind, folder):
    assert "Name a folder" in grind("sync").err
    grind("quest", "add", "Read")
    assert "sent 1" in grind("sync", folder).out
    assert grind("sync", "--json").json["sent"] == 0
    shutil.rmtree(folder)
    assert "not a folder" in grind("sync").err


def rename(db, title, new):
    with begin(db) as turn:
        edit_quest(turn, title, QuestEdit(title=new))


@pytest.mark.parametrize("busier", [0, 1])
def test_the_losing_edit_is_named(grind, db, device, folder, busier):
    add(db, "Read")
    sync(db, folder), sync(laptop := device(), folder)
    add([db, laptop][busier], "Walk")  # which puts that device's edit later in the ledger
    rename(db, "read", "Read here"), rename(laptop, "read", "Read there")
    assert sync(laptop).conflicts == []
    assert [
        """title is "Read here", not the other device's "Read there\"""",
        """title is "Read there", not this device's "Read here\"""",
    ][busier] in grind("sync").out
    assert len(sync(laptop).conflicts) == busier
    assert "two devices" not in grind("sync").out


def test_an_edit_that_follows_another_or_agrees_with_it_is_no_conflict(device, folder):
    laptop, desktop = device(), device()
    add(laptop, "Read"), rename(laptop, "read", "Read more")
    sync(laptop, folder), sync(desktop, folder)
    rename(desktop, "read", "Read less")
    assert sync(desktop).conflicts == sync(laptop).conflicts == []
    rename(laptop, "read", "Read on"), rename(desktop, "read", "Read on")
    assert sync(desktop).conflicts == sync(laptop).conflicts == sync(desktop).conflicts == []


def test_a_line_that_a_crash_cut_short_is_written_again(device, folder):
    laptop, desktop = device(), device()
    add(laptop, "Read"), add(laptop, "Write")
    file = folder / f"grind-{sync(laptop, folder).device}.jsonl"
    for lost in (1, 20):
        file.write_bytes(file.read_bytes()[:-lost])
        add(laptop, f"Walk {lost}"), sync(laptop)
        assert sync(desktop, folder).skipped == [] and titles(desktop) == titles(laptop)
