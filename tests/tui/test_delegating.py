"""Handing a quest to the companion. No worker runs here: the tests move its steps."""

from grind_core.vault.delegations import assignments, delegations


async def test_a_quest_is_delegated_followed_and_taken_back(using, api, db, add, tmp_path):
    add("Launch the site", steps=["Draft the text", "Publish"])
    async with using(size=(140, 40)) as user:
        await user.send("/delegate")
        await user.see("Nothing is delegated")
        await user.send("/delegate launch")
        await user.see("Delegate this quest?", "trust 1 (Advisor)", "no XP")
        assert not delegations.all(db)
        await user.press("down", "enter")
        await user.see('Delegated "Launch the site"')
        await user.until(lambda: any("site" in x and "0/2 steps" in x for x in user.lines))
        assert delegations.all(db)[0].workspace == str(tmp_path)

        assignments.update(db, assignments.all(db)[1], conversation="begun")
        await user.send("/delegate")
        await user.see("working        Draft the text", "to do          Publish")
        await user.press("f3")
        await user.see("Delegated · 0/2 steps", "working        Draft the text")
        await user.press("D")
        await user.see("Take it back?")
        await user.press("down", "enter")
        await user.see("is yours again", "Delegated · stopped")


async def test_delegating_with_no_model_or_no_such_quest_says_so(using, db, add):
    add("Launch the site")
    async with using() as user:
        await user.send("/delegate zebra")
        await user.see('No quest matches "zebra"')
        await user.send("/delegate launch")
        await user.see("Delegating needs a model")
    assert not delegations.all(db)
