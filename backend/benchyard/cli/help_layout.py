"""Lays out a command's help: its examples come last, unwrapped, so that they can be copied.

A command's docstring ends with its examples. A group has them in its callback's docstring.

    Examples:
        # Stop giving jobs to two nodes.
        benchyard nodes drain node1 node2
"""

import inspect
import re
from typing import Any

_EXAMPLES_HEADING = re.compile(r"^Examples:\n", re.MULTILINE)
_PYTHON_TYPE = re.compile(r" <(list\[\w+\]|str|int|float|path)( range)?>")
_RANGE, _LOWER_BOUND = re.compile(r"(\d+)<=x<=(\d+)"), re.compile(r"\bx>=(\d+)")


def lay_out_help(command: Any) -> None:
    _move_examples_to_end(command)
    command.short_help = command.help.partition("\n\n")[0]  # Typer would cut off a long summary.
    for parameter in command.params:
        _hide_python_notation(parameter)


def _move_examples_to_end(command: Any) -> None:
    """Takes the examples out of the command's description, which Typer would wrap."""
    command.help, *found = _EXAMPLES_HEADING.split(inspect.cleandoc(command.help or ""))
    write_epilog = command.format_epilog

    def write_with_examples(context: Any, formatter: Any) -> None:
        write_epilog(context, formatter)
        with formatter.section("Examples"):
            for line in found[0].strip().splitlines():
                formatter.write(f"  {line.strip()}\n")

    if found:
        command.format_epilog = write_with_examples


def _hide_python_notation(parameter: Any) -> None:
    """Turns `--limit <int range> [1<=x<=1000]` into `--limit LIMIT [1 to 1000]`."""
    typers_record = parameter.get_help_record
    is_option = parameter.param_type_name == "option"
    placeholder = max(parameter.opts, key=len).lstrip("-").upper().replace("-", "_")
    if not is_option:
        parameter.metavar = parameter.metavar or placeholder

    def plain_record(context: Any) -> tuple[str, str] | None:
        if not (record := typers_record(context)):
            return None
        label = _PYTHON_TYPE.sub(f" {placeholder}" if is_option else "", record[0])
        return label, _LOWER_BOUND.sub(r"\1 or more", _RANGE.sub(r"\1 to \2", record[1]))

    parameter.get_help_record = plain_record
