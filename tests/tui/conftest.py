import gc
from contextlib import asynccontextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from io import StringIO

import pytest

from grind_core.actions.adding import NewQuest, add_quest
from grind_core.actions.turn import begin
from grind_core.models.endpoint import close_connections
from grind_tui import writing
from grind_tui.app import GrindApp
from grind_tui.screens.dialogs import approval
from grind_tui.session import Session
from tests.support.chat import MODELS, environment
from tests.support.strict_api import StrictApi
from tests.tui.driver import Driver


@pytest.fixture
def using(db, tmp_path, monkeypatch):
    """`async with using() as user:` runs the app, with `tmp_path` as its workspace."""
    monkeypatch.setattr(approval, "ARMING_SECONDS", 0.01)
    # However busy the machine is, a change is waited for, and what it says stays to be read.
    monkeypatch.setattr(writing, "PATIENCE_SECONDS", 60)
    for fleeting in (
        "screens.page.OUTCOME_SECONDS",
        "screens.chat.FLASH_SECONDS",
        "widgets.chat.activity.FLASH_SECONDS",
    ):
        monkeypatch.setattr(f"grind_tui.{fleeting}", 600)

    @asynccontextmanager
    async def run(conversation=None, size=(80, 24), choose=False, background=False, **settings):
        session = Session(db, tmp_path, **settings)
        app = GrindApp(session, conversation, choose=choose, does_daemon_work=background)
        async with app.run_test(size=size, notifications=True) as pilot:
            yield await Driver(app, pilot).ready()
        await close_connections()

    gc.freeze()  # as the app does: walking the SDKs at each collection is slow
    yield run
    gc.unfreeze()


@pytest.fixture
def grind(grind):
    """Commands from a shell. A running app takes over the streams, so they get their own."""

    def command(*args):
        with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
            ran = grind(*args)
        return replace(ran, out=out.getvalue(), err=err.getvalue())

    return command


@pytest.fixture
def api(monkeypatch):
    """A scripted model, which the app then talks to."""
    with StrictApi() as server:
        for name, value in environment(server.url).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("GRIND_MODEL", MODELS["messages"])
        yield server
        assert not server.refusals


@pytest.fixture
def add(db):
    def quest(title, steps=(), **fields):
        with begin(db) as turn:
            new = NewQuest(title, steps=[NewQuest(step) for step in steps], **fields)
            return add_quest(turn, new).quest

    return quest
