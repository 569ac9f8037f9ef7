import subprocess
import sys

import pytest
from typer.testing import CliRunner

from benchyard.cli import main


def with_subcommands(words, command):
    yield words, command
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from with_subcommands([*words, name], subcommand)


def all_commands():
    for name in main.COMMANDS:
        yield from with_subcommands([name], main.load_command(name))


def test_every_command_argument_and_option_has_help_that_starts_with_a_sentence():
    for words, command in all_commands():
        assert command.help.partition("\n\n")[0].endswith("."), words
        for parameter in command.params:
            text = parameter.help or ""
            assert (text[:1].isupper(), text[-1:]) == (True, "."), (words, parameter.name)


def test_lists_of_commands_show_whole_summaries():
    groups = [words for words, command in all_commands() if hasattr(command, "commands")]
    for words in groups:
        printed = CliRunner().invoke(main.app, [*words, "--help"], terminal_width=78).output
        _, listed = printed.split("Commands:")
        assert "..." not in listed, listed


def test_the_main_help_says_how_to_start_and_lists_the_commands_by_task():
    printed = CliRunner().invoke(main.app, ["--help"]).output
    assert printed.index("benchyard bench stream") < printed.index("\nMeasure:\n  up ")
    for name, (_, summary) in main.COMMANDS.items():
        assert f" {name} {summary} " in " ".join(printed.split())


def test_a_misspelt_command_gets_a_suggestion():
    done = CliRunner().invoke(main.app, ["expotr"])
    assert (done.exit_code, "Did you mean 'export'" in done.output) == (2, True)


def test_json_before_a_subcommand_is_refused():
    done = CliRunner().invoke(main.app, ["runs", "--json", "show", "1"])
    assert str(done.exception) == "--json: must come after the subcommand `show`"


@pytest.mark.parametrize(
    ("names", "unwanted"),
    [
        (list(main.COMMANDS), {"numpy", "fastapi", "sqlalchemy", "celery", "httpx2"}),
        (["nodes"], {"pydantic", "benchyard.cli.commands.runs"}),
    ],
)
def test_loading_a_command_for_its_help_imports_nothing_slow(names, unwanted):
    script = f"from benchyard.cli import main; [*map(main.load_command, {names})]"
    script += "; import sys; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "benchyard.cli.commands.nodes" in imported
    assert not unwanted.intersection(imported)
