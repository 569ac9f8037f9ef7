"""Finds the JSON documents in a file, among whatever else a script printed."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import ValidationError

from benchyard.core.results import FIRST_ERROR
from benchyard.core.validation_wording import plain_problems
from benchyard.formats.json_reader import JsonError, JsonReader
from benchyard.formats.parsed_file import File
from benchyard.formats.spool import Spool

_START = re.compile(r'^[ \t]*+(?=(?:\[\s{0,200}+)?\{\s{0,200}+(?:"|\Z))', re.M)
# Older versions of Google Benchmark print nan and inf as C does, and unescaped Windows paths.
_C_NON_FINITE = re.compile(r'(?<=": )-?(?:nan(?:\(ind\))?|inf)(?=,?$)', re.M)
_EXECUTABLES_FOLDER = re.compile(r'(?<="executable": ")(?:[^"\n\\/]*+[\\/])++')
_ROWS = "benchmarks"

Samples = Annotated[list[float], FIRST_ERROR]


def documents(file: File, *long_members: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each JSON object with its first line. The objects of a list come one by one.

    `long_members` may be too large for memory, as `benchmarks` may. Read them with `items_of`.
    """
    reader = JsonReader(map(_repaired, file.blocks()), strict=False, long_members=long_members)
    try:
        while reader.skip_past(_START):
            line = reader.line
            for _ in reader.items() if reader.peek() == "[" else [None]:
                if isinstance(document := reader.document(_ROWS), dict):
                    yield line, document
    except JsonError as error:
        raise file.error(error.line, str(error)) from None


def _repaired(block: str) -> str:
    if '"executable"' in block:
        block = _EXECUTABLES_FOLDER.sub("", block)
    return _C_NON_FINITE.sub("NaN", block) if "nan" in block or "inf" in block else block


def benchmarks_of(document: dict[str, Any]) -> Iterable[Any]:
    """The items of its list `benchmarks`, which can be read more than once."""
    rows = document.get(_ROWS)
    return rows if isinstance(rows, list | Spool) else ()


def items_of(member: Any) -> Iterable[Any]:
    """The items of a list, or the pairs of key and value of an object."""
    if isinstance(member, dict):
        return member.items()
    return member if isinstance(member, list | Spool) else ()


def value_at(document: Any, *path: str) -> Any:
    """The value at this path of keys, or None if any of them is missing."""
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def describe_error(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    path, message = plain_problems(error.errors(include_input=False, include_url=False)[:10])[0]
    return f"{'.'.join(map(str, path)) or 'the entry'}: {message}"
