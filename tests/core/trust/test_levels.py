"""The ladder, through `run_agent` and a scripted model."""

import sys
from itertools import product

import pytest

from grind_core.agent.run import BUILT_IN
from grind_core.vault.trust import set_trust_level
from tests.support.gate import User, git, needs_sandbox
from tests.support.strict_api import Call, Reply

# What happens at levels 1 to 4.
LEVEL_ONE = [
    ("create_quest", {"title": "Read"}),
    ("update_quest", {"quest": "Read", "difficulty": "hard"}),
    ("start_timer", {"quest": "Read"}),
    ("stop_timer", {"discard": True}),
    ("complete_quest", {"quest": "Read"}),
    ("undo", {}),
    ("abandon_quest", {"quest": "Read"}),
    ("log_activity", {"title": "Walk", "duration": "20m"}),
    ("rewards", {}),
    ("list_quests", {}),
    ("get_status", {}),
    ("analyze_patterns", {}),
    ("suggest_quest", {}),
    ("remember", {"text": "Likes tea"}),
    ("recall", {"query": "tea"}),
    ("remind", {"text": "Stretch", "at": "in 2 hours"}),
    ("draft_rule", {"trigger": "schedule", "watch": "0 7 * * *", "action": "notify", "task": "Up"}),
    ("find_tools", {"query": "rewards"}),
    ("use_tool", {"name": "rewards", "input": {}}),
    ("read_more", {"id": 1}),
    ("checklist", {"items": [{"text": "Look"}]}),
    ("agent_skill", {"name": "debug"}),
    ("task", {"agent": "explore", "prompt": "Look around"}),
    ("task_status", {"id": "explore-1"}),
    ("create_quest", {"title": "Mend"}),
]
TABLE = [
    *((name, given, "runs runs runs runs") for name, given in LEVEL_ONE),
    ("attach_check", {"quest": "Mend", "command": "true"}, "locked locked asks runs"),
    ("read_file", {"path": "a.txt"}, "locked runs runs runs"),
    ("read_file", {"path": "../notes/n.txt"}, "locked asks asks runs"),
    ("read_file", {"path": ".env"}, "locked refused refused refused"),
    ("glob", {"pattern": "*.txt"}, "locked runs runs runs"),
    ("glob", {"pattern": "../notes/*"}, "locked asks asks runs"),
    ("grep", {"pattern": "one"}, "locked runs runs runs"),
    ("grep", {"pattern": "one", "path": "../notes"}, "locked asks asks runs"),
    ("web_search", {"query": "habits"}, "locked runs runs runs"),
    ("fetch_url", {"url": "/typed"}, "locked runs runs runs"),
    ("fetch_url", {"url": "/made-up"}, "locked asks asks runs"),
    ("write_file", {"path": "b.txt", "content": "b"}, "locked locked asks runs"),
    ("write_file", {"path": "../notes/b.txt", "content": "b"}, "locked locked asks refused"),
    ("edit_file", {"path": "a.txt", "old_text": "two", "new_text": "2"}, "locked locked asks runs"),
    ("bash", {"command": "touch c.txt"}, "locked locked asks runs"),
    ("bash", {"command": "touch d.txt", "outside_sandbox": True}, "locked locked asks asks"),
]


@needs_sandbox
@pytest.mark.parametrize(
    ("level", "someone", "wire"),
    [
        *product([1, 2, 3, 4], ["approves", "denies", "is absent"], ["messages"]),
        # The gate never sees the format, so the others take each level once.
        *((level, "approves", "responses") for level in (1, 2, 3, 4)),
        *((level, "is absent", "completions") for level in (1, 2, 3, 4)),
    ],
)
async def test_each_tool_at_each_level(chat, db, project, pages, engine, level, someone):
    notes = project.parent / "notes"
    notes.mkdir()
    for path in (notes / "n.txt", project / ".env"):
        path.write_text("one")
    urls = {path: pages.serve(path, "hi") for path in ("/typed", "/made-up")}
    chat.settings |= engine("https://example.com/")
    set_trust_level(db, level)
    user = None if someone == "is absent" else User(someone == "approves")
    calls = [
        Call(name, given | {"url": urls[given["url"]]} if "url" in given else given)
        for name, given, _ in TABLE
    ]

    turn = await chat.say(urls["/typed"], Reply(calls=calls), approve=user, workspace=project)

    results = {result.id: result for result in turn.results}
    asked = {request.id for request in user.asked} if user else set()
    ran = []
    for made, (*_, outcomes) in zip(turn.of("tool-call"), TABLE, strict=True):
        expected, result = outcomes.split()[level - 1], results[made.id]
        runs = expected == "runs" or (expected == "asks" and someone == "approves")
        assert result.is_error != runs, (made, result)
        assert (made.id in asked) == (expected == "asks" and user is not None), made
        assert ("needs trust level" in result.output) == (expected == "locked"), result
        assert ("nobody is here" in result.output) == (expected == "asks" and user is None)
        ran.append(runs)
    fetched = {path.partition("?")[0] for path, _ in pages.requests}
    effects = [path in fetched for path in ("/search", "/typed", "/made-up")]
    effects += [(project / "b.txt").exists(), (notes / "b.txt").exists()]
    effects += ["2" in (project / "a.txt").read_text()]
    effects += [(project / name).exists() for name in ("c.txt", "d.txt")]
    assert effects == ran[-8:]
    offered = {tool.get("function", tool)["name"] for tool in chat.body["tools"]}
    assert offered.isdisjoint(name for name, _, row in TABLE if row.split()[level - 1] == "locked")
    assert ("needs trust level 3" in chat.sent) == (level < 3)
    assert not chat.api.refusals


async def test_the_table_has_every_built_in_tool(chat, db):
    set_trust_level(db, 4)
    turn = await chat.say("Hi", Reply(calls=[Call("unknown")]))
    offered = turn.results[0].output.partition("There are: ")[2].rstrip(".").split(", ")
    assert {*offered, *(tool.name for tool in BUILT_IN)} == {name for name, *_ in TABLE}


async def test_the_model_is_told_which_level_unlocks_what(chat):
    await chat.say("Read my notes")
    assert "reading files and the web needs level 2" in chat.sent


@needs_sandbox
async def test_ordinary_work_needs_no_prompt_at_level_4(chat, db, repository):
    (repository / ".gitignore").write_text(".venv\n__pycache__\n")
    (repository / "sums.py").write_text("def add(a, b):\n    return a - b\n")
    test = (
        "import unittest, sums\nclass Sums(unittest.TestCase):\n"
        "    def test_add(self): self.assertEqual(sums.add(1, 2), 3)\n"
    )
    steps = [
        Call("bash", {"command": f"{sys.executable} -m venv --without-pip .venv"}),
        Call("write_file", {"path": "test_sums.py", "content": test}),
        Call("bash", {"command": ".venv/bin/python -B -m unittest"}),
        Call("edit_file", {"path": "sums.py", "old_text": "a - b", "new_text": "a + b"}),
        Call("bash", {"command": "source .venv/bin/activate && python -m unittest"}),
        Call("bash", {"command": "git add -A && git commit -m 'Mend add'"}),
    ]
    set_trust_level(db, 4)
    user = User(False)
    replies = [Reply(calls=[step]) for step in steps]
    turn = await chat.say("Mend it", *replies, approve=user, workspace=repository)
    assert [result.is_error for result in turn.results] == [False, False, True, False, False, False]
    assert all(result.details["sandboxed"] for result in turn.results if result.name == "bash")
    assert not user.asked
    assert git(repository, "log", "-1", "--format=%s") == "Mend add\n"
    assert git(repository, "status", "--short") == ""
