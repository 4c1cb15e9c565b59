"""Today, Quests, Skills and Stats, by keyboard and mouse."""

from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.turn import begin
from grind_tui.screens import quests
from grind_tui.widgets.frame import celebration
from grind_tui.widgets.rows import Rows


def shown(grind, quest):
    return grind("quest", "show", quest, "--json").json


async def test_today_adds_ticks_times_skips_and_undoes(using, grind, clock):
    async with using() as user:
        await user.press("f2")
        await user.see("Nothing is due. Press a")
        await user.press("space", "t", "s", "e", "a", "enter")
        await user.see("New quest", "title")
        await user.type("Read daily #mind")
        await user.press("enter")
        await user.see("▌ ○ Read", "Added Read", "1 to go")
        await user.press("t")
        await user.see("▌ ▶ Read")
        clock.advance(minutes=10)
        await user.press("t")
        assert shown(grind, "read")["seconds"] == 600
        await user.press("space")
        await user.see("All clear", " ✓ Read")
        assert shown(grind, "read")["completions"] == 1
        await user.press("u", "s")
        await user.see("Skipped Read")
        assert shown(grind, "read")["completions"] == 0
        await user.press("l")
        await user.type("Walk")
        await user.press("enter")
        await user.see("Logged Walk")
        await user.press("?")
        await user.see("Keys for Today", "Record a part", "Skip")
        await user.press("escape", "escape")
        assert user.app.page is user.chat


async def test_today_by_mouse(using, add, grind):
    add("Call Ada today")
    add("Pages daily", target="20 pages")
    async with using(size=(140, 40)) as user:
        await user.click("Today")
        await user.click("Pages")
        await user.see("Repeats   daily")
        assert shown(grind, "pages")["completions"] == 0
        await user.click("Record a part")
        await user.type("5")
        await user.click("Save")
        assert shown(grind, "pages")["amount"] == 5
        await user.click("○ Call Ada")
        assert shown(grind, "ada")["status"] == "completed"
        await user.click("t timer")
        assert grind("status", "--json").json["timer"]["title"] == "Pages"


async def test_every_page_follows_other_processes_and_the_turn_of_the_day(using, grind, clock):
    async with using(size=(140, 40)) as user:
        for key, title in (("f1", "Alpha"), ("f2", "Beta"), ("f3", "Gamma"), ("f4", "Delta")):
            await user.press(key)
            grind("quest", "add", f"{title} daily #{title}")
            await user.until(lambda title=title: title.lower() in user.text.lower())
        await user.press("f5")
        grind("done", "alpha")
        await user.see("1 completion")
        await user.press("2")
        await user.see("Monday 4 January · 3 to go")
        clock.advance(days=1)
        await user.see("Tuesday 5 January · 4 to go")


async def test_quests_are_filtered_and_folded(using, add, grind):
    add("Move house", steps=["Pack", "Clean"])
    add("Swim daily #fitness/water")
    add("Old chore")
    grind("done", "chore")
    grind("done", "pack")
    async with using() as user:
        await user.press("f3")
        await user.see("▾ Move house", "✓ ├─ Pack", "○ └─ Clean")
        assert "Old chore" not in user.text
        await user.press("end", "left", "left")
        await user.see("▌ ○ ▸ Move house")
        assert "Clean" not in user.text
        await user.press("right", "slash")
        for typed, kept, lost in (
            ("#fitness", "Swim", "Move"),
            ("type:ep", "Move", "Swim"),
            ("cle", "Clean", "Move"),
        ):
            await user.press("ctrl+u")
            await user.type(typed)
            await user.see(kept)
            assert lost not in user.text
        await user.press("escape")
        await user.click("completed")
        await user.see("Old chore")
        assert "Swim" not in user.text


async def test_a_quest_is_edited_paused_given_a_step_abandoned_and_deleted(using, add, grind):
    add("Essay friday 5pm #school", note="two\nlines")
    before = shown(grind, "essay")
    async with using() as user:
        await user.press("f3", "e")
        await user.type(" draft")
        await user.press("down", "down", "down", "down", "ctrl+u")
        await user.type("brutal")
        await user.press("enter")
        await user.see("Edit quest", '"brutal"')
        await user.press("ctrl+u")
        await user.type("hard")
        await user.press("enter")
        assert shown(grind, "essay") == before | {"title": "Essay draft", "difficulty": "hard"}
        for key, status in (("p", "paused"), ("p", "open"), ("x", "abandoned"), ("u", "open")):
            await user.press(key)
            assert shown(grind, "essay")["status"] == status
        for step in ("Outline", "Write"):
            await user.press("n")
            await user.type(step)
            await user.press("enter")
        await user.see("○ ├─ Outline", "○ └─ Write")
        await user.press("down", *["delete", "down", "enter"] * 2)
    assert [quest["title"] for quest in grind("quest", "list", "--json").json] == ["Essay draft"]


async def test_many_quests_are_read_a_page_at_a_time(using, db, monkeypatch):
    monkeypatch.setattr(quests, "PAGE_SIZE", 30)
    with begin(db) as turn:
        for n in range(70):
            add_quest(turn, NewQuest(f"Task {n}.", literal=True))
    async with using() as user:
        await user.press("f3")
        assert user.app.page.rows.option_count < 40
        await user.press("end", "end", "end")
        await user.see("▌ ○ Task 69.")


async def test_skills_are_a_tree_that_folds_and_leads_to_quests(using, add, grind):
    add("Run #fitness/cardio")
    add("Lift #fitness/strength")
    add("Read #mind")
    grind("done", "run")
    async with using() as user:
        await user.press("f4")
        await user.see("▾ fitness", "├─ cardio", "└─ strength", "30 XP", "━")
        await user.press("left")
        await user.lose("cardio")
        await user.press("down", "a")
        await user.type("Meditate")
        await user.press("enter", "enter")
        await user.see("F3 Quests", "#mind", "Meditate", "Read")
        await user.lose("Lift")
    assert shown(grind, "meditate")["skills"] == ["mind"]


async def test_one_key_undoes_no_earlier_day_unasked(using, add, grind, clock):
    add("Read daily")
    grind("done", "read")
    clock.advance(days=2)
    async with using() as user:
        await user.press("f2", "u")
        await user.see("Undo this?", "Completed Read", "Made Mon 4 Jan")
        await user.press("enter")
        assert grind("status", "--json").json["xp"] == 30
        await user.press("u", "down", "enter")
        await user.see("That change was made on Mon 4 Jan")
    assert grind("status", "--json").json["xp"] == 0


async def test_a_quest_clicked_in_the_side_panel_is_chosen_on_today(using, add):
    add("Read daily")
    add("Walk daily")
    async with using(size=(140, 40)) as user:
        await user.click("Walk")
        await user.see("▌ ○ Walk")


async def test_stats_show_the_year_and_sell_rewards(using, add, grind):
    add("Run")
    grind("done", "run")
    async with using(size=(140, 40)) as user:
        await user.press("f5")
        await user.see("Your year", "■ ■", "XP by month", "◆ First Step", "Rewards · 3 gold")
        await user.press("a")
        await user.type("Tea")
        await user.press("tab", "t", "enter")
        await user.see("whole number of gold")
        await user.press("backspace", "2", "enter", "b")
        await user.see("Rewards · 1 gold")
        await user.click("◇ Tea")
        await user.see("you have 1")
        await user.press("x")
    assert grind("rewards", "--json").json == {"gold": 1, "rewards": []}


async def test_a_new_level_is_celebrated_briefly_and_takes_no_keys(using, add, grind, monkeypatch):
    monkeypatch.setattr(celebration, "FRAME_SECONDS", 0.05)
    monkeypatch.setattr(celebration, "FRAMES", 10**6)
    for n in range(3):
        add(f"Feat{n} !epic")
    async with using() as user:
        for n in range(3):
            grind("done", f"feat{n}")
        await user.see("LEVEL UP")
        await user.type("still typing")
        assert user.chat.editor.text == "still typing"
        monkeypatch.setattr(celebration, "FRAMES", 1)
        await user.lose("LEVEL UP")


async def test_a_narrow_page_is_never_laid_out_for_a_side_panel(using, add, monkeypatch):
    widths, on_resize = set(), Rows.on_resize
    monkeypatch.setattr(
        Rows, "on_resize", lambda rows: (widths.add(rows.size.width), on_resize(rows))
    )
    add("Read daily")
    async with using() as user:
        await user.press("f2")
        await user.see("Read")
    assert widths == {80}
