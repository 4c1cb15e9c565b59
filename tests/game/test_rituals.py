def test_a_time_of_day_holds_across_a_clock_change(player, clock, configure):
    configure('timezone = "Europe/Berlin"')
    clock.set("2026-10-20 06:00")
    assert player.add("Standup every tuesday at 09:00")["due"] == "2026-10-20T09:00:00+02:00"
    player.done("standup")
    assert player.show("standup")["due"] == "2026-10-27T09:00:00+01:00"


def test_monthly_from_the_31st(player, clock):
    clock.set("2027-01-31 12:00")
    player.add("Rent monthly")
    player.done("rent")
    assert player.show("rent")["upcoming"] == ["2027-02-28", "2027-03-31", "2027-04-30"]


def test_a_plain_rrule_skips_short_months(player):
    quest = player.add("Rent", "--repeat", "RRULE:FREQ=MONTHLY;BYMONTHDAY=31")
    assert quest["upcoming"] == ["2027-01-31", "2027-03-31", "2027-05-31"]


def test_the_29th_of_february(player):
    quest = player.add("Party every year on feb 29")
    assert quest["upcoming"] == ["2027-02-28", "2028-02-29", "2029-02-28"]


def test_a_completion_meets_the_nearest_occurrence(player):
    player.add("Pay rent monthly on the 31st")
    assert player.done_on("rent", 29) == [30]
    player.clock.set("2027-02-14 12:00")  # as near to both, so the earlier
    assert "already done for Sun 31 Jan" in player.refused("done", "rent")
    assert player.done_on("rent", "2027-02-15") == [30]
    assert player.show("rent")["due"] == "2027-03-31"


def test_overdue_lasts_until_the_next_is_nearer_and_never_piles_up(player, clock):
    player.add("Bins every monday")
    player.done("bins")
    clock.set("2027-01-14 12:00")
    assert (player.today, player.show("bins")["streak"]) == ([("Bins", "overdue")], 1)
    clock.set("2027-01-15 12:00")
    assert (player.today, player.show("bins")["streak"]) == ([("Bins", "soon")], 0)
    clock.set("2027-06-01 12:00")
    assert player.today == [("Bins", "overdue")]


def test_a_day_before_it_was_made_meets_its_own_occurrence(player, clock):
    clock.set("2027-01-07 12:00")
    player.add("Run every mon, wed, fri")
    assert player.done("run", "--on", "mon, wed")["streak"] == 2
    assert player.show("run")["upcoming"][0] == "2027-01-08"


def test_after_done(player, clock):
    assert (
        player.add("Water plants", "--repeat", "7 days after done", "--due", "4 jan")["due"]
        == "2027-01-04"
    )
    player.done_on("water", 9)
    assert player.show("water")["due"] == "2027-01-16"
    clock.set("2027-01-22 12:00")
    assert (player.today, player.show("water")["streak"]) == ([("Water plants", "overdue")], 1)
    clock.set("2027-01-23 12:00")
    assert (player.today, player.show("water")["streak"]) == ([("Water plants", "today")], 0)


def test_skipping_an_occurrence(player):
    player.add("Bins every tuesday")
    player.do("quest", "skip", "bins")
    assert player.show("bins")["upcoming"][0] == "2027-01-12"
    assert "already off" in player.refused("quest", "skip", "bins")


def test_a_schedule_that_starts_later_and_ends(player, clock):
    quest = player.add("Pills daily from wednesday until friday")
    assert quest["upcoming"] == ["2027-01-06", "2027-01-07", "2027-01-08"]
    assert "starts on Wed 6 Jan" in player.refused("done", "pills")
    player.done_on("pills", 6, 7, 8)
    clock.set("2027-01-20 12:00")
    assert (player.show("pills")["status"], player.show("pills")["streak"]) == ("completed", 3)
    assert player.run("quest", "list", "--json").json == []


def test_a_target_is_reached_by_amounts(player):
    player.add("Read daily", "--target", "20 pages")
    assert player.done("read", "--amount", "5")["xp"] == 0
    assert "cannot count" in player.refused("done", "read", "--amount", "5 km")
    assert player.done("read", "--amount", "15 pages")["xp"] == 30
    assert player.done("read", "--amount", "7")["xp"] == 0
    assert player.show("read")["amount"] == 27
    assert "already done" in player.refused("done", "read")
    player.clock.advance(days=1)
    player.done("read", "--amount", "2.5")
    assert (player.done("read")["xp"], player.show("read")["amount"]) == (30, 20)


def test_an_after_done_ritual_does_not_pay_again_at_once(player, clock):
    player.add("Plants 7 days after done")
    player.done("plants")
    clock.advance(days=3)
    assert "already done for Mon 4 Jan" in player.refused("done", "plants")
    assert "already done" in player.refused("done", "plants", "--on", "2 jan")
    assert player.done_on("plants", 8) == [30]


def test_a_receipt_names_the_occurrence_it_met(player):
    player.add("Rent monthly on the 1st")
    assert "Rent for Mon 1 Feb" in player.do("done", "rent")


def test_the_last_occurrence_lapses_like_any_other(player, clock):
    player.add("Class every monday until 11 jan")
    clock.set("2027-01-14 12:00")
    assert player.today == [("Class", "overdue")]
    clock.set("2027-01-15 12:00")
    assert (player.today, player.show("class")["status"]) == ([], "completed")
