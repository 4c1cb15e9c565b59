"""What is kept between commands must equal what the facts give."""

import random
import sqlite3
from contextlib import closing

import pytest

from grind_core.actions.glance import at_a_glance
from grind_core.actions.today import today
from grind_core.actions.turn import look
from grind_core.vault import migrations, open_vault
from grind_core.vault.projection import TABLES
from tests.support.play import play_once, visible_state


def plan_of(db):
    with look(db) as seen:
        return today(seen)


@pytest.mark.parametrize("seed", range(3))
def test_kept_outlooks_and_the_prompt_follow_every_change(db, clock, seed):
    rng, listed = random.Random(seed), 0
    for _ in range(100):
        clock.advance(hours=rng.choice([0, 0, 1, 24]))
        plan_of(db)
        play_once(db, rng)
        glance, kept = at_a_glance(db), plan_of(db)
        db.sql.execute("DELETE FROM outlooks")
        assert kept == plan_of(db)
        assert [glance["due"], glance["overdue"]] == [*map(kept.size_of, ("today", "overdue"))]
        listed += any(item.streak_unit for item in kept.items)
    assert listed > 10


def test_another_start_of_the_week_is_followed_at_once(player, configure, clock):
    player.add("Gym 2x a week")
    player.done_on("gym", 8, 9)
    clock.set("2027-01-10 12:00")
    assert player.today == []
    configure('week_start = "sunday"')
    assert player.today == [("Gym", "week")]


def test_a_look_does_not_wait_for_a_writer(player, db, clock):
    player.add("Read daily")
    clock.advance(days=30)
    with db.write():
        assert player.do("prompt") == "Lv1 · 1 due\n"
        assert player.today == [("Read", "today")]


def test_paused_tasks_are_not_counted_however_many_are_overdue(player, clock):
    for number in range(14):
        player.add(f"Chore {number}", "--due", "today")
    clock.advance(days=1)
    player.do("quest", "pause", "chore 3")
    assert player.do("prompt") == "Lv1 · ✓ · 13 overdue\n"
    assert player.run("today", "--json").json["more"] == {"overdue": 3}
    player.do("quest", "pause", "--all")
    player.add("Pack today")
    assert player.do("prompt") == "Lv1 · 1 due\n"


def test_a_vault_from_before_the_totals_by_day_opens_whole(db, clock, tmp_path, monkeypatch):
    rng, older = random.Random(5), tmp_path / "older.db"
    for _ in range(150):
        play_once(db, rng)
        clock.advance(hours=rng.choice([0, 1, 7]))
    with monkeypatch.context() as release:
        steps = {number: name for number, name in migrations.steps().items() if number <= 4}
        release.setattr(migrations, "steps", lambda: steps)
        open_vault(older).close()
    with closing(sqlite3.connect(older)) as sql, sql:
        sql.execute("ATTACH ? AS newer", (str(db.path),))
        for table in {"facts", *TABLES} - {"outlooks"}:
            sql.execute(f"INSERT INTO main.{table} SELECT * FROM newer.{table}")
        kinds = sql.execute("DELETE FROM main.totals WHERE kind LIKE 'day %' RETURNING kind")
        assert len(set(kinds)) == 5

    def totals(vault):
        return [tuple(row) for row in vault.sql.execute("SELECT * FROM totals")]

    with open_vault(older, clock=clock) as upgraded:
        assert totals(upgraded) == totals(db)
        assert visible_state(upgraded) == visible_state(db)
