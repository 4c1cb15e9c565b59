import os
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grind_core.actions.file_undo import file_changes, undo_file_change
from grind_core.errors import GrindError
from grind_core.jsonable import jsonable
from grind_core.tools import search
from grind_core.tools.edits import diff, edited
from grind_core.vault import trust
from tests.support.gate import Companion, User


@pytest.fixture
def companion(db, project):
    return Companion(db, project, 4)


async def test_reading_numbers_lines_and_pages_through_them(companion, project):
    (project / "b").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n" + b"x" * 50_000 + b"\nfour")
    first = await companion.read_file(path="b", limit=2)
    assert first.output == "1\tone\n2\ttwo\n[More follows. Continue with offset=3.]"
    assert jsonable(first.details)["last_line"] == 2
    rest = await companion.read_file(path="b", offset=3)
    assert rest.output == f"3\t{'x' * 2000}[line cut]\n4\tfour"
    assert "ends before line 9" in (await companion.read_file(path="b", offset=9)).output


async def test_reading_part_of_a_large_file_takes_little_memory(companion, project):
    with (project / "log").open("wb") as file:
        file.writelines([b"a line of a log file, and so on\n" * 100_000] * 10 + [b"last\n"])
    tracemalloc.start()
    result = await companion.read_file(path="log", offset=1_000_001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.output == "1000001\tlast"
    assert peak < 8_000_000


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("missing", "missing: No such file"),
        (".", "is a folder"),
        ("pipe", "not a regular file"),
        ("binary", "binary"),
        ("loop", "symbolic links"),
        ("a\0b", "no file name can"),
        ("x" * 5000, "too long"),
    ],
    ids=lambda text: text[:9],
)
async def test_what_cannot_be_read_says_why(companion, project, path, said):
    os.mkfifo(project / "pipe")
    (project / "binary").write_bytes(b"\0\1")
    (project / "loop").symlink_to("loop")
    result = await companion.read_file(path=path)
    assert result.is_error
    assert said in result.output


async def test_a_link_out_of_the_workspace_is_outside_and_the_prompt_says_where(db, project):
    target = project.parent / "diary"
    target.write_text("private")
    (project / "notes").symlink_to(target)
    user = User(False)
    await Companion(db, project, 3, user).read_file(path="notes")
    await Companion(db, project, 3, user).write_file(path="notes", content="x\x1b[2J\n")
    assert [request.subject for request in user.asked] == [str(target)] * 2
    assert "+x\\x1b[2J" in user.asked[1].body
    assert not user.asked[1].offers_all_edits
    assert (await Companion(db, project, 4).write_file(path="notes", content="x")).is_error
    assert target.read_text() == "private"


async def test_a_folder_swapped_for_a_link_during_the_prompt_is_not_followed(db, project):
    (project / "sub").mkdir()

    async def user(request):
        (project / "sub").rmdir()
        (project / "sub").symlink_to(project.parent)
        return True

    assert (await Companion(db, project, 3, user).write_file(path="sub/x", content="")).is_error
    assert not (project.parent / "x").exists()


async def test_an_added_folder_is_workspace(db, project, companion):
    trust.set_grant(db, trust.Grant(str(project), "folder", str(project.parent / "lib")), True)
    assert not (await companion.write_file(path="../lib/x", content="")).is_error
    assert (await companion.write_file(path="../library/x", content="")).is_error


async def test_started_at_home_the_workspace_is_made_when_first_needed(db):
    companion = Companion(db, Path.home(), 4)
    assert (await companion.glob(pattern="*")).output == "No matches."
    assert "Grind" not in os.listdir(Path.home())
    await companion.write_file(path="plan.md", content="x")
    assert (Path.home() / "Grind/plan.md").read_text() == "x"


async def test_env_files_are_credentials_unless_a_rule_names_them(db, project):
    for name in (".env", ".env.local", ".env.example"):
        (project / name).write_text("A=1")

    async def readable(*allow):
        companion = Companion(db, project, 4, settings={"permissions": {"allow": allow}})
        return set((await companion.grep(pattern="A=1", files_only=True)).output.split())

    assert await readable() == await readable("read_file", "read_file(**)") == {".env.example"}
    assert await readable("read_file(.env)") == {".env", ".env.example"}


async def test_a_ban_on_reading_holds_for_each_file_tool(db, project):
    (project / "private").mkdir()
    (project / "private/x").write_text("one")
    companion = Companion(
        db, project, 4, settings={"permissions": {"deny": ["read_file(private/**)"]}}
    )
    assert (await companion.read_file(path="private/x")).is_error
    assert (
        "deny rule"
        in (await companion.edit_file(path="private/x", old_text="on ", new_text="")).output
    )
    assert (await companion.glob(pattern="**")).output == "a.txt"
    assert (await companion.grep(pattern="one")).output == "a.txt:1:one"


@pytest.mark.parametrize(
    "content",
    [b"a\r\nb\r\nc\r\n", b"a\nb\r\nc\rd", b"\xef\xbb\xbfa\nb\n", b"caf\xe9 \x93b\x94\n"],
    ids=["crlf", "mixed", "bom", "cp1252"],
)
async def test_an_edit_changes_only_its_bytes_and_keeps_the_mode(companion, project, content):
    file = project / "f"
    file.write_bytes(content)
    file.chmod(0o751)
    assert not (await companion.edit_file(path="f", old_text="b", new_text="X")).is_error
    assert file.read_bytes() == content.replace(b"b", b"X")
    assert file.stat().st_mode & 0o777 == 0o751
    assert sorted(os.listdir(project)) == ["a.txt", "f"]


@pytest.mark.parametrize(
    ("content", "old", "new", "expected"),
    [
        (b"a\r\nb\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", b"A\r\nb\nc\r\nD\n"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a.b", ".", "\\1", b"a\\1b"),
    ],
)
def test_new_lines_end_as_their_neighbours_do(content, old, new, expected):
    assert edited(content, old, new, False) == expected


@pytest.mark.parametrize(
    ("content", "old", "new", "said"),
    [
        (b"x\ny\nx\n", "x", "z", "more than once (lines 1, 3)"),
        (b"aaa", "aa", "z", "more than once"),
        (b"if a:\n\treturn 1\n", "if a:\n    return 1", "", "spacing differs from:\n1\tif a:"),
        (
            b"a\ntotal = price * 2\n",
            "total = price * 3",
            "",
            "closest text is:\n2\ttotal = price * 2",
        ),
        (b"abc\n", "1\tabc", "", "line numbers"),
        (b"caf\xe9 b", "b", "é", "not UTF-8"),
        ("b".encode("utf-16"), "b", "c", "UTF-16"),
        (b"a", "", "b", "empty"),
    ],
)
async def test_a_refused_edit_helps_and_touches_nothing(
    companion, project, content, old, new, said
):
    (project / "f").write_bytes(content)
    assert said in (await companion.edit_file(path="f", old_text=old, new_text=new)).output
    assert (project / "f").read_bytes() == content


texts = st.text("ab\n", max_size=40)


@given(texts, texts.filter(bool), texts, st.sampled_from(["\n", "\r\n"]))
def test_replace_all_is_str_replace_in_either_ending(before, old, new, ending):
    text = f"{before}{old}\n"
    result = edited(text.replace("\n", ending).encode(), old, new, True)
    assert result == text.replace(old, new).replace("\n", ending).encode()


@given(texts, texts)
def test_the_diff_shows_the_whole_change(before, after):
    old, new, at = f"{before}\n".splitlines(), [], 0
    for line in diff(Path("f"), f"{before}\n".encode(), f"{after}\n".encode()).text.splitlines()[
        2:
    ]:
        if line[0] == "@":
            start = int(line[4:].partition(",")[0]) - 1
            new, at = new + old[at:start], start
        else:
            assert line[0] == "+" or old[at] == line[1:]
            new, at = new + [line[1:]] * (line[0] != "-"), at + (line[0] != "+")
    assert new + old[at:] == f"{after}\n".splitlines()


async def test_a_file_changed_since_it_was_read_is_not_overwritten(db, companion, project):
    await companion.read_file(path="a.txt")
    (project / "a.txt").write_text("one\nTWO\n")
    restarted = Companion(db, project, 4)
    assert "has changed" in (await restarted.write_file(path="a.txt", content="")).output
    await restarted.read_file(path="a.txt")
    assert not (await restarted.edit_file(path="a.txt", old_text="one", new_text="1")).is_error
    assert not (await restarted.edit_file(path="a.txt", old_text="TWO", new_text="2")).is_error


async def test_what_was_approved_is_what_is_written(db, project):
    async def user(request):
        (project / "a.txt").write_text("the user's own work")
        return True

    result = await Companion(db, project, 3, user).write_file(path="a.txt", content="x")
    assert "while the user was being asked" in result.output
    assert (project / "a.txt").read_text() == "the user's own work"


async def test_a_mask_is_not_written_over_its_secret(db, project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "s3cret-value")
    (project / "f").write_text("token = s3cret-value")
    companion = Companion(db, project, 4)
    seen = (await companion.read_file(path="f")).output
    assert (await companion.write_file(path="f", content=seen)).is_error
    assert (project / "f").read_text() == "token = s3cret-value"


async def test_undo_walks_back_but_never_over_the_users_work(db, companion, project):
    await companion.write_file(path="new/b", content="b")
    await companion.edit_file(path="a.txt", old_text="one", new_text="1")
    await companion.edit_file(path="a.txt", old_text="two", new_text="2")
    second, first, created = file_changes(db)
    with pytest.raises(GrindError, match="has changed since"):
        undo_file_change(db, first.id)
    for change in (second, first, created):
        undo_file_change(db, change.id)
    assert (project / "a.txt").read_text() == "one\ntwo\n"
    assert not (project / "new/b").exists()
    assert not file_changes(db)


@pytest.fixture(params=["ripgrep", "plain"])
def tree(request, project, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(search, "system_program", lambda *_: None)
    files = {
        ".gitignore": "build/\n*.log\n",
        "src/app.py": "import os\nneedle = 1\nprint(needle)\n",
        "src/deep/.gitignore": "!keep.log\n",
        "src/deep/keep.log": "needle\n",
        "src/deep/b.ts": "Needle\n",
        "build/out.py": "needle\n",
        "x.log": "needle\n",
        ".git/config": "needle\n",
        "image.bin": "\0needle\n",
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)


async def test_glob_honours_gitignore(companion, tree):
    async def found(pattern, **more):
        return (await companion.glob(pattern=pattern, **more)).output.splitlines()

    assert await found("*.py") == ["src/app.py"]
    assert await found("src/**/*.{ts,log}") == ["src/deep/b.ts", "src/deep/keep.log"]
    assert await found("~/project/src/*") == ["src/app.py"]


async def test_grep_honours_gitignore(companion, tree):
    async def found(pattern, **more):
        return (await companion.grep(pattern=pattern, **more)).output.splitlines()

    assert await found("needle", files_only=True) == ["src/app.py", "src/deep/keep.log"]
    assert await found("(?i)^needle$", glob="*.ts") == ["src/deep/b.ts:1:Needle"]
    assert await found("import", path="src/app.py", around=1) == [
        "src/app.py:1:import os",
        "src/app.py-2-needle = 1",
    ]
    assert "not valid" in (await found("("))[0]


async def test_search_is_bounded_in_output(companion, project, tree):
    (project / "many").write_text(f"hay {'x' * 5000}\n" * 1000)
    result = await companion.grep(pattern="hay")
    assert len(result.output) < 21_000
    assert result.details.has_more


async def test_search_is_bounded_in_time(companion, project, monkeypatch):
    monkeypatch.setattr(search, "system_program", lambda *_: None)
    monkeypatch.setattr(search, "SECONDS", 0.2)
    (project / "slow").write_text("a" * 80)
    assert "Stopped after 0.2 s" in (await companion.grep(pattern="(a+)+b")).output


async def test_a_ban_on_a_linked_folder_covers_its_real_path(db, project):
    (project.parent / "Diary").symlink_to(project)
    settings = {"permissions": {"deny": ["read_file(~/Diary/*.txt)"]}}
    result = await Companion(db, project, 4, settings=settings).read_file(path="a.txt")
    assert "deny rule" in result.output


async def test_rewriting_a_file_keeps_its_line_endings_and_bom(db, project):
    (project / "a.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    await Companion(db, project, 4).write_file(path="a.txt", content="one\n2\n")
    assert (project / "a.txt").read_bytes() == b"\xef\xbb\xbfone\r\n2\r\n"


async def test_characters_that_could_not_be_read_are_not_written_back(db, project):
    (project / "a.txt").write_bytes(b"caf\xe9\n")
    companion = Companion(db, project, 4)
    seen = (await companion.read_file(path="a.txt")).output.partition("\t")[2]
    assert (await companion.write_file(path="a.txt", content=f"{seen}\ntea\n")).is_error
    assert (project / "a.txt").read_bytes() == b"caf\xe9\n"


async def test_grep_finds_the_end_of_a_crlf_line(db, project):
    (project / "a.txt").write_bytes(b"one\r\ntwo\r\n")
    assert (await Companion(db, project, 2).grep(pattern="^two$")).output == "a.txt:2:two"
