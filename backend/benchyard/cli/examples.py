"""Shows a command's examples at the end of its help, unwrapped, so that they can be copied.

A command's docstring ends with its examples. A group has them in its callback's docstring.

    Examples:
        # Stop giving jobs to two nodes.
        benchyard nodes drain node1 node2
"""

import inspect
import re
from typing import Any

_HEADING = re.compile(r"^Examples:\n", re.MULTILINE)


def move_examples_to_end(command: Any) -> None:
    """Takes the examples out of the command's description, which Typer would wrap."""
    command.help, *found = _HEADING.split(inspect.cleandoc(command.help or ""))
    write_epilog = command.format_epilog

    def write_with_examples(context: Any, formatter: Any) -> None:
        with formatter.section("Examples"):
            for line in found[0].strip().splitlines():
                formatter.write(f"  {line.strip()}\n")
        write_epilog(context, formatter)

    if found:
        command.format_epilog = write_with_examples
