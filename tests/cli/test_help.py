from grind_cli.app import root_command
from scripts.cli_reference import PAGE, reference


def every_command(command, words=()):
    yield words
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from every_command(subcommand, (*words, word))


def test_every_command_explains_itself_without_python_types(grind):
    for words in every_command(root_command()):
        ran = grind(*words, "--help")
        assert ran.status == 0 and "Usage" in ran.out, words
        assert "<bool>" not in ran.out and "<list" not in ran.out, words


def test_arguments_that_are_not_text_are_still_checked(grind):
    assert [grind("history", "-n", n).status for n in ("3", "0", "x")] == [0, 2, 2]
    assert [grind("review", span).status for span in ("week", "year")] == [0, 2]


def test_the_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run: python scripts/cli_reference.py"


def test_help_is_also_a_word(grind):
    assert grind("help", "quest", "add").out == grind("quest", "add", "--help").out
