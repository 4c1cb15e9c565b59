from grind_core.actions.completing import complete_quest
from grind_core.actions.turn import begin


def test_undo_walks_back_and_never_undoes_an_undo(player):
    player.add("Essay")
    player.done("essay")
    assert "Completed Essay" in player.do("undo")
    assert "Added Essay" in player.do("undo")
    assert "Nothing to undo" in player.refused("undo")
    undo, _, completed, _ = player.run("history", "--json").json
    assert "itself an undo" in player.refused("undo", undo["id"])
    assert "already undone" in player.refused("undo", completed["id"])
    assert "No change has" in player.refused("undo", "zzzzzz")


def test_history_says_who_did_what_and_bare_undo_passes_over_rules(player, db):
    player.add("Essay !hard")
    player.do("log", "Walk")
    with begin(db, actor="rule") as turn:
        complete_quest(turn, "essay", verified=True)
    assert "Completed Essay  +52 XP  20 × 2 hard × 1.3 verified  by rule" in player.do("history")
    assert "Logged Walk" in player.do("undo")
    assert [c["actor"] for c in player.run("history", "essay", "--json").json] == ["rule", "user"]


def test_undo_names_the_later_change_in_its_way(player):
    added = player.add("Trip", "--step", "Save", "--step", "Book")["batch"]
    saved = player.done("save")["batch"]
    booked = player.done("book")["batch"]
    assert f"grind undo {booked[:6]}" in player.refused("undo", saved)
    assert "builds on it" in player.refused("undo", added)
    for batch in (booked, saved, added):
        player.do("undo", batch)
    assert player.status["xp"] == 0


def test_an_amount_that_a_completion_needed_stays(player):
    player.add("Read daily", "--target", "10")
    part = player.done("read", "--amount", "4")["batch"]
    player.done("read", "--amount", "6")
    assert "builds on it" in player.refused("undo", part)


def test_an_old_timer_cannot_come_back_beside_a_new_one(player):
    player.add("Essay")
    player.do("start", "essay")
    stopped = player.run("stop", "--json").json["batch"]
    player.do("start", "essay")
    assert "builds on it" in player.refused("undo", stopped)


def test_undoing_an_old_edit_keeps_a_newer_one(player):
    player.add("Essay")
    renamed = player.run("quest", "edit", "essay", "--title", "Paper", "--json").json["batch"]
    player.do("quest", "edit", "paper", "--difficulty", "hard")
    player.do("undo", renamed)
    assert player.show("essay")["difficulty"] == "hard"


def test_undoing_an_import_says_that_it_was_one(player, tmp_path):
    (tmp_path / "list.md").write_text("- [x] Stretch\n- [ ] Walk\n")
    player.do("import", tmp_path / "list.md")
    assert "Undid: An import of 3 changes" in player.do("undo")
