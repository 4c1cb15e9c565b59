import io


def test_time_is_kept_for_each_quest_and_starting_stops_the_other(player, clock):
    player.add("Essay")
    player.add("Slides")
    player.do("start", "essay")
    clock.advance(minutes=25)
    assert "has been running" in player.refused("start", "essay")
    assert "Stopped Essay after 25m" in player.do("start", "slides")
    clock.advance(minutes=10)
    assert (player.status["timer"]["title"], player.status["timer"]["seconds"]) == ("Slides", 600)
    assert player.run("stop", "--done", "--json").json["xp"] == 33
    assert player.status["timer"] is None
    assert (player.show("essay")["seconds"], player.show("slides")["seconds"]) == (1500, 600)
    assert "No timer" in player.refused("stop")


def left_overnight(player):
    player.add("Essay")
    player.clock.set("2027-01-04 17:00")
    player.do("start", "essay")
    player.clock.set("2027-01-05 09:00")


def test_a_forgotten_timer_needs_an_end(player):
    left_overnight(player)
    for command in (["stop"], ["done", "essay"]):
        message = player.refused(*command)
        assert "--at" in message and "--discard" in message
    assert "between its start" in player.refused("stop", "--at", "10am")
    player.do("stop", "--at", "6:30")
    assert player.show("essay")["seconds"] == 90 * 60
    player.do("undo")
    player.do("stop", "--discard")
    assert (player.show("essay")["seconds"], player.status["timer"]) == (0, None)


def test_at_a_terminal_it_asks_when_the_work_ended(player, monkeypatch):
    left_overnight(player)
    monkeypatch.setattr("grind_cli.playing.at_terminal", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("7pm\n"))
    assert "When did the work end" in player.run("stop").err
    assert player.show("essay")["seconds"] == 2 * 3600


def test_time_is_never_negative(player, clock):
    player.add("Essay")
    player.do("start", "essay")
    clock.advance(hours=-1)
    player.do("stop")
    assert player.show("essay")["seconds"] == 0


def test_a_clock_change_adds_no_time(player, clock, configure):
    configure('timezone = "Europe/Berlin"')
    clock.set("2027-03-28 00:30")
    player.add("Essay")
    player.do("start", "essay")
    clock.advance(hours=1)
    player.do("stop")
    assert player.show("essay")["seconds"] == 3600


def test_the_timer_meets_a_target_on_the_day_it_started(player, clock):
    player.add("Piano daily", "--target", "30 min")
    player.done("piano", "--amount", "10")
    clock.set("2027-01-04 23:50")
    player.do("start", "piano")
    clock.advance(minutes=20)
    [paid] = player.run("stop", "--json").json["awards"]
    assert (paid["day"], paid["xp"]) == ("2027-01-04", 33)
    assert player.today == [("Piano", "today")]


def test_abandoning_stops_its_timer(player):
    player.add("Essay")
    player.do("start", "essay")
    player.do("quest", "abandon", "essay")
    assert player.status["timer"] is None
