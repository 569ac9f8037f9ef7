"""Finds the JSON documents in a file, among whatever else a script printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from benchyard.core.formats.reading import File

_START = re.compile(r'^[ \t]*+(?=(?:\[\s{0,200}+)?\{\s{0,200}+(?:"|\Z))', re.M)
# Older versions of Google Benchmark print C's words for these, and Windows paths unescaped.
_C_NON_FINITE = re.compile(r'(?<=": )-?(?:nan(?:\(ind\))?|inf)(?=,?$)', re.M)
_EXECUTABLES_FOLDER = re.compile(r'(?<="executable": ")(?:[^"\n\\/]*+[\\/])++')
_DECODER = json.JSONDecoder(strict=False)


def documents(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its first line. A list of objects counts as its items."""
    text = _EXECUTABLES_FOLDER.sub("", _C_NON_FINITE.sub("NaN", file.text))
    line, counted, end = 1, 0, 0
    while found := _START.search(text, end):
        line, counted = line + text.count("\n", counted, found.end()), found.end()
        try:
            document, end = _DECODER.raw_decode(text, found.end())
        except json.JSONDecodeError as error:
            rest = text[error.pos :].strip()
            is_at_end = "\n" not in rest and not rest.endswith(("}", "]"))
            cause = "is cut short" if is_at_end else f"is damaged at column {error.colno}"
            raise file.error(error.lineno, f"the JSON {cause}") from None
        except (ValueError, RecursionError):
            raise file.error(
                line, "the JSON is nested too deeply, or has an endless number"
            ) from None
        for item in document if isinstance(document, list) else [document]:
            if isinstance(item, dict):
                yield line, item


def member(document: Any, *path: str) -> Any:
    """None where any step of the path is missing."""
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def explain(error: ValidationError) -> str:
    first = error.errors(include_input=False, include_url=False)[0]
    message = first["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, first['loc'])) or 'the entry'}: {message}"
