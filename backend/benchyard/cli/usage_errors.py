"""Rewords Typer's errors about a command line, and adds advice for the commonest mistakes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

_PLAIN_WORDS = {
    r"^Input should be a valid integer.*": "must be a whole number.",
    r"^Input should be a valid number.*": "must be a number.",
    r"^Input should be greater than or equal to (\S+)": r"must be at least \1.",
    r"^Input should be less than or equal to (\S+)": r"must be at most \1.",
    r"^Value error, ": "",
    r"^Got unexpected extra argument\(s\) \((.*)\)$": r"Too many arguments: \1",
}


@contextmanager
def plain_usage_errors() -> Iterator[None]:
    try:
        yield
    except typer.TyperException as caught:
        error: Any = caught
        for pattern, plain in _PLAIN_WORDS.items():
            error.message = re.sub(pattern, plain, error.message)
        if getattr(error, "ctx", None) and (advice := _advice(error)):
            error.message = f"{error.message}\n{advice}".lstrip()
        raise


def _advice(error: Any) -> str | None:
    command, path = error.ctx.command, error.ctx.command_path
    if getattr(error, "param", None) and not error.message:  # A required value is missing.
        return None if "Choose from" in error.format_message() else str(error.param.help)
    if unknown := re.match(r"No such command '(.*?)'", error.message):
        if unknown[1] in ("list", "ls") and command.invoke_without_command:
            return f"For the list, run `{path}` alone."
        if unknown[1].isdecimal() and "show" in command.commands:
            return f"Did you mean `{path} show {unknown[1]}`?"
    if any(
        each.name == "workload" and each.param_type_name == "argument" for each in command.params
    ):
        return _parameter_advice(error.message)
    return None


def _parameter_advice(message: str) -> str | None:
    """For `bench stream threads=1` and `bench stream --threads 1`."""
    from benchyard.core.catalogue import WORKLOADS

    found = re.match(r"Too many arguments: (\w+)=|No such option: --(\w+)$", message)
    name = found and (found[1] or found[2])
    if any(name in workload.fields for workload in WORKLOADS.values()):
        return f"To set a parameter of the workload, write -p {name}=VALUE."
    return None
