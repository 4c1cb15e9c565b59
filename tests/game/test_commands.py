import os
import subprocess
import sys

import pytest

from grind_core.display.lines import cells

HOSTILE = "[/] \x1b[31mred\x07 \u202e '; DROP TABLE facts; -- %_ $(x)"


def test_an_exact_title_wins_and_several_matches_are_listed(player):
    player.add("Read book")
    player.add("Read paper")
    player.add("Read book reviews")
    message = player.refused("done", "read")
    assert "Read book" in message and "Read paper" in message
    assert player.done("Read", "book")["summary"] == "Read book"


def test_open_quests_come_first(player):
    player.add("workout")
    player.done("workout")
    player.add("Evening workout")
    assert player.done("workout")["summary"] == "Evening workout"


@pytest.mark.parametrize(
    ("title", "typed"), [("Café crème", "CREME"), ("毎日読書する", "読書"), ("🏃", "🏃")]
)
def test_titles_are_found_in_any_script(player, title, typed):
    player.add("Other")
    id = player.add(title)["id"]
    assert player.show(typed)["id"] == player.show(id.upper())["id"] == id


def test_a_number_or_the_middle_of_a_word_finds_nothing_else(player):
    player.add("Chapter 12")
    player.add("Bake bread")
    assert "No quest matches" in player.refused("done", "chapter", "1")
    assert "No quest matches" in player.refused("done", "read")
    assert "Did you mean" in player.refused("done", "braed")


def test_lists_filter(player):
    player.add("Run daily #fitness/cardio")
    player.add("Lift weekly #fitness")
    player.add("Run errands")
    player.add("Old")
    player.done("old")
    player.do("quest", "pause", "lift")

    def titles(*args):
        return [quest["title"] for quest in player.run("quest", "list", *args, "--json").json]

    assert titles() == ["Run", "Lift", "Run errands"]
    assert titles("run") == ["Run", "Run errands"]
    assert titles("--skill", "fitness") == ["Run", "Lift"]
    assert titles("--type", "bounty", "--all") == ["Run errands", "Old"]
    assert titles("--status", "paused") == ["Lift"]
    assert titles("--status", "completed") == ["Old"]


def test_editing_sets_and_clears(player):
    player.add("Essay friday #work", "--note", "Two pages")
    edited = player.run(
        "quest", "edit", "essay", "--due", "none", "--skill", "school", "--json"
    ).json
    assert (edited["due"], edited["skills"], edited["note"]) == (None, ["school"], "Two pages")
    assert "would change" in player.refused("quest", "edit", "essay")
    player.do("quest", "edit", "essay", "--type", "daily", "--target", "1 page")
    player.done("essay")
    player.do("quest", "edit", "essay", "--repeat", "none")
    assert [player.show("essay")[key] for key in ("type", "status", "target")] == [
        "bounty",
        "open",
        None,
    ]


def test_today_is_ranked(player, clock):
    for line in (
        "Someday",
        "Late today",
        "Stretch daily",
        "Read daily",
        "Gym weekly",
        "Call tomorrow 3pm",
        "Trip friday",
        "Far 1 june",
    ):
        player.add(line)
    player.done("read")
    clock.advance(days=1)
    assert player.today == [
        ("Late", "overdue"),
        ("Call", "today"),
        ("Read", "today"),
        ("Stretch", "today"),
        ("Gym", "week"),
        ("Someday", "anytime"),
        ("Trip", "soon"),
    ]
    assert player.do() == player.do("today")
    assert "1-day streak at risk" in player.do()


def test_a_completion_shows_what_it_earned(player):
    player.add("Read daily !hard")
    player.done_on("read", 4, 5)
    player.clock.advance(days=1)
    assert player.do("done", "read").splitlines() == [
        "✓ Read  +44 XP  20 × 2 hard × 1.1 Spark",
        "  3-day streak · Spark reached!",
        "  Level 2 Apprentice ██░░░░░░░░░░░░░░░░░░ 24/200 · +4 gold",
        "  ★ Level up! You are level 2, Apprentice.",
    ]


def test_a_title_stays_text_everywhere(player):
    id = player.add(HOSTILE, "--literal", "--due", "today", "--note", HOSTILE)["id"]
    commands = [
        ("start", id),
        ("status",),
        ("prompt",),
        ("today",),
        ("quest", "list"),
        ("quest", "show", id),
    ]
    for command in [*commands, ("done", id), ("history",), ("review",), ("review", "--markdown")]:
        out = player.do(*command)
        assert "red" in out and not {"\x1b", "\x07", "\u202e"} & set(out), command
    assert "\\[/\\]" in out
    assert player.show(id)["title"] == HOSTILE


def test_limits_on_titles(player):
    assert "limit is 1,000" in player.refused("quest", "add", "x" * 1_000_000)
    assert "cannot be empty" in player.refused("quest", "add", " #only !hard")
    assert player.add("bad \udcff byte")["title"] == "bad ? byte"


@pytest.mark.parametrize("columns", [40, 80])
def test_a_narrow_terminal_and_wide_characters(player, monkeypatch, columns):
    player.add("読書と散歩" * 12 + " daily #mind")
    player.add("Short 🏃 run daily")
    player.done_on("short", 4)
    player.clock.advance(days=1)
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    for command in (("today",), ("quest", "list"), ("skills",), ("achievements",), ("stats",)):
        assert max(map(cells, player.do(*command).splitlines())) <= columns, command
    monkeypatch.delenv("NO_COLOR")
    assert "\x1b[" in player.do("today")


def test_the_prompt_line_follows_the_game(player, clock):
    assert player.do("prompt") == "Lv1 · ✓\n"
    player.add("Read $(rm) `x` daily")
    player.add("Taxes today")
    player.do("start", "read")
    clock.advance(minutes=12)
    assert player.do("prompt") == "Lv1 · 2 due · ▶ Read (rm) x 12m\n"
    player.do("stop", "--done")
    clock.advance(days=1)
    assert player.do("prompt") == "Lv1 · 1 due · 1 overdue\n"


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ('day_start = "04:00"\ntimezone = "Mars/Olympus"', ("line 2", "Europe/Berlin")),
        ("timezone = Berlin", ("line 1", "not valid TOML")),
        ('time_zone = "UTC"', ("line 1", "did you mean timezone")),
    ],
)
def test_a_broken_setting_names_the_file_the_place_and_the_cure(grind, configure, text, parts):
    configure(text)
    ran = grind("status")
    assert ran.status == 1
    assert all(part in ran.err for part in (*parts, "config.toml", "grind config edit"))


def test_wrong_usage_exits_with_2(grind):
    assert [grind(*args).status for args in (["done"], ["dnoe"], ["quest", "pause"])] == [2, 2, 2]
    assert "'done'" in grind("dnoe").err


def in_a_shell(*args, **environment):
    code = "import sys, grind_cli; sys.argv[0] = 'grind'; grind_cli.main()"
    command = [sys.executable, "-X", "importtime", "-c", code, *args]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    return ran.stdout, {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}


def test_everyday_commands_import_nothing_heavy(player):
    heavy = {
        "anthropic",
        "openai",
        "sqlalchemy",
        "alembic",
        "textual",
        "pydantic",
        "rich",
        "asyncio",
    }
    for command in (["quest", "add", "Read daily"], ["done", "read"], ["status"], [], ["undo"]):
        out, imported = in_a_shell(*command)
        assert out and "typer" in imported and not heavy & imported, command
    out, imported = in_a_shell("prompt")
    assert out.startswith("Lv1") and not {"typer", "grind_core.game.habits"} & imported


def test_the_shell_completes_open_quests(player):
    for title in ("Read book", "Read paper", "Pack bags", "Paid off"):
        player.add(title)
    player.done("paid")

    def offers(typed):
        words = {"COMP_WORDS": f"grind done {typed}", "COMP_CWORD": "2"}
        return sorted(in_a_shell(_GRIND_COMPLETE="complete_bash", **words)[0].split())

    assert offers("") == ["book", "pack", "paper"]
    assert offers("Pa") == ["Pack", "Paper"]


def test_commands_typed_from_habit_work(player):
    player.do("add", "Essay")
    assert "Essay" in player.do("list")
    assert "+30 XP" in player.do("quest", "done", "essay")


def test_only_one_suggestion_is_next(player):
    for title in ("Milk today", "Eggs today"):
        player.add(title)
    shown = player.do("suggest")
    assert (shown.count("is due today."), shown.count("Do it next.")) == (2, 1)


def test_an_optional_argument_has_one_pair_of_brackets(player):
    for command in ("undo", "history", "list", "pause", "resume", "chat"):
        assert "[[" not in player.do(command, "--help")
