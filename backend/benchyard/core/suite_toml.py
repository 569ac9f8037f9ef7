"""Reads and writes suites as TOML."""

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, Problem, as_bad_input
from benchyard.core.suites import Suite, expand_entries
from benchyard.core.toml_lines import line_of

_TABLES = ("params", "expect")


def parse_suite(text: str, field: str, is_for_server: bool = True) -> Suite:
    """`field` names the text in error messages, which give the line."""
    try:
        suite = Suite.model_validate(tomllib.loads(text))
        # A workload that is unknown here may be installed on the server.
        entries = enumerate(suite.cases)
        expand_entries({n: e for n, e in entries if e.workload in WORKLOADS or not is_for_server})
    except RecursionError:
        raise BadInput.at(field, "its lists or tables are nested too deeply") from None
    except ValidationError as error:
        raise _with_lines(as_bad_input(error.errors()), text, field) from None
    except BadInput as error:
        raise _with_lines(error, text, field) from None
    except ValueError as error:
        raise BadInput.at(field, f"not valid TOML: {str(error).partition(';')[0]}") from None
    return suite


def _with_lines(error: BadInput, text: str, field: str) -> BadInput:
    problems = []
    for path, message in error.problems:
        keys = [int(key) if key.isdecimal() else key for key in path.split(".", 3)]
        problems.append(Problem(field, f"line {line_of(text, keys)}: {path}: {message}"))
    return BadInput(problems)


def suite_toml(suite: Suite) -> str:
    heading = suite.model_dump(include={"description", "burn_in"}, exclude_none=True)
    blocks = [_lines(heading)] if heading else []
    if suite.expect and (inventory := suite.expect.given()):
        blocks.append(["[expect]", *_lines(inventory)])
    for entry in suite.cases:
        lines = _lines(entry.model_dump(exclude=set(_TABLES), exclude_defaults=True))
        for table in _TABLES:
            lines += [f"{table}.{line}" for line in _lines(getattr(entry, table))]
        blocks.append(["[[cases]]", *lines])
    return "\n".join("\n".join([*block, ""]) for block in blocks)


def _lines(values: Mapping[str, Any]) -> list[str]:
    """Values are written as JSON, which is valid TOML for numbers, strings and lists."""

    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    keys = {key: key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else text(key) for key in values}
    return [f"{keys[key]} = {text(value)}" for key, value in values.items()]
