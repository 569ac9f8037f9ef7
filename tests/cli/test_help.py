import shlex
import subprocess
import sys

import pytest
import typer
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


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("runs show abc", "Invalid value for 'ID': must be a whole number."),
        ("runs --limit 0", "Invalid value for '--limit': must be at least 1."),
        ("jobs --state done", "Invalid value for '--state': 'done' is not one of 'queued'"),
        ("runs show", "Missing argument 'ID'. The run's id, as `benchyard runs` lists it."),
        ("runs list", "For the list, run `benchyard runs` alone."),
        ("jobs 7", "Did you mean `benchyard jobs show 7`?"),
        ("bench stream threads=1", "write -p threads=VALUE."),
        ("submit rnn --hidden 8", "write -p hidden=VALUE."),
    ],
)
def test_a_mistake_in_the_command_line_gets_plain_advice(line, message):
    done = CliRunner().invoke(main.app, line, prog_name="benchyard")
    assert (done.exit_code, message in done.output) == (2, True), done.output


def test_help_can_be_asked_for_in_the_usual_ways():
    lines = ("runs show --help", "runs show -h", "help runs show")
    [printed] = {CliRunner().invoke(main.app, line).output for line in lines}
    assert "benchyard runs show 57" in printed


def test_every_command_has_an_example_of_itself_and_every_example_parses(monkeypatch):
    commands = {name: main.load_command(name) for name in main.COMMANDS}
    for name, loaded in commands.items():
        for _, command in with_subcommands([name], loaded):
            command.callback = None
    monkeypatch.setattr(main, "load_command", commands.get)
    cli = typer.main.get_command(main.app)
    for words, command in all_commands():
        _, _, section = command.get_help(typer.Context(command)).partition("\nExamples:\n")
        lines = [line for line in section.splitlines() if not line.startswith("  # ")]
        examples = [shlex.split(line.partition(" > ")[0]) for line in lines]
        own = ["notifications" if word == "webhooks" else word for word in words]
        assert own in [example[1 : len(own) + 1] for example in examples], words
        for program, *arguments in examples:
            assert program == "benchyard", words
            cli.main(arguments, standalone_mode=False)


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
