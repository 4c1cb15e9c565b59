def test_an_epic_finishes_with_its_last_step_and_pays_a_quarter_of_theirs(player):
    player.add("Move house !hard #home", "--step", "Pack !hard", "--step", "Clean")
    assert "finishes with its last step" in player.refused("done", "move")
    player.done("clean")
    assert [award["xp"] for award in player.done("pack")["awards"]] == [40, 40 + 70 // 4]
    assert (player.show("move")["status"], player.show("pack")["skills"]) == ("completed", ["home"])
    player.do("undo")
    assert (player.show("move")["status"], player.status["xp"]) == ("open", 30)


def test_only_direct_steps_count(player):
    player.add("Top")
    player.add("Middle", "--parent", "top")
    player.add("Leaf", "--parent", "middle")
    assert player.show("top")["type"] == "epic"
    assert [award["xp"] for award in player.done("leaf")["awards"]] == [30, 37, 39]


def test_a_chain_opens_one_step_at_a_time(player):
    player.add("Ship", "--type", "chain", "--step", "Design", "--step", "Build", "--step", "Launch")
    player.add("Wire", "--parent", "build")
    assert player.today == [("Design", "anytime")]
    assert "waits for" in player.refused("done", "wire")
    player.done("design")
    assert player.today == [("Wire", "anytime")]
    player.do("quest", "abandon", "build")
    assert player.today == [("Launch", "anytime")]


def test_steps_wait_on_one_another_but_never_in_a_circle(player):
    player.add("Trip", "--step", "Save", "--step", "Book")
    player.add("Pack", "--parent", "trip", "--after", "book")
    player.do("quest", "edit", "book", "--after", "save")
    assert player.show("pack")["waiting_on"] == ["Book"]
    assert "each other" in player.refused("quest", "edit", "save", "--after", "pack")
    assert "each other" in player.refused("quest", "edit", "save", "--after", "trip")
    assert "of itself" in player.refused("quest", "edit", "trip", "--parent", "save")


def test_steps_and_goals_do_not_repeat(player):
    player.add("Trip", "--step", "Save")
    assert "repeats" in player.refused("quest", "add", "Jog daily", "--parent", "trip")
    assert "repeats" in player.refused("quest", "edit", "save", "--repeat", "daily")
    assert "repeats" in player.refused("quest", "edit", "trip", "--repeat", "daily")
    assert "repeats" in player.refused(
        "quest", "add", "Goal", "--step", "One", "--step", "Two daily"
    )


def test_nesting_has_a_limit(player):
    parent = player.add("Level 0")["id"]
    for depth in range(1, 21):
        parent = player.add(f"Level {depth}", "--parent", parent)["id"]
    assert "at most 20 deep" in player.refused("quest", "add", "Deeper", "--parent", parent)


def test_a_goal_takes_its_steps_with_it(player):
    player.add("Trip", "--step", "Save", "--step", "Book")
    player.done("save")
    player.do("quest", "abandon", "trip")
    assert [player.show(name)["status"] for name in ("save", "book")] == ["completed", "abandoned"]
    player.do("quest", "resume", "trip")
    assert player.show("book")["status"] == "open"
    player.do("quest", "delete", "trip")
    assert (player.run("quest", "list", "--all", "--json").json, player.status["xp"]) == ([], 30)
    player.do("undo")
    assert len(player.run("quest", "list", "--all", "--json").json) == 3


def test_a_step_names_its_goal(player):
    goal = player.add("Move house")["id"]
    assert "step of Move house" in player.do("quest", "add", "Pack", "--parent", "move")
    assert f"Step of   {goal} Move house" in player.do("quest", "show", "pack")
