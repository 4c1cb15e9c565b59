"""A conversation with the scripted server, through the real SDKs."""

import json

import pytest

from grind_core.agent import asking, compact_conversation, run_agent
from grind_core.models.endpoint import close_connections
from grind_core.settings import load_settings
from tests.support.strict_api import StrictApi

MODELS = {
    "messages": "anthropic:claude-sonnet-5-6",
    "responses": "openai:gpt-6.2-sol",
    "completions": "compatible:local",
}
on_each_wire = pytest.mark.parametrize("wire", MODELS)


def environment(url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "anthropic-test-key",
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": "openai-test-key",
        "GRIND_BASE_URL": f"{url}/v1",
    }


class Turn(list):
    """A turn's events."""

    def of(self, type):
        return [event for event in self if event.type == type]

    @property
    def text(self):
        return "".join(event.text for event in self.of("text-delta"))

    @property
    def reasoning(self):
        return "".join(event.text for event in self.of("reasoning"))

    @property
    def results(self):
        return self.of("tool-result")

    @property
    def notices(self):
        return [event.kind for event in self.of("notice")]

    @property
    def reason(self):
        assert self.of("done") == self[-1:]
        return self[-1].reason


class Chat:
    """`await chat.say("hi", Reply("Hello."))` scripts the replies and runs one turn."""

    def __init__(self, api, db, model, workspace):
        self.api, self.db, self.workspace = api, db, workspace
        self.settings = {"model": model}
        self.id = None
        self.waits = []  # the seconds that retries would have slept

    def events(self, text, *replies, **options):
        self.api.script.extend(replies)
        settings = load_settings(**self.settings)
        options = {"conversation": self.id, "workspace": self.workspace} | options
        return run_agent(text, settings=settings, db=self.db, **options)

    async def say(self, text, *replies, **options):
        turn = Turn([event async for event in self.events(text, *replies, **options)])
        self.id = turn[-1].conversation
        return turn

    async def compact(self, *replies):
        self.api.script.extend(replies)
        events = compact_conversation(self.id, settings=load_settings(**self.settings), db=self.db)
        return Turn([event async for event in events])

    async def goes_on(self):
        """Another turn works, and no request so far was malformed."""
        self.api.script.clear()
        turn = await self.say("Still there?")
        assert (turn.reason, turn.text) == ("end", "OK."), turn
        assert set(self.api.refusals) <= {"too long"}

    @property
    def body(self):
        return self.api.requests[-1].body

    @property
    def sent(self):
        """The last request, as text to search."""
        return json.dumps(self.body, ensure_ascii=False)


@pytest.fixture
def wire():
    return "messages"


@pytest.fixture
def api(monkeypatch):
    with StrictApi() as server:
        for name, value in environment(server.url).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
async def chat(api, db, wire, tmp_path, monkeypatch):
    db.sql.execute("PRAGMA synchronous = OFF")  # no test here cuts the power
    chat = Chat(api, db, MODELS[wire], tmp_path)

    async def note_wait(seconds):
        chat.waits.append(seconds)

    monkeypatch.setattr(asking, "sleep", note_wait)
    yield chat
    await close_connections()
