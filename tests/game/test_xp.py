import pytest

from grind_core.actions.completing import complete_quest
from grind_core.actions.turn import begin
from grind_core.game.xp import level_of


def test_a_medium_daily_pays_228_in_its_first_week(player):
    player.add("Read daily")
    assert player.done_on("read", *range(4, 11)) == [30, 30, 33, 33, 33, 33, 36]
    assert (player.status["xp"], player.status["gold"], player.status["level"]) == (228, 21, 2)


def test_hard_on_a_run_of_14_and_verified_pays_67(player, db, clock):
    player.add("Code daily !hard")
    player.done_on("code", *range(4, 17))
    clock.set("2027-01-17 12:00")
    with begin(db) as turn:
        [paid] = complete_quest(turn, "code", verified=True).awards
    assert (paid.xp, paid.factors) == (67, "20 × 2 hard × 1.3 Blaze × 1.3 verified")


def test_each_tier_raises_the_pay(player, clock):
    player.add("Run daily !epic")
    clock.set("2027-04-13 12:00")
    awards = player.done("run", "--on", "2027-01-04..today")["awards"]
    reached = {run: (a["tier"], a["xp"]) for run, a in enumerate(awards, 1) if a["tier"]}
    assert reached == {
        3: ("Spark", 66),
        7: ("Flame", 72),
        14: ("Blaze", 78),
        30: ("Inferno", 84),
        60: ("Wildfire", 87),
        100: ("Eternal Fire", 90),
    }


@pytest.mark.parametrize(
    ("difficulty", "xp"), [("easy", 20), ("medium", 30), ("hard", 40), ("epic", 60)]
)
def test_difficulty(player, difficulty, xp):
    player.add("Task", "--difficulty", difficulty.upper())
    assert player.done("task")["xp"] == xp


@pytest.mark.parametrize(
    ("minutes", "verified", "xp"), [(4, False, 30), (5, False, 33), (4, True, 39), (5, True, 45)]
)
def test_proof(player, db, clock, minutes, verified, xp):
    player.add("Essay")
    player.do("start", "essay")
    clock.advance(minutes=minutes)
    with begin(db) as turn:
        assert complete_quest(turn, "essay", verified=verified).xp == xp


@pytest.mark.parametrize(
    ("xp", "level"), [(0, 1), (99, 1), (100, 2), (999, 4), (1000, 5), (4499, 9), (4500, 10)]
)
def test_levels(xp, level):
    assert level_of(xp).number == level


@pytest.mark.parametrize(
    ("length", "xp"), [("2m", 10), ("3", 11), ("45 min", 25), ("1h30", 30), ("2h", 30)]
)
def test_logging_pays_by_time(grind, length, xp):
    assert grind("log", "study", "--for", length, "--json").json["xp"] == xp


def test_logged_time_is_kept_and_an_absurd_one_leaves_nothing(player):
    player.do("log", "study", "#mind", "--for", "2h")
    assert player.run("skills", "--json").json[0]["seconds"] == 120 * 60
    assert "longer than a day" in player.refused("log", "study", "--for", "999999")
    assert "not a duration" in player.refused("log", "study", "--for", "-5")


def test_a_skill_and_its_ancestors_count_once_each(player):
    player.add("Brick #fitness/run #Fitness/bike", "--skill", "Mind / Grit")
    player.done("brick")
    earned = {skill["path"]: skill["xp"] for skill in player.run("skills", "--json").json}
    paths = ["fitness", "fitness/bike", "fitness/run", "mind", "mind/grit"]
    assert earned == dict.fromkeys(paths, 30)


def test_gold_buys_rewards_and_undoing_spent_gold_leaves_a_debt(player):
    player.add("Taxes !epic")
    batch = player.done("taxes")["batch"]
    player.do("rewards", "add", "Film", "night", "--cost", "5")
    assert "leaving 1" in player.do("rewards", "buy", "film")
    assert "you have 1" in player.refused("rewards", "buy", "film")
    player.do("undo", batch)
    assert (player.status["gold"], player.status["xp"]) == (-5, 0)
    player.do("rewards", "remove", "film")
    assert player.run("rewards", "--json").json == {"gold": -5, "rewards": []}


def won(player):
    return {feat["name"] for feat in player.run("achievements", "--json").json if feat["won"]}


def test_done_and_undone_50_times_is_one_completion(player):
    player.add("Read daily")
    for _ in range(50):
        player.done("read")
        player.do("undo")
    assert won(player) == set()
    assert player.done("read")["achievements"] == ["First Step: Complete a quest"]
    assert (player.status["xp"], player.status["gold"], player.status["level"]) == (30, 3, 1)
    assert won(player) == {"First Step"}


def test_achievements_follow_the_facts(player):
    player.add("Read daily")
    player.add("Old", "--due", "today")
    player.done_on("read", *range(4, 11))
    assert won(player) == {"First Step", "Kindled"}
    player.done_on("read", 20)
    player.done("old")
    assert won(player) == {"First Step", "Kindled", "Comeback", "Better Late"}
