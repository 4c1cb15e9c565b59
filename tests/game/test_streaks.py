from grind_core.actions.briefing import briefing


def test_a_daily_across_the_end_of_a_month(player, clock):
    clock.set("2027-03-01 08:00")
    player.add("Read daily")
    assert player.done_on("read", "2027-03-01", "2027-03-02") == [30, 30]
    assert player.show("read")["streak"] == 2
    assert "already done" in player.refused("done", "read")


def test_a_late_start_of_day(player, clock, configure, db):
    configure('day_start = "04:00"')
    player.add("Read daily")
    clock.set("2027-01-06 01:30")
    assert "counts as Tue 2027-01-05" in briefing(db)
    assert player.done("read")["awards"][0]["day"] == "2027-01-05"
    assert player.today == []
    clock.set("2027-01-06 04:00")
    assert player.today == [("Read", "today")]
    assert "Today: " in briefing(db)
    assert player.done("read")["streak"] == 2
    assert player.run("stats", "--json").json["done_by_day"] == {"2027-01-05": 1, "2027-01-06": 1}


def test_travel_moves_no_completion(player, clock, configure):
    configure('timezone = "Pacific/Auckland"')
    clock.set("2027-01-04 20:00")  # the 5th there
    player.add("Read daily")
    player.done("read")
    configure('timezone = "America/Los_Angeles"')
    assert player.status["day"] == "2027-01-04"
    clock.advance(days=1)
    assert "already done" in player.refused("done", "read")
    clock.advance(days=1)
    assert player.done("read")["streak"] == 2


def test_three_times_a_week(player, clock):
    player.add("Gym 3x a week")
    player.done_on("gym", 4, 5, 6, 15, 16, 17)
    clock.set("2027-01-19 12:00")
    gym = player.show("gym")
    assert (gym["streak"], gym["streak_unit"], gym["period_done"], gym["period_need"]) == (
        2,
        "week",
        0,
        3,
    )
    assert player.today == [("Gym", "week")]
    clock.set("2027-01-22 12:00")
    assert player.run("today", "--json").json["items"][0]["at_risk"]


def test_days_past_a_weekly_count_stay_unpaid(player):
    player.add("Gym twice a week")
    first = player.done("gym")["batch"]
    assert player.done_on("gym", 5, 6) == [30, 0]
    player.do("undo", first)
    assert (player.status["xp"], player.show("gym")["streak"]) == (30, 1)


def test_a_short_week_asks_for_less(player, clock):
    clock.set("2027-01-08 12:00")  # three days left
    assert player.add("Gym 3x a week")["period_need"] == 1
    assert player.add("Swim weekly")["period_need"] == 0
    player.done("gym")
    clock.set("2027-01-11 12:00")
    assert (player.show("gym")["streak"], player.show("swim")["strength"]) == (1, 0)
    player.do("quest", "pause", "gym", "--until", "tue")
    assert player.show("gym")["period_need"] == 2


def test_weeks_can_start_on_sunday(player, configure):
    configure('week_start = "Sun"')
    player.add("Gym weekly")
    assert player.done_on("gym", 9, 10) == [30, 30]
    assert player.show("gym")["streak"] == 2


def test_a_pause_keeps_the_streak_and_other_quests_stay_due(player, clock):
    clock.set("2026-12-29 12:00")
    player.add("Read daily")
    player.add("Walk daily")
    player.done_on("read", "2026-12-29", "2026-12-30", "2026-12-31", *range(1, 10))
    clock.set("2027-01-10 12:00")
    player.do("quest", "pause", "read", "--until", "16 jan")
    read = player.show("read")
    assert (read["status"], read["streak"], read["upcoming"][0]) == ("paused", 12, "2027-01-17")
    assert player.today == [("Walk", "today")]
    assert "paused" in player.refused("done", "read")
    player.done_on("read", 17)
    assert (player.show("read")["streak"], player.show("read")["shields"]) == (13, 1)


def test_everything_can_be_paused_after_the_fact_and_one_resumed(player, clock):
    player.add("Read daily")
    player.add("Walk daily")
    player.done_on("read", 4, 5)
    clock.set("2027-01-09 12:00")
    assert player.show("read")["streak"] == 0
    player.do("quest", "pause", "--all", "--from", "wed")
    assert (player.show("read")["streak"], player.today) == (2, [])
    assert player.show("read")["upcoming"] == []
    player.add("Nap daily")
    player.do("quest", "resume", "read")
    assert player.today == [("Read", "today"), ("Nap", "today")]
    player.do("quest", "resume", "--all")
    assert len(player.today) == 3
    assert "a week back" in player.refused("quest", "pause", "read", "--from", "2027-01-01")
    assert "not paused" in player.refused("quest", "resume", "read")


def test_a_skip_is_neutral_until_the_day_is_done_after_all(player, clock):
    player.add("Read daily")
    player.done_on("read", 4)
    clock.set("2027-01-05 12:00")
    player.do("quest", "skip", "read")
    assert (player.today, player.status["xp"]) == ([], 30)
    player.done_on("read", 6)
    assert player.show("read")["streak"] == 2
    assert player.done("read", "--on", "yesterday")["streak"] == 3


def test_filling_in_a_day_repairs_the_streak_and_pays_once(player):
    player.add("Read daily")
    player.done_on("read", 7)
    player.done("read", "--on", "1 jan..5 jan")
    before = player.status["xp"]
    filled = player.done("read", "--on", "6 jan")
    assert (filled["xp"], filled["streak"]) == (33, 7)
    assert "already done" in player.refused("done", "read", "--on", "6 jan")
    assert player.status["xp"] == before + 33


def test_filling_in_has_bounds(player):
    player.add("Read daily")
    assert "future" in player.refused("done", "read", "--on", "tomorrow")
    assert "a week before it was made" in player.refused("done", "read", "--on", "2026-12-27")
    assert player.done("read", "--on", "2026-12-28")["xp"] == 30


def test_shields_are_earned_spent_and_given_back(player, clock):
    player.add("Read daily")
    player.done_on("read", *range(4, 25))
    assert player.show("read")["shields"] == 2
    assert player.done_on("read", 26) == [39]
    assert (player.show("read")["streak"], player.show("read")["shields"]) == (22, 1)
    player.done("read", "--on", "25 jan")
    assert (player.show("read")["streak"], player.show("read")["shields"]) == (23, 2)
    clock.set("2027-01-30 12:00")
    assert (player.show("read")["streak"], player.show("read")["best_streak"]) == (0, 23)


def test_strength_has_a_half_life_of_two_weeks(player, clock):
    player.add("Read daily")
    player.done_on("read", *range(4, 18))
    assert player.show("read")["strength"] == 50
    clock.set("2027-01-19 12:00")
    assert player.show("read")["strength"] == 48
    clock.set("2027-02-01 12:00")
    assert player.show("read")["strength"] == 25


def test_a_month_away_leaves_one_item_due(player, clock):
    player.add("Read daily")
    clock.advance(days=30)
    assert player.today == [("Read", "today")]


def test_a_new_schedule_leaves_the_past_alone(player, clock):
    player.add("Run every mon, thu")
    player.done_on("run", 4, 7, 11)
    player.do("quest", "edit", "run", "--repeat", "daily")
    assert (player.show("run")["streak"], player.show("run")["upcoming"][0]) == (3, "2027-01-12")
    assert "already done" in player.refused("done", "run")
    player.done_on("run", 12)
    assert (player.show("run")["streak"], player.show("run")["type"]) == (4, "daily")


def test_a_new_weekly_count_does_not_meet_one_week_twice(player):
    player.add("Gym twice a week")
    player.done_on("gym", 4, 5)
    player.do("quest", "edit", "gym", "--repeat", "3x a week")
    assert player.done_on("gym", 6, 7) == [33, 0]
    assert player.show("gym")["streak"] == 1


def test_an_abandoned_habit_resumes_where_it_was(player, clock):
    player.add("Read daily")
    player.done_on("read", 4, 5)
    player.do("quest", "abandon", "read")
    clock.advance(days=60)
    assert player.show("read")["status"] == "abandoned"
    assert "resume" in player.refused("done", "read")
    player.do("quest", "resume", "read")
    assert player.done("read")["streak"] == 3


def test_days_become_calendar_weeks(player):
    player.add("Read daily")
    player.done_on("read", *range(4, 25))
    player.do("quest", "edit", "read", "--repeat", "weekly")
    player.done_on("read", 25)
    assert (player.show("read")["streak"], player.show("read")["streak_unit"]) == (4, "week")


def test_two_sick_days_are_two_days(player, clock):
    player.add("Read daily")
    clock.set("2027-01-21 12:00")
    for first, last in (("monday", "tuesday"), ("18 jan", "19 jan")):
        assert "through Tue 19 Jan" in player.do(
            "quest", "pause", "read", "--from", first, "--until", last
        )


def test_a_spent_shield_and_a_lost_week_are_said(player, clock):
    player.add("Read daily")
    player.add("Gym 3x a week")
    player.done_on("read", *range(4, 11))
    clock.set("2027-01-12 12:00")
    assert "a shield covered yesterday" in player.do("today")
    assert "a shield covered yesterday" in player.do("done", "read")
    clock.set("2027-01-16 12:00")
    assert "0 of 3 this week, out of reach" in player.do("today")


def test_a_miss_with_no_shield_is_not_said_to_be_covered(player, clock):
    player.add("Read daily")
    player.done_on("read", 4, 5)
    clock.set("2027-01-07 12:00")
    assert "missed yesterday" in player.do("today")
    receipt = player.do("done", "read")
    assert "1-day streak" in receipt
    assert "shield" not in receipt
    assert player.show("read")["shielded"] is None


def test_skip_pause_and_resume_work_without_the_word_quest(player):
    player.add("Read daily")
    assert "Paused" in player.do("pause", "read")
    assert "Resumed" in player.do("resume", "read")
    assert "Skipped" in player.do("skip", "read")


def test_a_cancelled_holiday_does_not_pause_a_habit_made_afterwards(player, clock):
    player.add("Read daily")
    player.do("quest", "pause", "--all", "--from", "2027-01-06", "--until", "2027-01-08")
    player.do("quest", "resume", "--all")
    player.add("Run daily")
    clock.set("2027-01-07 12:00")
    assert sorted(player.today) == [("Read", "today"), ("Run", "today")]
