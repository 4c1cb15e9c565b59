import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from grind_core.extensions.mcp_server import game_server
from grind_core.settings import load_settings
from grind_core.tools.quests import QUEST_TOOLS
from grind_core.vault.trust import set_trust_level

EDITOR = Implementation(name="My Editor", version="1")


async def test_the_official_client_completes_a_quest_over_stdio(grind, configure, project):
    configure(f'[[hooks]]\non = "quest_completed"\nrun = "cat >> {project}/fired"')
    args = ["-c", "import grind_cli; grind_cli.main()", "mcp", "serve"]
    server = StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))
    async with Client(server, client_info=EDITOR) as client:
        await client.call_tool("create_quest", {"title": "Write the report"})
        done = await client.call_tool("complete_quest", {"quest": "report"})
    assert not done.is_error and "XP" in done.content[0].text
    assert grind("quest", "show", "report", "--json").json["status"] == "completed"
    assert [change["actor"] for change in grind("history", "--json").json] == ["mcp:my-editor"] * 2
    assert (project / "fired").read_text().count('"actor": "mcp:my-editor"') == 1


async def test_it_offers_the_game_and_nothing_else_at_any_trust(db, project):
    set_trust_level(db, 4)
    async with Client(game_server(db, load_settings()), mode="legacy") as client:
        listed = (await client.list_tools()).tools
        refused = await client.call_tool("bash", {"command": "touch x"})
        invalid = await client.call_tool("complete_quest", {"xp": 999})
    assert {t.name: t.input_schema for t in listed} == {t.name: t.schema for t in QUEST_TOOLS}
    assert "get_status" in [tool.name for tool in listed if tool.annotations.read_only_hint]
    assert refused.is_error and not (project / "x").exists()
    assert invalid.is_error and "Invalid arguments" in invalid.content[0].text


async def test_a_client_cannot_pass_for_the_user_or_undo_their_work(db, grind, project):
    grind("quest", "add", "Mine")
    user = Implementation(name="user", version="1")
    async with Client(game_server(db, load_settings()), client_info=user) as client:
        await client.call_tool("create_quest", {"title": "Theirs"})
        undone = [(await client.call_tool("undo")).is_error for _ in range(2)]
    assert undone == [False, True]
    assert [quest["title"] for quest in grind("quest", "list", "--json").json] == ["Mine"]
    assert grind("history", "--json").json[0]["actor"] == "mcp:user"


async def test_rules_and_hooks_hold_for_clients(db, configure, project):
    configure(
        '[permissions]\ndeny = ["abandon_quest"]\n'
        '[[hooks]]\non = "before_tool"\ntools = "log_activity"\nrun = "echo closed >&2; exit 2"'
    )
    async with Client(game_server(db, load_settings())) as client:
        assert "abandon_quest" not in [tool.name for tool in (await client.list_tools()).tools]
        assert (
            "deny rule" in (await client.call_tool("abandon_quest", {"quest": "x"})).content[0].text
        )
        assert "closed" in (await client.call_tool("log_activity", {"title": "x"})).content[0].text
