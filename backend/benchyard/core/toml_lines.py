"""Finds the line of a key in TOML text, for error messages. `tomllib` keeps no positions."""

import re
from collections import Counter
from collections.abc import Sequence

_KEY_PART = r"""[\w-]+|"[^"]*"|'[^']*'"""
_HEADER = re.compile(r"\s*(\[\[?)([^][]+)]]?\s*(#.*)?")
_ASSIGNMENT = re.compile(rf"\s*((?:(?:{_KEY_PART})\s*\.\s*)*(?:{_KEY_PART}))\s*=")

KeyPath = Sequence[str | int]  # Such as ("benchmarks", 1, "command").


def line_of(text: str, path: KeyPath) -> int:
    """The key's line. For a key that is missing, the line of the table that should have it."""
    best_line, best_depth = 1, 0
    table: list[str | int] = []
    counts: Counter[str] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        if header := _HEADER.fullmatch(line.rstrip()):
            first, *rest = _parts(header[2]) or [""]
            counts[first] += header[1] == "[[" and not rest
            found = table = [first, *([counts[first] - 1] if counts[first] else []), *rest]
        elif assignment := _ASSIGNMENT.match(line):
            found = [*table, *_parts(assignment[1])]
        else:
            continue
        depth = min(len(found), len(path))
        if found[:depth] == list(path[:depth]) and depth > best_depth:
            best_line, best_depth = number, depth
    return best_line


def _parts(key: str) -> list[str]:
    return [part.strip("\"'") for part in re.findall(_KEY_PART, key)]
