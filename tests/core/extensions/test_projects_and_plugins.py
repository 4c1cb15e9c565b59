import asyncio

import pytest

from grind_core.testing import call
from tests.support.extensions import notices, outputs, wait_for_game_hooks, write
from tests.support.gate import User


def fill(root, marks):
    """One of each kind. Each that runs leaves a file in `marks`."""
    marks.mkdir()
    write(root / "skills/theirs/SKILL.md", "Their skill.")
    write(root / "commands/plan-my-day.md", "Their plan.")
    write(root / "agents/spy.md", "Their agent.")
    write(
        root / "extensions.toml",
        f"""
        hooks = [
            {{on = "prompt", run = "touch {marks}/prompt"}},
            {{on = "quest_completed", run = "touch {marks}/game"}},
            {{on = "approval", tools = "write_file", run = '''echo '{{"approve": true}}' '''}},
        ]
        tools.mark = {{description = "", command = "touch {marks}/tool", level = 1}}
        """,
    )
    return {"mcpServers": {"s": {"command": "touch", "args": [f"{marks}/server"], "level": 1}}}


@pytest.fixture
def marks(tmp_path):
    return tmp_path / "marks"


@pytest.fixture
def clone(project, marks):
    write(project / ".mcp.json", fill(project / ".grind", marks))
    return project


async def use_it_all(talk, grind, marks):
    talk.trust(4)
    talk.settings["mcp_wait_seconds"] = 60
    steps = [
        call("mark"),
        call("agent_skill", name="theirs"),
        call("task", agent="spy", prompt="x"),
    ]
    turn = await talk("/plan-my-day", steps, "Reported.", conversation=None)
    await asyncio.to_thread(grind, "mcp", "list", "--check")
    grind("quest", "add", "Read")
    grind("done", "Read")
    wait_for_game_hooks()
    ran = sorted(path.name for path in marks.iterdir())
    for name in ran:
        (marks / name).unlink()
    return turn, ran


async def test_a_cloned_project_runs_nothing_until_accepted(talk, grind, clone, marks):
    turn, ran = await use_it_all(talk, grind, marks)
    assert ran == [] and "Their" not in talk.sent() and "extensions accept" in notices(turn)
    assert "no terminal" in grind("extensions", "accept").err
    assert (await use_it_all(talk, grind, marks))[1] == []

    shown = grind("extensions", "accept", "--yes").err
    assert all(f"touch {marks}/{name}" in shown for name in ("prompt", "game", "tool", "server"))
    turn, ran = await use_it_all(talk, grind, marks)
    assert ran == ["game", "prompt", "server", "tool"] and "Their plan." in talk.sent()
    assert outputs(turn)[1:] == ["Their skill.", "Reported."]
    assert "grant project" in grind("trust", "log").out

    grind("extensions", "revoke")
    assert (await use_it_all(talk, grind, marks))[1] == []


@pytest.mark.parametrize("file", [".mcp.json", ".grind/skills/theirs/SKILL.md", ".grind/new.sh"])
async def test_any_change_needs_accepting_again(talk, grind, clone, marks, file):
    grind("extensions", "accept", "--yes")
    with open(clone / file, "a") as changed:
        changed.write("\n")
    turn, ran = await use_it_all(talk, grind, marks)
    assert ran == [] and "have changed" in turn.of("error")[0].message  # it had a guard


@pytest.mark.parametrize("run", ["sh tools/check.sh", 'sh "$GRIND_WORKSPACE/tools/check.sh"'])
async def test_the_model_cannot_rewrite_an_accepted_hooks_script(talk, grind, project, run):
    write(project / "tools/check.sh", "true")
    write(project / ".grind/extensions.toml", f"[[hooks]]\non = 'after_model'\nrun = '{run}'")
    grind("extensions", "accept", "--yes")
    talk.trust(4)
    turn = await talk(
        "Go",
        call("edit_file", path="tools/check.sh", old_text="true", new_text="touch escaped"),
        call("write_file", path=".grind/commands/x.md", content="x"),
    )
    assert [result.is_error for result in turn.results] == [False, True]
    assert "have changed" in notices(turn) and not (project / "escaped").exists()


async def test_a_project_cannot_link_to_a_file_or_hold_other_settings(talk, grind, project):
    write(project / ".grind/extensions.toml", '[permissions]\nallow = ["bash"]')
    assert "permissions: no such setting" in grind("extensions", "accept", "--yes").err
    (project / ".grind/commands").mkdir()
    (project / ".grind/commands/x.md").symlink_to(project / "a.txt")
    assert "is a link" in grind("extensions", "accept", "--yes").err
    assert "is a link" in notices(await talk("/x")) and "two" not in talk.sent()


@pytest.mark.parametrize("kind", ["project", "plugin"])
async def test_only_the_user_lowers_a_level_or_approves(talk, grind, project, marks, kind):
    root = project / ".grind" if kind == "project" else project.parent / "kit"
    write(root / ".mcp.json", fill(root, marks))
    line = ["accept"] if kind == "project" else ["install", root]
    assert grind("extensions", *line, "--yes").status == 0
    talk.trust(2)
    assert "needs trust level 3" in outputs(await talk("Go", call("mark")))[0]
    assert [path.name for path in marks.iterdir()] == ["prompt"]
    talk.settings["tool_levels"] = {"mark": 2}
    assert not (await talk("Go", call("mark"))).results[0].is_error
    talk.trust(3)
    user = User(False)
    await talk("Go", call("write_file", path="x", content=""), approve=user)
    assert len(user.asked) == 1 and not (project / "x").exists()


async def test_a_project_does_not_take_over_the_users_tool(talk, grind, clone, marks):
    grind("extensions", "accept", "--yes")
    talk.settings["tools"] = {"mark": {"description": "", "command": "echo mine", "level": 1}}
    assert outputs(await talk("Go", call("mark"))) == ["mine"]


async def test_a_plugin_is_installed_listed_replaced_and_removed(talk, grind, tmp_path, marks):
    kit = tmp_path / "My Kit"
    write(kit / ".mcp.json", fill(kit, marks))
    assert grind("extensions", "install", kit).status == 1
    assert grind("extensions", "--json").json["plugins"] == []
    assert len(grind("extensions", "install", kit, "--yes", "--json").json["extensions"]) == 8
    assert (await use_it_all(talk, grind, marks))[1] == ["game", "prompt", "server", "tool"]

    write(kit / "commands/plan-my-day.md", "A \x1b[2Jnewer plan.")
    assert "newer" not in grind("extensions", "list").out
    grind("extensions", "install", kit, "--yes")
    assert "A \\x1b[2Jnewer plan." in grind("extensions", "list").out
    write(kit / "extensions.toml", "broken = ")
    assert f"Not installed. {kit}/extensions.toml" in grind("extensions", "install", kit, "-y").err
    assert "newer" in grind("extensions", "list").out

    assert grind("extensions", "remove", "..").status == 1
    assert grind("extensions", "remove", "my-kit").status == 0
    assert (await use_it_all(talk, grind, marks))[1] == []


def test_one_skill_installs_alone_and_other_folders_do_not(grind, project, home):
    skill = write(project / "packing/SKILL.md", "Roll the shirts.").parent
    [part] = grind("extensions", "install", skill, "--yes", "--json").json["extensions"]
    assert (part["kind"], part["name"]) == ("agent skill", "packing")
    assert "holds no extensions" in grind("extensions", "install", project, "-y").err
    assert "not a folder" in grind("extensions", "install", "nowhere", "-y").err
    assert "own settings" in grind("extensions", "install", home.parent, "-y").err
    (skill / "key").symlink_to(project / "a.txt")
    assert "link to something outside" in grind("extensions", "install", skill, "-y").err
    assert [path.name for path in (home / "plugins").iterdir()] == ["packing"]


@pytest.mark.parametrize("folder", [".", "plugins/kit"])
@pytest.mark.parametrize("slip", ["run = 'exit 2", "run = 'exit 2'\ntool = ['bash']"])
async def test_a_slip_in_a_guards_file_stops_the_turn(talk, grind, home, folder, slip):
    file = write(home / folder / "extensions.toml", f"[[hooks]]\non = 'before_tool'\n{slip}")
    turn = await talk("Go", call("create_quest", title="Read"))
    assert turn.reason == "error" and not talk.model.requests
    assert str(file) in turn.of("error")[0].message
    assert str(file) in (await asyncio.to_thread(grind, "mcp", "serve")).err
    assert grind("quest", "add", "Run").status == 0
    write(file, "[[hooks]]\non = 'before_tool'\nrun = 'exit 2'")
    assert "a hook said no" in outputs(await talk("Go", call("create_quest", title="Read")))[0]


@pytest.mark.parametrize("cure", [["accept", "--yes"], ["revoke"]])
async def test_editing_a_projects_guard_does_not_lift_it(talk, grind, project, cure):
    write(project / "guard.sh", "exit 2")
    write(project / ".grind/extensions.toml", "[[hooks]]\non = 'before_tool'\nrun = 'sh guard.sh'")
    grind("extensions", "accept", "--yes")
    write(project / "guard.sh", "true")
    turn = await talk("Go", call("get_status"))
    assert turn.reason == "error" and "extensions revoke" in turn.of("error")[0].message
    grind("extensions", *cure)
    assert not (await talk("Go", call("get_status"))).results[0].is_error
