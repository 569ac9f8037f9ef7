"""Reads numbers as tools print them, and as spreadsheets of any locale save them."""

import csv
import re

from benchyard.core.errors import quote
from benchyard.core.units import SECONDS_IN
from benchyard.formats.parsed_file import File

BYTE_UNIT = r"[kmgt]i?b(?:ytes?)?"
UNIT_NOT_UTF8 = "the text is not UTF-8, which hides the unit; save it as UTF-8"

_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACES = re.compile(r"(?<=\d)[ \u202f\u2009'](?=\d{3})")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"(?:\d++|[1-9]\d{{0,2}}(?:\{group}\d{{3}})++)(?:\{mark}\d++)?(?:[eE][-+]?\d++)?"
    )
    for mark, group in (".,", ",.")
}


def seconds_in(unit: str) -> float:
    """Raises ValueError, with the reason to skip the row, if this is no unit of time."""
    if unit in SECONDS_IN:
        return SECONDS_IN[unit]
    if "\ufffd" in unit:
        raise ValueError(UNIT_NOT_UTF8)
    raise ValueError(f"it is measured in {quote(unit)}, which is not a unit of time")


def decimal_mark(text: str) -> str | None:
    """The number's decimal point or comma. None if it has none or is ambiguous, as 1,234 is."""
    if _AMBIGUOUS.fullmatch(text):
        return None
    text = _SPACES.sub("", text)
    last = max(".,", key=text.rfind)
    return last if text.count(last) == 1 and _WRITTEN_WITH[last].fullmatch(text) else None


def decimal_mark_of_row(file: File, line: int, cells: list[str]) -> str:
    """For a spreadsheet's row. Refuses the file if the rate, which comes first, is ambiguous."""
    mark = next(filter(None, map(decimal_mark, reversed(cells))), None)
    if not mark and re.search(r"\d[.,]\d", cells[0]):
        problem = f"nothing in the row shows whether {quote(cells[0])} has decimals"
        raise file.error(line, f"{problem}; save it without thousands separators")
    return mark or "."


def split_cells(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    try:
        [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def read_numbers(cells: list[str], mark: str) -> list[float]:
    try:
        if mark == ".":
            return list(map(float, cells))
    except ValueError:
        pass
    return [read_number(cell, mark) for cell in cells]


def read_number(text: str, mark: str = ".") -> float:
    """Reads a number with or without thousands separators. Raises ValueError."""
    digits = _SPACES.sub("", text)
    if not _WRITTEN_WITH[mark].fullmatch(digits):
        raise ValueError(f"{quote(text)} is not a number")
    return float(digits.replace("," if mark == "." else ".", "").replace(mark, "."))
