from datetime import date, timedelta


def findings(player):
    return {f["kind"]: f for f in player.run("stats", "--json").json["findings"]}


def test_too_little_history_says_so(player):
    player.add("Read daily")
    player.done("read")
    assert list(findings(player)) == ["too little"]
    assert "Not enough history yet" in player.do("stats")


def test_findings_carry_their_counts(player, clock):
    player.add("Read daily #mind")
    player.add("Run daily #fitness")
    for day in (date(2027, 1, 4) + timedelta(n) for n in range(28)):
        clock.set(f"{day} 07:30")
        if day.weekday() != 6:
            player.done("read")
        if day.day <= 13:
            player.done("run")
        if day.weekday() == 0:
            player.do("log", "Yoga", "#calm", "--for", "30m")
    clock.set("2027-02-01 09:00")
    for number in range(6):
        player.add(f"Chore {number}", "--due", "today")
    found = findings(player)
    assert (found["weekday"]["counts"]["monday"], found["weekday"]["counts"]["sunday"]) == (10, 1)
    assert found["hour"]["counts"] == {"07": 38}
    assert found["neglected"]["counts"] == {"idle days": 19, "times": 10}
    assert found["overload"]["counts"] == {"due": 8, "finished": 38, "days": 28}
    assert found["fading"]["counts"] == {"a week ago": 23, "now": 16}
    assert found["repeated"]["new_quest"] == "yoga weekly"
    assert found["time"]["counts"] == {"calm": 7200}
    suggested = player.run("suggest", "--json").json
    assert suggested == [found[kind] for kind in ("overload", "fading", "neglected")]


def test_a_review_of_the_week_as_markdown(player, clock):
    player.add("Read daily #mind")
    player.add("Taxes *now* wednesday")
    player.done_on("read", 4, 5, 7)
    player.do("log", "Walk", "#fitness", "--for", "1h")
    clock.set("2027-01-12 12:00")
    assert player.do("review", "week", "--on", "7 jan", "--markdown").splitlines() == [
        "# Review of Mon 4 Jan 2027 to Sun 10 Jan 2027",
        "",
        "4 done for 120 XP.",
        "",
        "## Done",
        "",
        "- Read ×3, +90 XP",
        "- Walk, +30 XP",
        "",
        "## Habits",
        "",
        "- Read: 3 met, 4 missed",
        "",
        "## Still open",
        "",
        "- Taxes \\*now\\*",
        "",
        "## Time",
        "",
        "- fitness: 1h",
    ]
    assert player.run("review", "--on", "5 jan", "--json").json["xp_before"] == 30


def test_the_heatmap_marks_the_days(player):
    player.add("Read daily")
    player.done_on("read", 4, 6)
    rows = {line[:3]: line[-1] for line in player.do("stats").splitlines()[4:11]}
    assert [rows[day] for day in ("Mon", "Tue", "Wed")] == ["█", "·", "█"]
