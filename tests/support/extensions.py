"""Turns on the scripted model, in a scratch project."""

import json
import threading
from pathlib import Path
from textwrap import dedent

import pytest

from grind_core.agent import run_agent
from grind_core.extensions import game_hooks
from grind_core.extensions.closing import close_extensions
from grind_core.settings import load_settings
from grind_core.testing import ScriptedModel, collect
from grind_core.vault.trust import set_trust_level
from tests.support.gate import make_project

NOTES_SERVER = str(Path(__file__).with_name("mcp_servers.py"))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text).lstrip("\n") if isinstance(text, str) else json.dumps(text))
    return path


def notices(turn):
    return " ".join(notice.message for notice in turn.of("notice"))


def outputs(turn):
    return [result.output for result in turn.results]


def wait_for_game_hooks():
    for thread in threading.enumerate():
        if thread.name == "game-hooks":
            thread.join()


class Talk:
    """`await talk("hi", call(...), "Done.")` runs one turn of one conversation."""

    def __init__(self, db, workspace):
        self.db, self.workspace, self.settings, self.id = db, workspace, {}, None

    def trust(self, level):
        set_trust_level(self.db, level)

    def events(self, text, *replies, **options):
        self.model = options.pop("provider", None) or ScriptedModel(*replies, "OK.")
        options = {"conversation": self.id, "workspace": self.workspace} | options
        settings = load_settings(**self.settings)
        return run_agent(text, settings=settings, db=self.db, provider=self.model, **options)

    async def __call__(self, text, *replies, **options):
        turn = await collect(self.events(text, *replies, **options))
        self.id = turn.conversation
        return turn

    def sent(self, request=-1):
        messages = self.model.requests[request].messages
        return "\n".join(getattr(m, "output", None) or m.text for m in messages)

    def offered(self, request=-1):
        return {tool.name for tool in self.model.requests[request].tools}


@pytest.fixture
def project(monkeypatch):
    folder = make_project()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(game_hooks, "_callbacks", [])
    yield folder
    wait_for_game_hooks()


@pytest.fixture
async def talk(db, project):
    yield Talk(db, project)
    await close_extensions()
