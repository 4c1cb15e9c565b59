"""While another program holds the vault, the screen goes on and changes wait their turn."""

import asyncio
from contextlib import closing, contextmanager

import pytest

from grind_core.vault import connection
from grind_tui import writing


@pytest.fixture
def locked(db, monkeypatch):
    """`with locked():` is a long write from elsewhere, such as an import."""

    @contextmanager
    def lock():
        monkeypatch.setattr(writing, "PATIENCE_SECONDS", 0)
        with closing(connection.connect(db.path)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    return lock


async def test_changes_wait_in_order_and_the_screen_goes_on(using, locked):
    async with using() as user:
        with locked():
            await user.send("/add Read daily")
            await user.send("/done read")
            await user.send("/trust 1")
            await user.send("status")
            await user.type("still typing")
            await user.see("Waiting to save", "still typing")
        await user.see("Added Read", "✓ Read", "Trust is now 1", "❯ status")
        await user.lose("Waiting to save")


async def test_a_form_that_waits_saves_once(using, locked, grind):
    async with using() as user:
        await user.press("f2", "a")
        await user.type("Water the plants")
        with locked():
            await user.press("enter", "enter")
            await user.see("Saving…")
        await user.see("Added Water the plants")
        await user.lose("New quest")
    assert len(grind("quest", "list", "--json").json) == 1


async def test_a_refusal_reaches_the_page_after_its_form_was_closed(using, locked):
    async with using() as user:
        await user.press("f5", "a")
        await user.type("Film night")
        await user.press("tab")
        await user.type("lots")
        with locked():
            await user.press("enter", "escape")
            await user.lose("New reward")
        await user.see("whole number of gold")


async def test_a_wait_that_runs_out_says_why_and_returns_the_message(using, locked, monkeypatch):
    async with using() as user:
        monkeypatch.setattr(connection, "BUSY_SECONDS", 0)
        with locked():
            await user.say("add Read daily")
            await user.see("Another program", "│ ❯ add Read daily")


async def test_quitting_keeps_a_change_that_was_waiting(using, locked, grind):
    async with using() as user:
        lock = locked()
        lock.__enter__()
        await user.send("/add Read daily")
        await user.see("Waiting to save")
        asyncio.get_running_loop().call_later(0.1, lock.__exit__, None, None, None)
    assert [quest["title"] for quest in grind("quest", "list", "--json").json] == ["Read"]
