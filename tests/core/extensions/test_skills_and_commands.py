import pytest

from grind_core.extensions.commands import slash_commands
from grind_core.extensions.sheets import Sheet
from grind_core.settings import load_settings
from grind_core.testing import call
from tests.support.extensions import notices, outputs, write
from tests.support.gate import needs_sandbox

SKILL = "---\nname: packing\ndescription: Pack for a trip\n---\nRoll the shirts."


async def test_a_skill_is_named_at_first_and_loaded_on_demand(talk, home):
    write(home / "skills/packing/SKILL.md", SKILL)
    write(home / "skills/packing/lists/winter.md", "Gloves.")
    turn = await talk(
        "Help",
        call("use_tool", name="agent_skill", input={"name": "packing"}),
        call("agent_skill", name="packing", file="lists/winter.md"),
        call("agent_skill", name="a trip abroad"),
    )
    assert "packing: Pack for a trip" in talk.sent(0) and "shirts" not in talk.sent(0)
    body, file, found = outputs(turn)
    assert body.startswith("Roll the shirts.") and "lists/winter.md" in body
    assert file == "Gloves." and "packing: Pack" in found
    await talk("Thanks")
    assert talk.sent().count("<agent_skills>") == 1


async def test_a_skill_reaches_only_its_own_files(talk, home, configure, project):
    configure('companion_name = "Private"')
    folder = write(home / "skills/packing/SKILL.md", SKILL).parent
    (folder / "link").symlink_to(project / "a.txt")
    write(folder / ".env", "A=1")
    files = ["../../config.toml", str(project / "a.txt"), "link", ".env", "nul\0"]
    turn = await talk("Go", [call("agent_skill", name="packing", file=file) for file in files])
    assert ["has no file" in output for output in outputs(turn)] == [True] * 5


@needs_sandbox
async def test_a_skills_script_runs_through_bash_and_cannot_be_changed(talk, home):
    write(home / "skills/packing/SKILL.md", SKILL)
    write(home / "skills/packing/count.sh", "echo three shirts")
    talk.trust(4)

    def run_it(request):
        folder = request.messages[-1].output.split()[-1]
        return call("bash", command=f"sh {folder}/count.sh; touch {folder}/count.sh")

    ran = (await talk("Go", call("agent_skill", name="packing"), run_it)).results[1]
    assert ran.output.startswith("three shirts") and ran.is_error


async def test_a_command_fills_its_arguments_and_the_transcript_keeps_what_was_typed(
    talk, home, grind
):
    write(home / "commands/git/fix.md", "Fix $1 for $2; $3. It costs $5.50. All: $ARGUMENTS")
    await talk('/git:fix "the $2 bug" Ada\'s')
    assert "Fix the $2 bug for Ada's; . It costs $5.50. All: \"the $2 bug\" Ada's" in talk.sent()
    assert grind("conversations", "--json").json[0]["title"].startswith("/git:fix")


async def test_a_commands_tool_list_narrows_for_one_turn_and_grants_nothing(talk, home, project):
    write(
        home / "commands/look.md", "---\nallowed-tools: Read, Bash(touch:*), get_status\n---\nLook."
    )
    steps = [call("bash", command="touch x"), call("create_quest", title="x")]
    talk.trust(2)
    locked, absent = outputs(await talk("/look", steps))
    assert talk.offered() == {"read_file", "get_status", "find_tools", "use_tool"}
    assert "needs trust level 3" in locked and "There is no tool" in absent
    talk.trust(3)
    assert "nobody is here" in outputs(await talk("/look", steps))[0]
    assert not (await talk("Add it", steps[1])).results[0].is_error
    assert not (project / "x").exists()


async def test_a_mistyped_command_is_refused_but_a_path_is_text(talk):
    turn = await talk("/plan-my-dya")
    assert "Did you mean /plan-my-day?" in turn.of("error")[0].message and not talk.model.requests
    for text in ("/etc/hosts is what?", "/tmp is full"):
        assert (await talk(text)).reason == "end" and "<command>" not in talk.sent()


async def test_each_shipped_command_runs_and_names_real_tools(talk, db, project):
    names = [command.name for command in slash_commands(db, load_settings(), project)]
    assert names == [
        "break-down-a-goal",
        "debug",
        "evening-review",
        "plan-my-day",
        "review-code",
        "weekly-review",
    ]
    for name in names:
        await talk(f"/{name} something", conversation=None)
        assert "<command>" in talk.sent() and "$ARGUMENTS" not in talk.sent()
        assert {"get_status", "create_quest", "recall"} <= talk.offered()


async def test_who_may_use_a_skill_and_where_they_are_found(talk, db, project):
    write(
        project.parent / "kept/deploy/SKILL.md",
        "---\ndisable-model-invocation: true\n---\nShip it.",
    )
    write(project.parent / "kept/style/SKILL.md", "---\nuser-invocable: false\n---\nBe terse.")
    talk.settings["agent_skill_folders"] = "~/kept"
    names = [c.name for c in slash_commands(db, load_settings(**talk.settings), project)]
    assert "deploy" in names and "style" not in names
    turn = await talk("Go", call("agent_skill", name="deploy"))
    assert "style: Be terse." in talk.sent(0) and "Ship it" not in talk.sent()
    assert turn.results[0].is_error


async def test_a_broken_file_costs_one_notice(talk, home):
    write(home / "skills/open/SKILL.md", "---\ndescription: never closed")
    write(home / "commands/empty.md", "")
    write(home / "commands/wide.md", "").write_bytes("Plan".encode("utf-16"))
    write(home / "mcp.json", "{,}")
    turn = await talk("Hello")
    assert turn.reason == "end" and len(turn.of("notice")) == 4
    assert all(
        why in notices(turn) for why in ("never closes", "no instructions", "UTF-8", "line 1")
    )
    assert not notices(await talk("Again"))


@pytest.mark.parametrize(
    "front",
    [
        "---\ndescription: Use when: it rains\ntools: Read, Grep\n---\n",
        '\ufeff---\r\nDescription: "Use when: it rains"\r\ntools: [Read, Grep]\r\n---\r\n',
        "\n--- \ndescription: >\n  Use when:\n\n  it rains\ntools:\n- Read\n- Grep\n---\n\n",
        "---\nmetadata:\n  description: no\ndescription: Use when:\n  it rains\n# a\n"
        "tools:\n  - Read\n  - Grep\n---\n",
    ],
)
def test_fields_as_people_write_them(tmp_path, front):
    (tmp_path / "a.md").write_bytes(f"{front}Body\n---\nMore".encode())
    sheet = Sheet("a", tmp_path / "a.md", "user")
    found = (sheet.description, sheet.field("tools"), sheet.body)
    assert found == ("Use when: it rains", "Read, Grep", "Body\n---\nMore")
