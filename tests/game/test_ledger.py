import random
import subprocess
import sys
from contextlib import suppress

import pytest

from grind_core.actions.completing import complete_quest
from grind_core.actions.turn import begin, look
from grind_core.actions.undoing import undo
from grind_core.actions.views import list_quests
from grind_core.vault import ledger, open_vault
from grind_core.vault.projection import TABLES, rebuild
from tests.support.play import play_once, visible_state


def projections(db):
    """Without row numbers and checkpoint places, whose effects `visible_state` covers."""

    def rows(table):
        numbered = table in ("batches", "day_entries")
        found = db.sql.execute(f"SELECT * FROM {table} ORDER BY 1, 2")
        return [tuple(row)[numbered : 2 if table == "checkpoints" else None] for row in found]

    return {table: rows(table) for table in TABLES}


def assert_rebuild_changes_nothing(db):
    before = visible_state(db), projections(db)
    rebuild(db, db.now().date(), 0)
    assert (visible_state(db), projections(db)) == before


@pytest.mark.parametrize("seed", range(12))
def test_projections_equal_a_rebuild_from_the_facts(db, clock, seed):
    rng = random.Random(seed)
    for step in range(1, 121):
        play_once(db, rng)
        clock.advance(hours=rng.choice([0, 0, 1, 7, 24, 24 * rng.choice([1, 1, 20])]))
        if step % 40 == 0:
            assert_rebuild_changes_nothing(db)
    assert visible_state(db)["stats"].status.xp > 0


@pytest.mark.parametrize("seed", range(8))
def test_an_action_and_its_undo_restore_what_the_player_sees(db, clock, seed):
    rng, undone = random.Random(seed), 0
    for _ in range(40):
        play_once(db, rng)
        clock.advance(hours=rng.choice([0, 1, 24]))
        before = visible_state(db)
        receipt = play_once(db, rng)
        if receipt and receipt.action != "undone":
            with begin(db) as turn:
                undo(turn)
            assert visible_state(db) == before, receipt.summary
            undone += 1
    assert undone > 5


def test_merged_ledgers_pay_an_occurrence_once_and_the_other_stands_in(player, db, clock, tmp_path):
    player.add("Read daily")
    with open_vault(tmp_path / "other.db", clock=clock) as other:
        ledger.append(other, ledger.select(db))
        rebuild(other, clock().date(), 0)
        with begin(other) as turn:
            theirs = complete_quest(turn, "read").batch
        ours = player.done("read")["batch"]
        ledger.append(db, ledger.select(other))
    rebuild(db, clock().date(), 0)
    assert (player.status["xp"], player.show("read")["completions"]) == (30, 1)
    first, second = (f.batch for f in ledger.select(db, "batch IN (?, ?)", (ours, theirs)))
    player.do("undo", first)
    assert player.status["xp"] == 30
    assert_rebuild_changes_nothing(db)
    player.do("undo", second)
    assert player.status["xp"] == 0


WORKER = """
import sys
from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.completing import complete_quest
from grind_core.actions.turn import begin
from grind_core.game.habits import AlreadyDone
from grind_core.vault import open_vault

with open_vault() as db:
    print("ready", flush=True)
    sys.stdin.readline()
    for number in range(int(sys.argv[1])):
        with begin(db) as turn:
            add_quest(turn, NewQuest("Goal", steps=[NewQuest("Step"), NewQuest("Step")]))
        print("added", flush=True)
        if number < 20:
            try:
                with begin(db) as turn:
                    complete_quest(turn, f"Shared {number}")
                print("paid", flush=True)
            except AlreadyDone:
                print("already", flush=True)
"""


def workers(count, changes):
    command = [sys.executable, "-c", WORKER, str(changes)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = [subprocess.Popen(command, **pipes) for _ in range(count)]
    for worker in started:
        assert worker.stdout.readline() == "ready\n"
    for worker in started:
        worker.stdin.write("go\n")
        worker.stdin.flush()
    return started


def test_eight_processes_lose_nothing_and_pay_nothing_twice(player, db, clock):
    clock.set("2020-01-01")
    for number in range(20):
        player.add(f"Shared {number}")
    said = [line for worker in workers(8, 100) for line in worker.communicate()[0].split()]
    assert [said.count(word) for word in ("added", "paid", "already")] == [800, 20, 140]
    assert player.status["xp"] == 20 * 30
    with look(db) as seen:
        assert len(list_quests(seen, "goal")) == 800
    counters = [fact.counter for fact in ledger.select(db)]
    assert counters == list(range(1, 20 + 20 + 800 * 3 + 1))


def test_a_kill_at_any_point_leaves_a_whole_vault(player, db, clock):
    clock.set("2020-01-01")
    for number in range(20):
        player.add(f"Shared {number}")
    rng, reported = random.Random(1), 0
    for _ in range(3):
        for worker in workers(3, 10_000):
            with suppress(subprocess.TimeoutExpired):
                worker.wait(rng.uniform(0.005, 0.05))
            worker.kill()
            reported += worker.communicate()[0].split().count("added")
    assert db.sql.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    with look(db) as seen:
        goals = list_quests(seen, "goal")
    assert len(goals) >= reported > 0
    assert {goal.steps_total for goal in goals} == {2}
    assert_rebuild_changes_nothing(db)


def test_several_first_uses_at_once(home):
    code = "from grind_cli import main; main()"
    command = [sys.executable, "-c", code, "log", "Walk"]
    started = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in started] == [0] * 4
    with open_vault() as db:
        assert len(list(ledger.select(db))) == 4
